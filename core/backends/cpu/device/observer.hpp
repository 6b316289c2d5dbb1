// What the executor tells those who watch it. The executor judges nothing but what keeps it from going
// on; every hook does nothing unless overridden.
#pragma once

#include <span>
#include <string>

#include "backends/cpu/device/code/product_form.hpp"
#include "backends/cpu/device/exec/state.hpp"

namespace heisen::cpu {

class GlobalMemory;
struct Moments;
struct TaskFault;
enum class Reliance : std::uint8_t;

/// Some lanes of a warp, executing one instruction.
struct Step {
  Warp& warp;
  Frame& frame;
  const Op& op;
  LaneMask lanes = 0;

  Site site() const { return {&op, frame.path}; }
  Grid& grid() const { return *warp.block->grid; }
  /// Whether the op's scope takes in any other block.
  bool is_wide() const {
    return op.scope == Scope::device || (op.scope == Scope::cluster && grid().blocks_per_cluster > 1);
  }
  Step with_lanes(LaneMask others) const { return {warp, frame, op, others}; }
};

/// The lanes of a load, store, atomic or mbarrier instruction that fall within one region.
struct Access : Step {
  Region& region;
  const PerLane<std::uint64_t>& offsets;
  LaneMask writing = 0;     ///< A compare-and-swap that fails only reads.
  bool contiguous = false;  ///< All 32 lanes take part, and each follows on from the one before.
  const std::byte* stored =
      nullptr;  ///< A store's values or an atomic's operands, `op.access_bytes()` a lane.
  const Moments* moments = nullptr;  ///< Only under a MemoryModel.

  /// Whether other threads of the host may be at the region, so that its attachments must stay as they are.
  bool is_left_to_claims() const { return region.space == Space::global && grid().in_parallel; }
};

/// One lane's texture fetch, or its load or store on a surface. Channel n goes with the n-th of the op's
/// results, or of its values.
struct TexelAccess : Step {
  std::span<const Span> texels;  ///< One that is not read from memory has no region.
  unsigned channel_bytes = 0;
  bool copies_bits = false;  ///< It neither blends nor converts.
  const std::byte* stored = nullptr;
  std::optional<unsigned> gathered_channel{};  ///< Result n is then that channel of texel n.
};

/// A shuffle, vote, match, reduction or election, which lanes may reach by different instructions.
struct Exchange {
  Warp& warp;
  std::span<const Strand> strands;
  const PerLane<LaneMask>& members;     ///< For each lane, those that take part with it.
  const PerLane<std::uint8_t>& origin;  ///< For a shuffle, the lane that each one reads.
  LaneMask reading_absent = 0;          ///< Lanes whose origin does not take part.
};

/// An mbarrier, by its block and its generic address. A cluster's barrier counts as one of its first block.
struct Phases {
  static constexpr Address cluster_barrier = 0;

  Block& block;
  Address address = 0;
};

/// Sixteen bytes of a matrix in shared memory, from that row of A or column of B and that k on. They run
/// along k, unless the matrix is transposed.
struct OperandChunk {
  Span bytes{};
  unsigned outer = 0, k = 0;
};

/// A wgmma that all 128 threads have come to.
struct WarpgroupProduct {
  Step step;  ///< One of them.
  std::span<const Arrival> arrivals;
  const Call& fragments;
  ProductForm form;
  std::uint32_t sequence = 0;  ///< Among the warpgroup's products, from 1.
  bool adds = true;
  std::vector<OperandChunk> a{}, b{};

