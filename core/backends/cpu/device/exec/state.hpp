// A running launch: its resident blocks, their warps, and where each lane stands.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backends/cpu/device/code/routine.hpp"
#include "backends/cpu/device/exec/poll_history.hpp"
#include "backends/cpu/device/lanes.hpp"
#include "backends/cpu/device/model.hpp"
#include "backends/cpu/device/random.hpp"
#include "backends/cpu/device/schedule/task.hpp"

namespace heisen::cpu {

struct Block;
struct Grid;
class MemoryModel;
struct Warp;

/// A block's shared memory may be read this far past its end, and the bytes thrown away.
inline constexpr std::size_t shared_slack_bytes = 64;

/// The registers of one call, shared by the lanes that made it together.
struct Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Op* call = nullptr;  ///< In the caller.
  const CallPath* path = nullptr;
  std::uint32_t depth = 0, stack_offset = 0;
  LaneMask lanes = 0;                 ///< Those that have not left it.
  std::array<std::byte*, 2> banks{};  ///< The registers, and the routine's constants.
  Buffer registers{};
  std::vector<std::uint32_t> stack_ends{};  ///< By lane; empty until one has used alloca.
  Attachments attachments{};

  /// Where the lane's stack ends while this is its current frame.
  std::uint32_t stack_end(unsigned lane) const {
    return stack_ends.empty() ? stack_offset + routine->stack_bytes : stack_ends[lane];
  }
  void* row(Slot slot) const { return banks[slot & 1] + (slot & ~Slot{1}); }
  std::uint32_t* words(Slot slot) const { return static_cast<std::uint32_t*>(row(slot)); }
  std::uint64_t* wides(Slot slot) const { return static_cast<std::uint64_t*>(row(slot)); }
  LaneMask& predicate(Slot slot) const { return *static_cast<LaneMask*>(row(slot)); }

  /// One lane of a row that holds values of that width.
  std::uint64_t get(Slot slot, unsigned bits, unsigned lane) const {
    return bits == 1 ? has_lane(predicate(slot), lane) : bits > 32 ? wides(slot)[lane] : words(slot)[lane];
  }
  void set(Slot slot, unsigned bits, unsigned lane, std::uint64_t value) const {
    if (bits == 1) {
      predicate(slot) = (predicate(slot) & ~lane_bit(lane)) | (value != 0 ? lane_bit(lane) : 0);
    } else if (bits > 32) {
      wides(slot)[lane] = value;
    } else {
      words(slot)[lane] = static_cast<std::uint32_t>(value);
    }
  }
};

/// Lanes of a warp that stand at one instruction in one frame, and so execute together.
struct Strand {
  const Op* op = nullptr;
  Frame* frame = nullptr;
  LaneMask lanes = 0;
  bool yielded = false;  ///< The warp's other strands go first.

  Site site() const { return {op, frame->path}; }
};

/// One lane's cp.async that has not been waited for. A bulk copy or a product has one without bytes, which
/// keeps its place in the groups.
struct PendingCopy {
  Span to{}, from{};
  std::uint32_t sequence = 0;  ///< Of its instruction among the warp's copies, from 1.
  std::uint32_t age = 0;       ///< The groups that the lane has committed since, its own included.
  std::uint8_t lane = 0;
  AsyncKind kind = AsyncKind::plain;
};

/// One thread's bulk copy, to one block or to global memory.
struct BulkCopy {
  /// With no region to come from, it gets `fill`, over and over.
  struct Piece {
    Span to{}, from{};
  };

  Warp* warp = nullptr;
  Site site{};
  std::uint32_t sequence = 0;  ///< As a PendingCopy's.
  std::uint8_t lane = 0;
  std::vector<Piece> pieces{};
  std::array<std::uint64_t, 2> fill{};
  Span map{};               ///< For a tensor copy.
  Span mbarrier{};          ///< It has no region if the copy completes in a group.
  std::uint32_t bytes = 0;  ///< What the mbarrier counts.
  bool rounds_to_tf32 = false;
  RowFunction combine{};  ///< For a reduction, whose elements have `element_bytes`.
  std::uint32_t element_bytes = 0;
};

struct Warp : Runnable {
  enum class State : std::uint8_t { runnable, blocked, parked };

  Block* block = nullptr;
  std::uint32_t index = 0;
  LaneMask existing = 0;
  LaneMask live = 0;  ///< Lanes that exist and have not exited.
  State state = State::runnable;
  bool traced = false;  ///< Set by the observer when it wants to see every instruction.
  std::vector<Strand> ready{};
  std::vector<Strand> gathering{};  ///< Waiting for other lanes at a warp-wide instruction.
  /// For each gathering lane, those of its mask that came to the instruction with it, but with another mask.
  PerLane<LaneMask> dissenters{};
  /// For each lane, those that have branched as it did since they last met. Kept only for activemask.
  PerLane<LaneMask> converged{};
  std::uint32_t steps_alone = 0;  ///< Since a strand last had to give way to the others.
  std::uint32_t clock_reads = 0;
  PollHistory polls{};
  std::vector<PendingCopy> copies{};
  std::uint32_t copies_issued = 0, products_issued = 0;
  std::vector<BulkCopy> outgoing{};  ///< Those to global memory whose sources have not been waited for.
  /// Lanes that have arrived at the cluster's barrier and not yet waited, and those of them whose phase goes
  /// on.
  LaneMask cluster_arrived = 0, cluster_pending = 0;
  std::uint32_t registers = 0;  ///< For each thread, as setmaxnreg has last asked; 0 until it has.
  std::array<PerLane<std::uint32_t>, 3> thread_index{};
  /// One stack for each lane, `Kernel::stack_bytes` apart.
  Region stacks{};
  Buffer stack_storage{};
  Attachments attachments{};

