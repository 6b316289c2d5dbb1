#include "findings/advice/gpu.hpp"

namespace heisen::findings {

std::string_view word(GpuAdvice advice) {
  using enum GpuAdvice;
  switch (advice) {
    case guard_band_changed:
      return "A kernel, a copy or a memset changed the guard band beside the buffer. The CPU back end names "
             "the line.";
    case fault_has_no_line:
      return "A GPU does not say where a kernel faulted. --mirror all or the CPU back end names the line.";
    case shared_overrun_reaches_neighbour:
      return "The hardware lets it reach a neighbouring array. Bound the index, or enlarge the array.";
    case in_guard_band:
      return "It lies in the guard band beside the buffer. Bound the index, or enlarge the buffer.";
    case one_update_survives: return "Only one of the updates survives. Use an atomic.";
    case other_thread_unordered:
      return "Nothing orders the other thread's write. Put a barrier between them, or use an atomic.";
    case other_write_unordered:
      return "Nothing orders the other write, which may be another stream's. Use an atomic or a separate "
             "output, or order the work.";
  }
  return "";
}

}  // namespace heisen::findings
