#pragma once

#include "backends/cpu/device/attachments.hpp"
#include "backends/cpu/device/code/site.hpp"

namespace heisen::detectors {

/// On a launch's Task: the latest strong read that was stale after its warp's strong write to another word,
/// with no fence.sc between. Two threads that do so each miss the other's write, so it may explain a race.
struct Overtaking : cpu::Attachment {
  static constexpr unsigned place = 2;

  cpu::Site write{}, read{};
};

}  // namespace heisen::detectors
