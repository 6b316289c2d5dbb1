#include "backends/cpu/device/exec/state.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/device/code/program.hpp"
#include "backends/cpu/device/code/syntax.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/memory/layout.hpp"

namespace heisen::cpu {
namespace {

constexpr LaneMask lowest_bits(unsigned count) { return count >= 32 ? all_lanes : lane_bit(count) - 1; }

}  // namespace

Grid::Grid(Task& owner, std::uint64_t garbage_seed)
    : task(owner),
      launch(std::get<Launch>(owner.submission.work)),
      kernel(*launch.kernel),
      m_garbage(garbage_seed) {
  block_count = std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  if (!launch.chosen_clusters.empty()) block_count = launch.chosen_clusters.size() * launch.cluster_blocks();
  threads_per_block = launch.block[0] * launch.block[1] * launch.block[2];
  warps_per_block = (threads_per_block + warp_size - 1) / warp_size;
  blocks_per_cluster = launch.cluster_blocks();
  footprint = model::footprint(threads_per_block, launch.registers_per_thread,
                               std::size_t{kernel.info.static_shared_bytes} + launch.dynamic_shared_bytes);

  // With room for a vector load that starts at the last parameter.
  m_parameter_storage =
      Buffer(std::max<std::size_t>(launch.parameters.size(), kernel.info.parameter_bytes) + 32);
  std::ranges::copy(launch.parameters, m_parameter_storage.data());
  parameters = {Space::parameter, layout::parameter_window, kernel.info.parameter_bytes,
                m_parameter_storage.data()};

  shared_index.assign(layout::dynamic_shared_place + 1, -1);
  shared_index[layout::dynamic_shared_place] = static_cast<std::int16_t>(kernel.shared.size());
  if (kernel.features.reserved_shared)
    shared_index[layout::reserved_shared_place] = shared_index[layout::dynamic_shared_place]++;
  for (std::size_t index = 0; index < kernel.shared.size(); ++index) {
    const unsigned place = kernel.shared[index].place;
    if (place >= shared_index.size()) shared_index.resize(place + 1, -1);
    shared_index[place] = static_cast<std::int16_t>(index);
  }
  if (kernel.features.packs_shared) pack_shared();
}

// The addresses that are left over go between the variables, so that a short overrun still has an owner.
void Grid::pack_shared() {
  constexpr std::uint64_t swizzle_period = 1024, copy_alignment = 128;
  const std::uint64_t count = kernel.shared.size() + 1;
  const std::uint64_t spare =
      layout::packed_bytes - std::min<std::uint64_t>(footprint.shared, layout::packed_bytes);
  const std::uint64_t gap = spare / (count + 1);
  const std::uint64_t alignment = gap >= swizzle_period ? swizzle_period : copy_alignment;
  std::uint64_t end = 0;
  const auto place = [&](std::uint64_t bytes) {
    packed_starts.push_back(
        static_cast<std::uint32_t>(align_up(end + gap - std::min(gap, alignment), alignment)));
    end = packed_starts.back() + bytes;
  };
  for (const SharedVariable& variable : kernel.shared) place(variable.declaration->bytes());
  if (kernel.features.reserved_shared)
    packed_starts.push_back(layout::shared_address(layout::reserved_shared_place));
  place(launch.dynamic_shared_bytes);
}

void Grid::build_block(Block& block) {
  block.grid = this;
  const auto add_shared = [&](unsigned place, std::size_t bytes, const std::string& name) {
    block.shared.push_back(
        {Space::shared, layout::shared_window + layout::shared_address(place), bytes, nullptr, name});
    block.shared.back().block = &block;
  };
  for (const auto& [place, declaration] : kernel.shared)
    add_shared(place, declaration->bytes(), declaration->name);
  if (kernel.features.reserved_shared) {
    add_shared(layout::reserved_shared_place, model::shared_reserved_per_block, "reserved shared memory");
    block.shared.back().starts_zeroed = true;
  }
  add_shared(layout::dynamic_shared_place, launch.dynamic_shared_bytes, kernel.dynamic_shared_name);
  std::size_t end = 0;
  for (const Region& region : block.shared) end += align_up(region.bytes, 32);
  block.shared_storage = Buffer(end + shared_slack_bytes);
  for (Region& region : block.shared)
    region.data = block.shared_storage.data() + (end -= align_up(region.bytes, 32));

  block.warps.resize(warps_per_block);
  Extent thread{};
  for (std::uint32_t index = 0; index < warps_per_block; ++index) {
    Warp& warp = block.warps[index];
    warp.is_warp = true;
    warp.block = &block;
    warp.index = index;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned axis = 0; axis < 3; ++axis) warp.thread_index[axis][lane] = thread[axis];
      for (unsigned axis = 0; axis < 3 && ++thread[axis] == launch.block[axis]; ++axis) thread[axis] = 0;
    }
    if (kernel.stack_bytes == 0) continue;
    const std::size_t bytes = std::size_t{kernel.stack_bytes} * warp_size;
    warp.stack_storage = Buffer(bytes);
    warp.stacks = {Space::local, layout::stack_start, bytes, warp.stack_storage.data()};
    fill_stacks(warp);
  }
}

