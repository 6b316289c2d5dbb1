#pragma once

#include <array>
#include <map>
#include <string>
#include <utility>

#include "protocol/messages.hpp"

namespace heisen::common {

/// Applies --kernel and the other filters to a process's launches, in the order in which they are made.
class LaunchChooser {
 public:
  enum class Choice : std::uint8_t { check, not_named, filtered_out };
  /// The extents of grid and block.
  using Shape = std::array<std::uint32_t, 6>;

  Choice choose(const protocol::BackendSettings& settings, const std::string& mangled_name,
                const Shape& shape);

 private:
  std::uint64_t m_seen = 0;
  std::map<std::pair<std::string, Shape>, std::uint64_t> m_sampled;
};

}  // namespace heisen::common
