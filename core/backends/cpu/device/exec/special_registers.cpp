#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/waiting.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

std::uint64_t uniform_value(Environment& environment, const Step& step) {
  const Grid& grid = step.grid();
  const unsigned component = step.op.target;
  const Block& block = *step.warp.block;
  const Address window = layout::shared_window + block.part;
  switch (step.op.kind<Special>()) {
    case Special::block_size: return grid.launch.block[component];
    case Special::block: return block.index[component];
    case Special::grid_size: return grid.launch.grid[component];
    case Special::cluster: return block.index[component] / grid.launch.cluster[component];
    case Special::cluster_count: return grid.launch.grid[component] / grid.launch.cluster[component];
    case Special::cluster_size: return grid.launch.cluster[component];
    case Special::cluster_blocks: return grid.blocks_per_cluster;
    case Special::place_in_cluster: return block.index[component] % grid.launch.cluster[component];
    case Special::rank_in_cluster: return block.rank;
    case Special::names_cluster: return grid.launch.names_cluster;
    case Special::warp: return step.warp.index;
    case Special::multiprocessor: return block.multiprocessor;
    case Special::clock: return read_clock(environment, step) >> (component != 0 ? 32 : 0);
    case Special::shared_window: return window;
    case Special::own_shared_start:
      return grid.packed_starts.empty() ? layout::shared_window : window + (block.rank << layout::rank_shift);
    case Special::own_shared_bytes:
      return grid.packed_starts.empty() ? layout::window_bytes : Address{1} << layout::rank_shift;
    case Special::shared_variable: return block.shared[grid.shared_index[component]].base - window;
    case Special::grid_id: return grid.task.id + (grid.task.nesting ? grid.task.nesting->serial << 32 : 0);
    case Special::dynamic_shared_bytes: return grid.launch.dynamic_shared_bytes;
    case Special::total_shared_bytes:
      return grid.launch.dynamic_shared_bytes + grid.kernel.info.static_shared_bytes;
    default: return grid.workspace >> (component != 0 ? 32 : 0);
  }
}

}  // namespace

HEISEN_VECTORIZED void read_special(Environment& environment, const Step& step) {
  const Op& op = step.op;
  std::uint32_t* row = step.frame.words(op.rows[0]);
  const auto fill = [&](auto value_of) __attribute__((always_inline)) {
    for_lanes(step.lanes, [=](unsigned lane) { row[lane] = value_of(lane); });
  };
  switch (op.kind<Special>()) {
    case Special::thread:
      return fill([index = step.warp.thread_index[op.target].data()](unsigned lane) { return index[lane]; });
    case Special::lane: return fill([](unsigned lane) { return lane; });
    case Special::lanes_equal: return fill([](unsigned lane) { return lane_bit(lane); });
    case Special::lanes_below: return fill([](unsigned lane) { return lane_bit(lane) - 1; });
    case Special::lanes_up_to: return fill([](unsigned lane) { return 2 * lane_bit(lane) - 1; });
    case Special::lanes_above: return fill([](unsigned lane) { return ~(2 * lane_bit(lane) - 1); });
    case Special::lanes_from: return fill([](unsigned lane) { return ~(lane_bit(lane) - 1); });
    default: break;
  }
  const std::uint64_t value = uniform_value(environment, step);
  if (op.bits[0] <= 32) return fill([=](unsigned) { return static_cast<std::uint32_t>(value); });
  for_lanes(step.lanes,
            [=, wide_row = step.frame.wides(op.rows[0])](unsigned lane) { wide_row[lane] = value; });
}

}  // namespace heisen::cpu
