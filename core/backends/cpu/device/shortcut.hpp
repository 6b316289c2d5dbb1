// How the device's owner may follow a long run, and run a launch by other means than the dispatcher.
#pragma once

#include <functional>
#include <optional>

#include "backends/cpu/device/code/site.hpp"
#include "backends/cpu/device/work.hpp"

namespace heisen::cpu {

class GlobalMemory;

struct Activity {
  const Launch* launch = nullptr;
  std::uint64_t number = 0;  ///< Among the launches that the device has started, from 1.
  Site site{};               ///< Where one of its warps stands; no op if that is not known.
  std::uint64_t blocks_ended = 0, block_count = 0;
};

/// Is told what runs, some hundred times a second, on the thread that runs the device.
using Pulse = std::function<void(const Activity&)>;

/// A launch that all other work, and all that the host does after it, is ordered with. Nothing needs to know
/// afterwards which of its threads touched what.
struct LoneLaunch {
  Task& task;
  std::uint64_t number = 0;  ///< As an Activity's.
  GlobalMemory& memory;
  std::uint64_t seed = 0, most_steps = 0;
  const Pulse& pulse;
};

/// Returns the instructions executed if it has run the launch to its end. Otherwise it has changed nothing.
using Shortcut = std::function<std::optional<std::uint64_t>(const LoneLaunch&)>;

}  // namespace heisen::cpu