  /// Joins a strand that stands at the same place, if there is one.
  void make_ready(const Strand& strand) {
    for (Strand& other : ready) {
      if (other.op != strand.op || other.frame != strand.frame) continue;
      other.lanes |= strand.lanes;
      other.yielded = strand.yielded;
      return;
    }
    ready.push_back(strand);
  }
};

struct Arrival {
  Warp* warp = nullptr;
  Strand strand{};
};

struct Barrier {
  std::vector<Arrival> waiting{};
  PerLane<LaneMask> arrived{};     ///< By warp.
  std::uint32_t whole_warps = 0;   ///< A mask of the warps whose live lanes have all arrived.
  std::uint32_t thread_count = 0;  ///< 0 for the whole block.
  Site latest{};                   ///< Of the arrivals since it last completed; its op is null with none.
};

/// Blocks that are resident together. A launch without clusters has one block in each.
struct Cluster {
  std::vector<Block*> blocks{};  ///< By rank. One that has ended stays, with its memory, until all have.
  std::uint32_t live_blocks = 0;
  std::uint32_t phases = 0;   ///< How often its barrier has completed.
  bool has_arrivals = false;  ///< Since then.
};

struct Block {
  static constexpr unsigned barrier_count = 16;

  Grid* grid = nullptr;
  Cluster* cluster = nullptr;
  std::uint32_t rank = 0;  ///< In its cluster.
  std::uint64_t number = 0;
  Extent index{};
  unsigned multiprocessor = 0;
  Address part = 0;  ///< Where its part of the shared and of the local window begins, within each.
  std::uint32_t cluster_phases_seen = 0;  ///< By any of its threads.
  std::uint32_t live_warps = 0;           ///< A mask; 0 when the block is not resident.
  std::uint32_t barriers_passed = 0;
  Site last_barrier{};                ///< The last of those.
  std::uint32_t barriers_in_use = 0;  ///< A mask.
  std::vector<Warp> warps{};
  std::vector<Region> shared{};
  Buffer shared_storage{};
  std::vector<BulkCopy> incoming{};  ///< Those that have not yet completed at one of its mbarriers.
  /// Lanes that wait at the cluster's barrier, for the rest of their warpgroup, or for registers.
  std::vector<Arrival> held{};
  std::array<Barrier, barrier_count> barriers{};
  Attachments attachments{};
};

/// Blocks and frames are made as needed and used again, so memory follows what is resident.
struct Grid {
  Grid(Task& task, std::uint64_t garbage_seed);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  /// Sets up the next blocks, with each warp at the kernel's first instruction.
  Cluster& start_cluster();
  /// The same for that block, whose garbage then depends only on the seed, and not on the blocks before it.
  Block& start_alone(std::uint64_t number, std::uint64_t garbage_seed);
  void end_block(Block& block) {
    ++blocks_ended;
    if (--block.cluster->live_blocks == 0) m_idle_clusters.push_back(block.cluster);
  }
  Frame& open_frame(const Routine& routine, Frame* caller, LaneMask lanes);
  /// Program::extend, which takes a lock, with a cache before it.
  const CallPath* extend(const CallPath* outer, const Op& call);
  /// The lanes leave the frame; it is used again once all have.
  void leave_frame(Frame& frame, LaneMask lanes);

  bool has_blocks_to_start() const { return blocks_started < block_count; }
  bool has_ended() const { return !has_blocks_to_start() && m_idle_clusters.size() == m_clusters.size(); }

  Task& task;
  const Launch& launch;
  const Kernel& kernel;
  std::uint64_t block_count = 0, blocks_started = 0, blocks_ended = 0;
  std::uint32_t threads_per_block = 0, warps_per_block = 0, blocks_per_cluster = 1;
  model::Footprint footprint{};
  Region parameters{};
  Address workspace = 0;  ///< What a cooperative launch synchronises through.
  /// For each of the program's shared places, its index in Block::shared, or -1.
  std::vector<std::int16_t> shared_index{};
  /// Where shared memory is packed: each variable's address in the first block, in the order of
  /// Block::shared.
  std::vector<std::uint32_t> packed_starts{};
  bool observed = false;  ///< Set by the observer when it wants to see accesses and synchronisation.
  Scrutiny scrutiny = Scrutiny::none;  ///< Set by the observer too: which of them it judges.
  bool shared_observed = true;         ///< Cleared by an observer that can do without loads of shared memory.
  bool in_parallel =
      false;  ///< Other threads of the host run other blocks of the launch, each in a Grid of its own.
  MemoryModel* memory_model = nullptr;  ///< Null where memory is sequentially consistent.
  bool had_company = false;             ///< Other work ran between its start and its end.
  std::uint64_t number = 0;             ///< As an Activity's.
  bool is_dropped = false;              ///< Its threads execute no more.
  std::uint64_t steps = 0;
  std::deque<Block> blocks{};
  Attachments attachments{};

 private:
  void pack_shared();
  void build_block(Block& block);
  void fill_stacks(Warp& warp);
  void start_block(Block& block);

  Random m_garbage;
  Buffer m_parameter_storage;
  std::deque<Cluster> m_clusters;
  std::vector<Cluster*> m_idle_clusters;
  std::deque<Frame> m_frames;
  std::unordered_map<const Routine*, std::vector<Frame*>> m_idle_frames;
  std::unordered_map<Site, const CallPath*, SiteHash> m_paths;
};

}  // namespace heisen::cpu
