#include "findings/advice/faults.hpp"

namespace heisen::findings {

std::string_view word(FaultAdvice advice) {
  using enum FaultAdvice;
  switch (advice) {
    case free_after_last_use_on_stream:
      return "Free memory only after its last use. If that is on another stream, make the freeing stream "
             "wait for an event recorded after it.";
    case free_once_on_device: return "Let one thread free each block, once.";
    case free_only_own:
      return "Device code may free only what device code allocated, by the address that it got.";
    case free_once:
      return "If the address has been handed out again, this frees somebody else's memory. Free it once.";

    case local_overrun: return "An index runs off a local array, or a pointer to one outlives its function.";
    case dynamic_shared_too_small:
      return "Dynamic shared memory is only as large as the launch's third argument says, in bytes.";
    case guard_index:
      return "On a GPU this seldom faults: it lands in padding or in a neighbour, as the layout decides. "
             "Guard the index, or make the array larger.";
    case check_operand_shape:
      return "The call's sizes, leading dimensions, strides and types say how far each operand reaches. "
             "Check them, and the order of the operands, against what was allocated.";
    case wild_pointer:
      return "The pointer is null, points to ordinary host memory, or comes from an index that overflowed or "
             "went negative.";
    case align_access:
      return "An address must be a multiple of the size of its access. Align the data, or use narrower "
             "accesses.";
    case constant_is_read_only: return "Only the host may write __constant__ memory.";
    case parameter_is_read_only:
      return "A __grid_constant__ parameter is one read-only object for the whole grid. Change a copy of it.";
    case registered_read_only:
      return "Register the memory without cudaHostRegisterReadOnly, or write somewhere else.";
    case wild_shared_address:
      return "The index is far out of range, or an instruction for shared memory got a pointer to other "
             "memory.";
    case match_address_space:
      return "__ldg, __ldcg and their kin, and the global side of an asynchronous copy, take only pointers "
             "to global memory. Use a plain access, which takes any pointer.";
    case atomic_needs_common_memory:
      return "Atomics work only in global and shared memory. A thread's own variable needs none.";
    case local_is_per_thread:
      return "A pointer to a local variable, or to a parameter passed by value, holds only in its own "
             "thread. On a GPU it leads every other thread to that thread's own stack. Keep the data in "
             "shared or global memory.";
    case shared_is_per_block:
      return "A pointer to shared memory holds only in its own block. On a GPU it leads every other block to "
             "that block's own. Keep the data in global memory.";
    case recursion_too_deep: return "The recursion is too deep, or never ends.";
    case alloca_too_large:
      return "The size may have overflowed or gone negative. Keep large data in global memory.";
    case foreign_function_pointer:
      return "Function pointers, and objects with virtual functions, must be made by device code of the same "
             "program.";
    case assertion_spoils_context: return "A failed assertion ends the kernel and spoils the context.";
    case illegal_instruction: return "The GPU would stop with an illegal instruction.";
    case trapped: return "__trap(), or a check inside a library, ended the kernel.";

    case destroy_object_after_use:
      return "On a GPU the handle may name another object by now. Destroy it after its last use.";
    case create_object_first:
      return "The handle was never set, or its creation failed. Check what cudaCreateTextureObject or "
             "cudaCreateSurfaceObject returns.";
    case match_geometry:
      return "A GPU reads zeros. Use tex1Dfetch for linear memory, and for an array the call that fits its "
             "shape.";
    case surface_counts_bytes:
      return "A surface's x counts bytes, not elements. Guard the coordinates, or use cudaBoundaryModeZero "
             "or cudaBoundaryModeClamp.";
    case check_device_launch:
      return "The work never runs. Call cudaGetLastError in the thread that launches it.";
    case raise_pending_launches:
      return "A GPU refuses launches beyond the limit, unless earlier ones happen to end in time. Raise "
             "cudaLimitDevRuntimePendingLaunchCount, or launch fewer and larger grids.";
    case handles_are_per_grid:
      return "Device code may use only the streams and events that its own grid has created, until it "
             "destroys them.";
    case give_child_global_memory:
      return "A child grid cannot reach its parent's local or shared memory. Pass the value, or keep it in "
             "global memory.";
    case caller_must_be_in_mask:
      return "Every lane that executes it must be in its mask. Widen the mask, or keep the other lanes out "
             "by a branch.";
    case masks_must_agree:
      return "Every lane that a mask names must pass that same mask, or the warp may hang. Give each group "
             "of lanes a mask of just that group.";
    case active_mask_may_be_partial:
      return "__activemask() names only the lanes that happen to run together, and after a branch they need "
             "not have met again. Name the lanes that must take part, or take the mask from __ballot_sync "
             "before the branch.";
    case whole_warp_for_matrix:
      return "All 32 lanes of a warp must execute the same matrix instruction, on the same matrix. Branch "
             "and choose tiles by the warp's index, not the thread's.";
    case barrier_rules:
      return "A barrier counts whole warps. All that use it must give the same count, a multiple of 32, and "
             "each warp may arrive once until it completes.";
    case mbarrier_rules:
      return "Keep an mbarrier in shared memory. Initialise it with the number of arrivals in one phase, "
             "from 1 to 1048575, before any "
             "use. Invalidate it only after the last.";
    case fence_proxy_before_copy:
      return "Bulk copies and wgmma read through the async proxy, which a barrier alone does not order after "
             "ordinary "
             "writes. Let each writer execute fence.proxy.async before the barrier.";
    case expect_all_bytes:
      return "The phase ends too early, or never. Give expect_tx the bytes of all copies that name the "
             "mbarrier. "
             "A tensor copy counts its whole box, even where that lies outside the tensor.";
    case tensor_copy_rules:
      return "Make the map with cuTensorMapEncodeTiled, and pass it as a const __grid_constant__ parameter "
             "or in global memory. "
             "A box must start on a multiple of 16 bytes, and for a store within the tensor.";
    case fence_changed_map:
      return "The copy may use a cached map. After the change, execute fence.proxy.tensormap with .release, "
             "or tensormap.cp_fenceproxy, "
             "and then the fence with .acquire in each block that uses the map.";
    case wait_before_block_exits:
      return "The next block may get this shared memory while the copy still uses it. Wait for the copy's "
             "mbarrier, "
             "or with cp.async.bulk.wait_group.read, before the block exits.";
    case whole_warpgroup_for_product:
      return "All four warps of a warpgroup must execute the same wgmma, with the same descriptors.";
    case wait_before_using_fragment:
      return "A wgmma uses its registers until wgmma.wait_group has waited for its group. Commit and wait "
             "first, and "
             "name the registers in an asm statement after the wait, so that the compiler keeps their uses "
             "there.";
    case fence_before_product:
      return "Execute wgmma.fence before the first wgmma, and whenever other instructions have written its "
             "registers.";
    case arrive_and_wait_in_turn:
      return "Each thread must use barrier.cluster.arrive and barrier.cluster.wait in turn.";
    case cluster_barrier_before_visit:
      return "A block's shared memory exists only once the block has started. Call cluster.sync() before the "
             "first access from another block.";
    case cluster_barrier_before_exit:
      return "A block's shared memory goes when its last thread exits. Call cluster.sync() after the last "
             "access from another block.";
    case name_cluster_space:
      return "Another block's shared memory takes a generic address or shared::cluster. On its mbarriers a "
             "thread may only arrive and count bytes.";
    case barrier_outside_branch:
      return "The hardware only counts arrivals, so they release each other and neither orders what it was "
             "meant to. Move each __syncthreads() to where every thread of the block reaches it.";
    case all_lanes_must_call:
      return "Every lane in the mask that has not exited must make the same call with the same mask, or the "
             "warp may hang. Call it outside the branch, or take the mask from __ballot_sync of the branch's "
             "condition.";
    case polling_changed_nothing: return "Round after round of polling changed nothing.";
    case wait_only_for_resident_blocks:
      return "A block starts only when a resident one ends, so none may wait for a later one. Size the grid "
             "with cudaOccupancyMaxActiveBlocksPerMultiprocessor and launch it cooperatively, or split the "
             "kernel.";
    case no_writer_left: return "No thread that could write the awaited value is left running.";
    case check_barrier_counts:
      return "Each barrier waits for threads that are held elsewhere, or that do not exist. Check the "
             "barriers' numbers and thread counts.";
  }
  return "";
}

}  // namespace heisen::findings
