#include "findings/advice/races.hpp"

namespace heisen::findings {

std::string_view word(RaceAdvice advice) {
  using enum RaceAdvice;
  switch (advice) {
    case lanes_out_of_step:
      return "The lanes of a warp need not run in step, and a shuffle or vote orders no memory.";
    case no_barrier_between: return "No barrier lies between the accesses.";
    case blocks_unordered: return "Nothing orders different blocks within a launch.";
    case make_both_atomic:
      return "An atomic protects only against other atomics: make both atomic, or use the value that it "
             "returns.";
    case atomic_or_separate_array:
      return "To update a value that threads share, use an atomic. To compute from neighbours, write to a "
             "separate array.";
    case warp_barrier_before_write: return "Or read into a variable, call __syncwarp(), and then write.";
    case barrier_before_write: return "Or read into a variable, call __syncthreads(), and then write.";
    case warp_barrier_or_atomic: return "Put __syncwarp() between the accesses, or use an atomic.";
    case barrier_or_atomic: return "Put __syncthreads() between the accesses, or use an atomic.";
    case atomic_or_split_launch: return "Use an atomic, or split the launch.";
    case wait_for_async_copy:
      return "An asynchronous copy is in flight until it is waited for, and a barrier alone does not wait. "
             "Wait for it first, and then synchronise with the threads that use the memory.";
    case wait_for_own_mbarrier:
      return "Bulk copies complete in no order. Wait for the right phase of the mbarrier that this copy "
             "names, and let that phase expect the copy's bytes.";
    case wait_for_bulk_source:
      return "A bulk copy reads its source until it is waited for. Let the thread that issued it commit it "
             "and execute "
             "cp.async.bulk.wait_group.read, and then synchronise with the threads that write there.";
    case wait_for_bulk_target:
      return "cp.async.bulk.wait_group.read frees only the source. Commit the copy and wait without .read "
             "before the target is used.";
    case wait_for_product:
      return "A wgmma reads shared memory until wgmma.wait_group has waited for its group. Commit and wait "
             "before the tile is given back.";
    case order_blocks_of_cluster:
      return "__syncthreads() orders only one block. Put cluster.sync() or an mbarrier between the two "
             "accesses. A relaxed arrival orders nothing.";
    case equal_stores:
      return "Both store the same value, so it does no harm today. Let one thread store it, or use an "
             "atomic.";
    case volatile_orders_nothing:
      return "volatile keeps the compiler from caching a value, but orders nothing between threads. Use "
             "__syncwarp(), __syncthreads(), cuda::atomic with release and acquire, or a flag or a lock with "
             "fences whose scope covers both threads.";
    case widen_atomic_scope:
      return "A block-scope atomic is atomic only among the threads of its own block. Use device scope.";
    case fence_both_sides:
      return "A flag or a lock orders blocks only with a __threadfence() on each side: one before it is set, "
             "and one after it is seen. Add the one that is missing, or split the launch.";
    case load_guess_atomically:
      return "The compare-and-swap checks what the plain load read, so a stale value only costs a retry. The "
             "compiler may still repeat or split that load: make it with cuda::atomic_ref.";
    case use_one_size:
      return "Atomic and volatile loads and stores are atomic only with those of the same size. Use one size "
             "for all accesses to this memory.";
    case volatile_update_is_not_atomic:
      return "A volatile load and the store after it are two accesses, and another thread's write between "
             "them is lost. Use an atomic, or a lock with a __threadfence() on each side.";
    case read_only_load_of_written_data:
      return "__ldg, and a load through a const __restrict__ pointer, are for data that the launch never "
             "writes: no barrier or fence keeps their cache fresh. Use a plain load.";
    case texture_of_written_data:
      return "A texture is for data that the launch never writes: no barrier or fence keeps its cache fresh. "
             "Write to another buffer or array.";
    case skip_unused_read:
      return "The thread throws away what it read, so it does no harm today. Read only where the value is "
             "needed.";
    case another_index:
      return "Two threads store different values to one element, and only one can stay. Give each an index "
             "of its own.";
    case seen_in_rerun: return "This showed when the launch was repeated with its threads in another order.";

    case flag_needs_fences:
      return "A flag, a ticket or a lock orders other data only with a fence on each side: one before it is "
             "set, and one after it is seen. Where one thread does that for its block, the others need a "
             "barrier too.";
    case load_may_overtake_store:
      return "In this run a load overtook the store before it, as release and acquire allow. Two threads may "
             "then each miss the "
             "other's flag. A __threadfence() between store and load forbids that.";
    case barrier_does_not_help:
      return "One barrier and two were tried between the statements: the race stays, or not all threads "
             "would reach them. "
             "Let each thread keep to its own elements, or let all read before any writes.";
    case fences_do_not_help:
      return "Fences were tried, and no flag or lock comes between these two accesses in every order. Keep "
             "both within one, or split the launch.";
    case no_flag_to_fence:
      return "No flag hands this data over, so a fence has nothing to order. Write to a separate array, or "
             "split the launch.";
    case separate_array: return "To compute from neighbours, write to a separate array.";
    case still_in_flight:
      return "Asynchronous work is still using this memory, and no one wait that was tried covers it. Check "
             "which stage each side uses.";
    case usual_edit_does_not_help: return "The usual edit for this was tried, and does not end it.";

    case fence_for_host:
      return "The host has seen a flag from this launch, but a flag can overtake the writes before it. Put "
             "__threadfence_system() between them, or wait for the stream.";
    case wait_before_host_access:
      return "Launches and asynchronous copies return before they have run. Wait for the stream, or for an "
             "event, before the host touches memory that they use.";
    case pageable_copy_returns_early:
      return "A copy from pageable memory may return before it has landed, and a non-blocking stream does "
             "not wait for it. Copy on that stream, or synchronise first.";
    case order_streams:
      return "They are on different streams, and no event or synchronisation orders them. Use one stream, or "
             "cudaEventRecord and cudaStreamWaitEvent. In a graph, add an edge between them.";
    case child_runs_beside_parent:
      return "A child grid sees only what its launching thread had seen, and its parent never sees its "
             "results. Call __syncthreads() before the launch, and use the results in a launch into "
             "cudaStreamTailLaunch.";
    case order_children:
      return "Device streams order only their own launches, and each block has its own default stream. Use "
             "one stream, an event, or cudaStreamTailLaunch.";
    case wait_for_grid_ahead:
      return "A programmatic dependent launch may start before the kernel ahead of it has ended. Call "
             "cudaGridDependencySynchronize() before touching what that kernel writes, or writing what it "
             "reads.";
    case barrier_before_free:
      return "Nothing makes the freeing thread wait for the other. Put a barrier before the free.";
    case keep_use_within_life:
      return "A stream-ordered allocation lives only between two points of a stream, and nothing keeps this "
             "use between them. Order the streams with cudaEventRecord and cudaStreamWaitEvent.";
  }
  return "";
}

}  // namespace heisen::findings
