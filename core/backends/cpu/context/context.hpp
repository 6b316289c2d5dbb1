// The CPU back end's one context: all the state and rules of a CUDA device, in none of CUDA's types. A face,
// such as cudart/, translates one API to it, and comes in through entry.hpp.
#pragma once

#include "backends/cpu/context/array_table.hpp"
#include "backends/cpu/context/background_runner.hpp"
#include "backends/cpu/context/contexts.hpp"
#include "backends/cpu/context/device_settings.hpp"
#include "backends/cpu/context/executable.hpp"
#include "backends/cpu/context/modules.hpp"
#include "backends/cpu/context/pools.hpp"
#include "backends/cpu/context/user_objects.hpp"
#include "backends/cpu/context/virtual_memory.hpp"
#include "backends/cpu/context/watch_owner.hpp"
#include "backends/cpu/host_watch/host_watch.hpp"

namespace heisen::context {

/// Each part uses only those above it, and all are behind `gate`.
struct Context {
  common::Journal journal{protocol::CheckLink::from_environment(), common::Journal::Pace::at_once};
  detectors::Checker checker{journal};
  cpu::Device device{checker.observer()};
  Reporter reporter{journal, checker, device};
  host_watch::PageGuard guard{device};
  host_watch::CallbackWatch callback_watch{guard};
  Gate gate{device, guard};
  Modules modules{device, guard, reporter};
  Allocations allocations{device, guard, reporter};
  Callbacks callbacks{device, guard, callback_watch};
  WorkQueue work_queue{device, gate, guard, allocations, callbacks, reporter};
  BackgroundRunner background{device, gate, guard, callbacks, work_queue};
  WatchOwner watch_owner{gate, allocations, work_queue, background, reporter};
  host_watch::HostWatch watch{device, guard, callback_watch, watch_owner};
  GraphTable graphs;
  Streams streams{work_queue, graphs};
  HandleTable<ExecutableId, Executable> executables;
  UserObjects user_objects{work_queue};
  Pools pools;
  ArrayTable textures;
  VirtualMemory virtual_memory{device, allocations, reporter};
  DeviceSettings settings;
  Contexts contexts;

  /// Made on first use and never destroyed: the program's static destructors still call it.
  static Context& get();
  /// Null until then, and in a child that was forked once the device was in use.
  static Context* existing();
};

}  // namespace heisen::context
