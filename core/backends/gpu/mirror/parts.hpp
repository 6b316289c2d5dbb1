#pragma once

#include "backends/gpu/mirror/code.hpp"
#include "backends/gpu/mirror/launcher.hpp"
#include "backends/gpu/mirror/mirror.hpp"

namespace heisen::mirror {

/// All that ends with a context.
struct Mirror::Parts {
  /// A transfer's stack and ranges cost more than a small transfer does. So after the first of them, only
  /// those near a mirrored launch are judged.
  static constexpr std::uint64_t first_transfers = 4096, transfers_for_a_launch = 64;

  explicit Parts(Mirror& mirror)
      : replica(mirror.m_device, mirror.m_settings),
        code(replica, mirror.m_device),
        launcher(replica, mirror.m_sampler, mirror.m_maps, mirror.m_settings.seed),
        judges_all(mirror.m_sampler.takes_all()) {}

  bool judges_next_transfer() {
    if (transfers_left == 0) return judges_all;
    --transfers_left;
    return true;
  }

  Replica replica;
  Code code;
  Launcher launcher;
  bool judges_all;
  std::uint64_t transfers_left = first_transfers;
  bool shares_memory = false;
};

}  // namespace heisen::mirror
