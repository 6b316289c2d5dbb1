#include "findings/advice/values.hpp"

namespace heisen::findings {

std::string_view word(ValueAdvice advice) {
  using enum ValueAdvice;
  switch (advice) {
    case write_shared_first:
      return "Shared memory starts with whatever an earlier block left there. Write every slot that is read, "
             "before the barrier.";
    case initialize_locals:
      return "Local arrays and variables start with whatever the stack held. Initialise them.";
    case write_managed_first:
      return "cudaMallocManaged does not clear memory, though it often holds zeros. Write it first.";
    case initialize_heap:
      return "new and malloc hand back whatever the block last held. Initialise it, as new T[n]() does.";
    case write_global_first:
      return "Fresh device memory holds whatever its last owner left: often zeros, sometimes NaN. Write it "
             "first, or keep the read within what was written.";
    case set_condition_first:
      return "A condition has no value until a kernel sets it. Make the node depend on that kernel, or "
             "create "
             "the handle with cudaGraphCondAssignDefault.";
    case absent_lane_is_undefined:
      return "A lane that has exited, is not in the mask or lies beyond the end of the block gives an "
             "undefined value. Keep all 32 lanes in with a neutral value, or use only values from lanes that "
             "are there.";
    case unwritten_bytes_copied:
      return "That is harmless only if the host never looks at them. Did a kernel skip them, or not run at "
             "all?";
  }
  return "";
}

}  // namespace heisen::findings