  std::span<const Passed> a_registers() const {
    return std::span(fragments.arguments).subspan(fragments.results.size());
  }
};

struct Fault {
  enum class Cause : std::uint8_t {
    out_of_bounds,
    unowned_address,
    misaligned,
    freed_memory,
    read_only,
    wrong_space,     ///< The address lies in memory that the instruction cannot reach.
    foreign_memory,  ///< Another thread's local memory, or another block's shared memory.
    stack_overflow,
    bad_function_pointer,
    bad_operand,  ///< A barrier's number, a branch's index or a copy's size.
    double_free,
    not_from_malloc,
    failed_assertion,
    trap,
    caller_not_in_mask,
    masks_disagree,
    matrix_misused,
    barrier_misused,
    mbarrier_misused,
    bytes_not_expected,  ///< By the phase of an mbarrier.
    bad_tensor_copy,
    warpgroup_misused,
    cluster_barrier_misused,
    destroyed_object,  ///< A texture or a surface, as the detail says.
    not_an_object,
    wrong_geometry,
    outside_surface,
    misaligned_in_surface,
    launch_refused,  ///< A call of the device runtime failed, and the kernel never asks.
    too_many_launches,
    private_pointer,  ///< A child is given local or shared memory.
    foreign_handle,   ///< A stream or an event that the grid has not created.
  };
  Cause cause = Cause::trap;
  Step step;  ///< Its first lane is the one at fault.
  Address address = 0;
  std::size_t bytes = 0;
  bool writes = false;
  const Region* nearest = nullptr;
  std::string detail{};
  Site earlier{};  ///< An arrival at the same barrier that this one contradicts.
};

/// Nothing can run any more.
struct Deadlock {
  std::span<const std::unique_ptr<Grid>> grids;
  /// What lies at an address that a thread of the warp polls.
  std::function<const Region*(Warp&, Address)> region_at;
};

/// A thread gave up polling a word of global memory, while blocks of its grid could not start.
struct AbandonedWait {
  const Grid* grid = nullptr;
  Site read{};
  std::uint64_t block = 0;
  std::uint32_t thread = 0;
  Address address = 0;
  std::uint64_t value = 0;
  std::uint64_t blocks_started = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Trouble. These fire whether or not the grid is observed.
  virtual void fault(const Fault&) {}
  /// Lanes wait at a warp-wide instruction for others, which wait elsewhere. They go on without them.
  virtual void lanes_never_came(const Warp&, const Strand& /*waiting*/, LaneMask /*missing*/) {}
  virtual void deadlock(const Deadlock&) {}
  /// One of the blocks that could not start has now changed the word.
  virtual void wait_was_abandoned(const AbandonedWait&, const Allocation&, const Block& /*writer*/) {}
  virtual void unsupported(const Step&, const std::string& /*what*/) {}
  virtual void budget_spent(std::uint64_t /*steps*/, std::span<const std::unique_ptr<Grid>> /*running*/) {}
  /// A task other than a launch finds its memory freed.
  virtual void task_uses_freed(Task&, const Allocation&) {}
  virtual void task_fault(Task&, const TaskFault&) {}
  virtual void freed_twice(const Allocation&, const HostCall&) {}

  // The host and its tasks.
  /// After each acknowledgement; see TaskGraph::oldest_unfinished_id.
  virtual void host_acknowledged(std::uint64_t /*oldest_unfinished_id*/) {}
  /// The host's access follows the enqueueing of all tasks below `next_id`.
  virtual void host_access(const Span&, bool /*writes*/, const findings::HostStack&,
                           std::uint64_t /*next_id*/) {}
  /// A host function, running as that task, touches memory.
  virtual void callback_access(Task&, const Span&, bool /*writes*/, const findings::HostStack&) {}
  virtual bool is_in_use(const Span&, bool /*host_writes*/) const { return false; }
  virtual void allocated(Allocation&) {}
  /// One row of a copy, before it is made. A side in ordinary host memory has no region.
  virtual void copying(Task&, const Span& /*to*/, const Span& /*from*/) {}
  virtual void filling(Task&, const Span&) {}
  /// One run of a computation's operand, with a mark for each element. Those of a read come zeroed, to be
  /// filled in. A write of defined elements may have none.
  virtual void reading(Task&, const Span&, std::span<Mark>) {}
  virtual void writing(Task&, const Span&, std::span<const Mark>) {}
  virtual void relying(Task&, Mark, Reliance) {}
  virtual void acquiring(Task&, Allocation&) {}
  /// Before a stream-ordered free takes the memory.
  virtual void releasing(Task&, Allocation&) {}
  virtual void grid_started(Grid&, const GlobalMemory&) {}
  /// Only when all its threads have ended, or been dropped.
  virtual void grid_ended(const Grid&) {}
  /// A launch is skipped or dropped, so whatever it could write may hold anything.
  virtual void launch_lost(Task&, GlobalMemory&) {}

