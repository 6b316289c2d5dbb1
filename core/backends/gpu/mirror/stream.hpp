#pragma once

#include <cstdint>

namespace heisen::mirror {

struct Stream {
  static constexpr std::uint64_t legacy = 1;

  std::uint64_t id = legacy;
  bool is_blocking = true;  ///< It waits for the legacy stream, and that for it.
};

/// An event's handle.
using Event = const void*;

}  // namespace heisen::mirror
