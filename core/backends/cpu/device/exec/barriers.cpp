// A block's sixteen barriers. As on hardware, a barrier counts warps: one has arrived when all its lanes
// that have not exited have, by whichever instructions.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/cpu/device/exec/convergence.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

void deliver_reduction(std::span<const Arrival> arrivals) {
  const auto reduces = [](const Arrival& arrival) { return arrival.strand.op->results != 0; };
  if (std::ranges::none_of(arrivals, reduces)) return;
  int threads = 0, agreeing = 0;
  for (const auto& [warp, strand] : arrivals) {
    if (strand.op->results == 0) continue;
    threads += std::popcount(strand.lanes);
    agreeing += std::popcount(strand.lanes & strand.frame->predicate(strand.op->source(2)));
  }
  for (const auto& [warp, strand] : arrivals) {
    const Op& op = *strand.op;
    if (op.results == 0) continue;
    const auto kind = op.kind<BarrierKind>();
    const int result = kind == BarrierKind::count ? agreeing
                       : kind == BarrierKind::all ? agreeing == threads
                                                  : agreeing != 0;
    for (const unsigned lane : EachLane(strand.lanes))
      strand.frame->set(op.rows[0], op.bits[0], lane, result);
  }
}

unsigned warps_needed(const Barrier& barrier) { return (barrier.thread_count + warp_size - 1) / warp_size; }

bool count_reached(const Barrier& barrier) {
  return barrier.thread_count != 0 &&
         static_cast<unsigned>(std::popcount(barrier.whole_warps)) >= warps_needed(barrier);
}

void complete(Environment& environment, Block& block, unsigned number) {
  Barrier& barrier = block.barriers[number];
  const auto stays = [&](const Arrival& arrival) {
    return !has_lane(barrier.whole_warps, arrival.warp->index);
  };
  const auto first = barrier.thread_count == 0
                         ? barrier.waiting.begin()
                         : std::stable_partition(barrier.waiting.begin(), barrier.waiting.end(), stays);
  const std::span<const Arrival> leaving(first, barrier.waiting.end());
  std::uint32_t waited = 0;
  for (const Arrival& arrival : leaving) waited |= lane_bit(arrival.warp->index);
  // A warp that has exited stands in for its arrival, unless the barrier could do without it or it did
  // arrive.
  const bool count_left_some_out = count_reached(barrier) && std::popcount(waited) != std::ssize(block.warps);
  const bool whole_block =
      (block.live_warps & ~waited) == 0 && waited == barrier.whole_warps && !count_left_some_out;

  environment.announce(*block.grid,
                       [&](Observer& each) { each.barrier_completed(block, number, leaving, whole_block); });
  deliver_reduction(leaving);
  if (whole_block && !leaving.empty()) {
    ++block.barriers_passed;
    block.last_barrier = leaving.front().strand.site();
  }
  for (const Arrival& arrival : leaving) environment.release(arrival);
  if (tracks_convergence(block.warps.front())) {
    for (const unsigned warp : EachLane(waited)) rejoin_lanes(block.warps[warp], barrier.arrived[warp]);
  }
  barrier.latest = {};
  barrier.waiting.erase(first, barrier.waiting.end());
  for (const unsigned warp : EachLane(std::exchange(barrier.whole_warps, 0))) barrier.arrived[warp] = 0;
}

void settle(Environment& environment, Warp& warp, unsigned number) {
  Block& block = *warp.block;
  Barrier& barrier = block.barriers[number];
  const LaneMask arrived = barrier.arrived[warp.index];
  if (arrived != 0 && (warp.live & ~arrived) == 0) barrier.whole_warps |= lane_bit(warp.index);
  if (barrier.whole_warps == 0) return;
  const bool rest_exited =
      (block.live_warps & ~barrier.whole_warps) == 0 && warps_needed(barrier) <= block.warps.size();
  if (count_reached(barrier) || rest_exited) complete(environment, block, number);
}

/// Holds an arrival against the rules of the PTX manual. A barrier of the whole block cannot break them
/// alone.
void check_arrival(Environment& environment, const Step& step, const Barrier& barrier) {
  const auto complain = [&](std::string detail, Site earlier = {}) {
    environment.observer->fault({.cause = Fault::Cause::barrier_misused,
                                 .step = step,
                                 .detail = std::move(detail),
                                 .earlier = earlier});
  };
  const Op& op = step.op;
  const unsigned leader = first_lane(step.lanes);
  const std::uint32_t *numbers = step.frame.words(op.source(0)), *counts = step.frame.words(op.source(1));
  const std::uint32_t count = counts[leader];
  for (const unsigned lane : EachLane(step.lanes)) {
    if (numbers[lane] != numbers[leader] || counts[lane] != count)
      return complain("to which the lanes of one warp give different numbers or thread counts");
  }
  if (count % warp_size != 0 || (count == 0 && op.kind<BarrierKind>() == BarrierKind::arrive))
    return complain(fmt::format("whose thread count is {}", count));
  if (barrier.latest.op == nullptr) return;
  const auto threads = [&](std::uint32_t given) {
    return given != 0 ? given : step.grid().warps_per_block * warp_size;
  };
  if (threads(count) != threads(barrier.thread_count)) {
    complain(fmt::format("that is given a count of {} threads while it waits for {}", threads(count),
                         threads(barrier.thread_count)),
             barrier.latest);
  } else if ((barrier.arrived[step.warp.index] & step.lanes) != 0) {
    complain("at which a warp arrives again before it has completed", barrier.latest);
  } else if (op.results != barrier.latest.op->results) {
    complain("at which only some threads take part in a reduction", barrier.latest);
  }
}

}  // namespace

void arrive_at_barrier(Environment& environment, const Step& step) {
  const Op& op = step.op;
  const unsigned leader = first_lane(step.lanes);
  const std::uint32_t number = step.frame.words(op.source(0))[leader];
  if (number >= Block::barrier_count) {
    environment.halt({.cause = Fault::Cause::bad_operand,
                      .step = step,
                      .detail = "there is no barrier " + std::to_string(number) + "; a block has 16"},
                     Halt::illegal_instruction);
  }
  Block& block = *step.warp.block;
  Barrier& barrier = block.barriers[number];
  block.barriers_in_use |= lane_bit(number);
  if (!op.aligned || barrier.thread_count != 0 || !is_constant(op.source(0)))
    check_arrival(environment, step, barrier);
  barrier.latest = step.site();
  barrier.thread_count = step.frame.words(op.source(1))[leader];
  barrier.arrived[step.warp.index] |= step.lanes;
  if (op.kind<BarrierKind>() == BarrierKind::arrive) {
    environment.announce(step.grid(), [&](Observer& each) { each.barrier_signalled(step, number); });
    step.warp.make_ready({&op + 1, &step.frame, step.lanes});
  } else {
    // Filled in place: copying one that has just been made stalls on its stores.
    Arrival& arrival = barrier.waiting.emplace_back();
    arrival.warp = &step.warp;
    arrival.strand.op = &op;
    arrival.strand.frame = &step.frame;
    arrival.strand.lanes = step.lanes;
  }
  settle(environment, step.warp, number);
}

void settle_barriers(Environment& environment, Warp& warp) {
  for (const unsigned number : EachLane(warp.block->barriers_in_use)) settle(environment, warp, number);
}

}  // namespace heisen::cpu
