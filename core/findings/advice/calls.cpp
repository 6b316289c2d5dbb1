#include "findings/advice/calls.hpp"

namespace heisen::findings {

std::string_view word(CallAdvice advice) {
  using enum CallAdvice;
  switch (advice) {
    case free_after_last_use: return "Free the memory after its last use.";
    case refused_call_moves_nothing: return "The runtime refuses the call, so nothing moves.";
    case sizes_count_bytes: return "Sizes and pitches count bytes, not elements.";
    case array_widths_differ:
      return "An array's width counts elements when it is made and in cudaMemcpy3D, and bytes in every other "
             "copy.";
    case host_cannot_reach_device:
      return "Host code cannot reach device memory. Copy it with cudaMemcpy, or use cudaMallocManaged.";
    case check_host_index: return "Check the index, and that the size of the allocation counts bytes.";

    case refused_launch_does_nothing: return "A refused launch does nothing, and later calls still succeed.";
    case refused_work_never_happened: return "A launch or a call was refused, so its work never happened.";
    case use_more_blocks: return "Use more blocks of fewer threads.";
    case skip_empty_launch: return "Round the size up, or skip the launch when there is no work.";
    case use_another_dimension: return "Spread the work over another dimension, or let each thread loop.";
    case use_declared_block: return "Launch it with the block size that it declares.";
    case use_fewer_registers: return "Use fewer threads a block, or give the kernel __launch_bounds__.";
    case raise_shared_limit:
      return "Use less, or raise cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute.";
    case size_grid_by_occupancy: return "Size the grid from the occupancy and the number of multiprocessors.";
    case fit_grid_to_clusters:
      return "Make the grid a multiple of the cluster in each dimension. A cluster has up to 8 blocks, or 16 "
             "with "
             "cudaFuncAttributeNonPortableClusterSizeAllowed.";
    case keep_stream_alive: return "Create the stream first, and destroy it last.";
    case check_last_error: return "Check cudaGetLastError() after each launch.";
    case check_result: return "Check the call's result, unless the program does so already.";

    case reset_state_before_launch:
      return "A profiler that does not restore memory, a retry or a timing loop runs a launch again on the "
             "state that it left. Reset that state before the launch, or write results apart from inputs.";

    case check_every_call: return "A call that fails does nothing. Check the result of every call.";
    case keep_result_apart:
      return "A GPU writes parts of the result while it still works on others. Give each result memory of "
             "its own.";
    case copy_through_second_buffer:
      return "A copy is not a memmove: the device moves its bytes in any order. Go through a second buffer.";
    case free_before_the_end: return "Free the memory before the program ends or resets the device.";
  }
  return "";
}

}  // namespace heisen::findings