  // All that follow fire only in an observed grid.
  virtual void block_started(Block&) {}
  /// At the exit of the block's last thread.
  virtual void block_ending(const Step&) {}
  /// Before each instruction but an Exchange, in a traced warp.
  virtual void step(const Step&) {}
  /// Before the access takes effect; but after an atomic has.
  virtual void access(const Access&) {}
  /// Before it takes effect.
  virtual void texel_access(const TexelAccess&) {}
  /// In a traced warp, and whenever a shuffle reads an absent lane.
  virtual void exchange(const Exchange&) {}

  /// Before the arguments arrive.
  virtual void frame_opened(Warp&, Frame&) {}
  /// Bytes of the warp's stacks that alloca has just given to one lane.
  virtual void stack_grown(const Span&) {}
  /// An argument or a result moves between frames.
  virtual void passed(Warp&, LaneMask, Frame& /*to*/, const Passed&, Frame& /*from*/, const Passed&) {}
  virtual void printing(const Step&, const Span&) {}
  virtual void heap_freeing(const Step&, Allocation&) {}
  /// One lane gives its grid a child, which is to follow those siblings. Some may be null.
  virtual void child_made(const Step&, Task& /*child*/, std::span<const Ticket> /*after*/) {}
  /// One lane hands a value in memory to the device runtime: a child's argument, or a size.
  virtual void handing_over(const Step&, const Span&) {}
  /// One lane's discard, a weak write of indeterminate bytes, before it takes effect.
  virtual void discarding(const Step&, const Span&) {}

  virtual void fence(const Step&) {}
  virtual void proxy_fence(const Step&) {}
  /// griddepcontrol, in either form.
  virtual void grid_dependency(const Step&) {}
  /// The lanes are those that met, and those of their mask that have exited.
  virtual void warp_synchronized(Warp&, LaneMask) {}
  /// Lanes arrive at a barrier and do not wait.
  virtual void barrier_signalled(const Step&, unsigned /*number*/) {}
  /// Before the waiting lanes go on.
  virtual void barrier_completed(Block&, unsigned /*number*/, std::span<const Arrival>,
                                 bool /*whole_block*/) {}

  // Arrivals and waits may be relaxed.
  virtual void phase_joined(const Step&, const Phases&) {}
  virtual void phase_completed(const Phases&) {}
  virtual void phase_observed(const Step&, const Phases&) {}

  // These take one lane at a time.
  /// The phase is to wait for the lane's plain copies up to that sequence number.
  virtual void phase_tracks_copies(const Step&, const Phases&, std::uint32_t /*sequence*/) {}
  virtual void copy_issued(const Step&, const PendingCopy&) {}
  /// A multicast is one copy for each block that it goes to.
  virtual void bulk_issued(const Step&, const BulkCopy&) {}
  /// `from` may be the shorter; constants fill the rest.
  virtual void copy_landing(const Span& /*to*/, const Span& /*from*/) {}
  /// The same for a reduction.
  virtual void copy_combining(const Span& /*to*/, const Span& /*from*/) {}
  /// Before its mbarrier counts its bytes.
  virtual void bulk_completed(const BulkCopy&) {}
  /// Of the AsyncKind that the op names, products included.
  virtual void copies_awaited(const Step&, std::uint32_t /*sequence*/) {}

  /// Before the sums are written.
  virtual void multiplying(const WarpgroupProduct&) {}
};

}  // namespace heisen::cpu
