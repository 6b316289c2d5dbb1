#pragma once

#include "backends/cpu/context/context.hpp"
#include "backends/cpu/context/launch_limits.hpp"

namespace heisen::context {

struct LaunchRequest {
  LaunchShape shape{};
  StreamId stream = StreamId::legacy;
  findings::HostStack stack{};
  bool has_result = true;  ///< A <<<>>> launch has none.
  bool may_start_early = false;
  EventId launch_event{}, programmatic_event{};  ///< To be recorded as the kernel begins, and as it triggers.
};

/// Thrown in place of a Refusal. The entry makes the finding, since the error's name is the face's.
struct RefusedLaunch {
  Spot launch;
  BrokenLimit limit;
  bool has_result;
};

/// A pointer to each argument, from the list that CUDA calls `extra`, which names one buffer with all of
/// them.
std::vector<void*> unpack_arguments(Context& context, FunctionId function, void** arguments, void** extra);

/// `arguments` has a pointer to each of the kernel's.
void launch(Context& context, FunctionId function, const LaunchRequest& request, void** arguments);
Operation kernel_node(Context& context, FunctionId function, const LaunchShape& shape, void** arguments,
                      const findings::HostStack& stack);

}  // namespace heisen::context