void Grid::fill_stacks(Warp& warp) {
  for (unsigned lane = 0; lane < warp_size; ++lane)
    m_garbage.fill_with_garbage(warp.stacks.data + lane * kernel.stack_bytes, kernel.info.local_bytes);
}

Block& Grid::start_alone(std::uint64_t number, std::uint64_t garbage_seed) {
  // The first start also builds the block, which uses up garbage.
  if (blocks.empty()) {
    Block& first = *start_cluster().blocks.front();
    for (Warp& warp : first.warps) leave_frame(*warp.ready.front().frame, all_lanes);
    end_block(first);
  }
  blocks_started = number;
  m_garbage = Random(garbage_seed);
  Block& block = *start_cluster().blocks.front();
  if (kernel.stack_bytes == 0) return block;
  for (Warp& warp : block.warps) fill_stacks(warp);
  return block;
}

Cluster& Grid::start_cluster() {
  if (m_idle_clusters.empty()) {
    Cluster& made = m_clusters.emplace_back();
    for (std::uint32_t rank = 0; rank < blocks_per_cluster; ++rank) {
      made.blocks.push_back(&blocks.emplace_back(Block{.cluster = &made, .rank = rank}));
      build_block(blocks.back());
    }
    m_idle_clusters.push_back(&made);
  }
  Cluster& cluster = *m_idle_clusters.back();
  m_idle_clusters.pop_back();
  cluster.live_blocks = blocks_per_cluster;
  cluster.phases = 0;
  cluster.has_arrivals = false;
  for (Block* block : cluster.blocks) start_block(*block);
  return cluster;
}

void Grid::start_block(Block& block) {
  block.number = blocks_started++;
  block.index = launch.block_at(block.number);
  block.live_warps = lowest_bits(warps_per_block);
  block.barriers_passed = 0;
  block.cluster_phases_seen = 0;
  for (const unsigned number : EachLane(std::exchange(block.barriers_in_use, 0))) block.barriers[number] = {};
  // Launches differ too, so that a pointer kept from an earlier one is not taken for the thread's own.
  const bool is_packed = !packed_starts.empty();
  block.part = ((task.id + (task.nesting ? task.nesting->serial : 0)) * 97 +
                (is_packed ? block.number / blocks_per_cluster : block.number)) %
               layout::block_parts * layout::block_part_bytes;
  block.incoming.clear();
  for (Region& region : block.shared) {
    Address start = region.base % layout::block_part_bytes;
    if (is_packed && !region.starts_zeroed)
      start = packed_starts[&region - block.shared.data()] + (block.rank << layout::rank_shift);
    region.base = layout::shared_window + block.part + start;
    if (region.starts_zeroed) {
      std::fill_n(region.data, region.bytes, std::byte{0});
    } else {
      m_garbage.fill_with_garbage(region.data, region.bytes);
    }
  }
  for (Warp& warp : block.warps) {
    warp.live = warp.existing = lowest_bits(threads_per_block - warp.index * warp_size);
    warp.state = Warp::State::runnable;
    warp.steps_alone = warp.clock_reads = warp.copies_issued = warp.products_issued = 0;
    warp.cluster_arrived = warp.cluster_pending = warp.registers = 0;
    warp.polls.clear();
    warp.ready.assign(1,
                      {kernel.entry->ops.data(), &open_frame(*kernel.entry, nullptr, warp.live), warp.live});
    warp.stacks.base = layout::stack_start + block.part + warp.index * warp_size * layout::thread_part_bytes;
    point_at_stacks(warp, *warp.ready.front().frame);
    if (kernel.features.active_mask) warp.converged.fill(all_lanes);
  }
}

Frame& Grid::open_frame(const Routine& routine, Frame* caller, LaneMask lanes) {
  std::vector<Frame*>& idle = m_idle_frames[&routine];
  if (idle.empty()) {
    Frame& made = m_frames.emplace_back();
    made.routine = &routine;
    made.registers = Buffer(routine.frame_bytes);
    made.banks = {made.registers.data(), routine.constants.data()};
    idle.push_back(&made);
  }
  Frame& frame = *idle.back();
  idle.pop_back();
  if (in_parallel && !routine.unwritten.empty())
    std::fill_n(frame.registers.data(), routine.frame_bytes, std::byte{0xA5});
  frame.caller = caller;
  frame.lanes = lanes;
  frame.depth = caller != nullptr ? caller->depth + 1 : 0;
  frame.stack_offset = caller != nullptr ? caller->stack_offset + caller->routine->stack_bytes : 0;
  frame.stack_ends.clear();
  for (const unsigned lane : EachLane(caller != nullptr && !caller->stack_ends.empty() ? lanes : 0))
    frame.stack_offset = std::max<std::uint32_t>(frame.stack_offset, align_up(caller->stack_ends[lane], 16));
  return frame;
}

const CallPath* Grid::extend(const CallPath* outer, const Op& call) {
  const CallPath*& path = m_paths[{&call, outer}];
  if (path == nullptr) path = kernel.program->extend(outer, call);
  return path;
}

void Grid::leave_frame(Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) m_idle_frames[frame.routine].push_back(&frame);
}

}  // namespace heisen::cpu
