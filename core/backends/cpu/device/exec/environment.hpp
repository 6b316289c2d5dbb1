#pragma once

#include <string>
#include <vector>

#include "backends/cpu/device/code/waiting_loops.hpp"
#include "backends/cpu/device/memory/global_memory.hpp"
#include "backends/cpu/device/memory_model.hpp"
#include "backends/cpu/device/observer.hpp"

namespace heisen::cpu {

class NestedWork;

/// Thrown through the executor when the device can run no more.
struct Halted {
  Halt reason;
};

/// What executing instructions reaches beyond their own launch.
struct Environment {
  Observer* observer = nullptr;
  GlobalMemory& memory;
  std::string output{}, error_output{};
  std::uint64_t nanoseconds = 0;

  /// Warps that a barrier has released since the caller last looked.
  std::vector<Warp*> released{};
  /// While set, every warp keeps a PollHistory, and `changes` stays put only if nothing new happens.
  bool watch_all = false;
  std::uint64_t changes = 0;
  /// Set when the running strand has just polled or slept.
  bool yielding = false;
  bool lingering = false;  ///< See MemoryModel::lingers_after.
  LoopStates loop_states{};
  std::uint32_t resident_warps = 0;
  std::uint64_t launches_started = 0;
  std::uint64_t clock_reads = 0, slept_in_polls = 0;
  /// Bad accesses that were dropped since the caller last looked.
  std::uint32_t outlived_faults = 0;
  /// Whether Halt::unsupported ends only the launch that throws it.
  bool outlives_gaps = false;
  NestedWork* nested_work = nullptr;
  DeviceFacts facts{};
  MemoryModel* memory_model = nullptr;  ///< It is offered each launch.

  /// For an event that the grid's memory model needs too.
  template <class Event>
  void announce(const Grid& grid, Event event) const {
    if (grid.observed) event(*observer);
    if (grid.memory_model != nullptr) event(*grid.memory_model);
  }
  [[noreturn]] void halt(const Fault& fault, Halt reason) const {
    observer->fault(fault);
    throw Halted{reason};
  }
  [[noreturn]] void give_up(const Step& step, const std::string& what) const {
    observer->unsupported(step, what);
    throw Halted{Halt::unsupported};
  }
  /// Lanes that were waiting go on to their next instruction.
  void release(const Arrival& arrival) {
    arrival.warp->make_ready({arrival.strand.op + 1, arrival.strand.frame, arrival.strand.lanes});
    released.push_back(arrival.warp);
  }
};

inline Step for_lane(const Step& step, unsigned lane) {
  return {step.warp, step.frame, step.op, lane_bit(lane)};
}

}  // namespace heisen::cpu
