// The barrier of a cluster. Each thread arrives and then waits, in turns. A phase is over when all threads
// that have not exited have arrived.
#include <algorithm>

#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

Phases phases_of(const Cluster& cluster) { return {*cluster.blocks.front(), Phases::cluster_barrier}; }

void pass_cluster_barrier(Environment& environment, const Arrival& arrival) {
  const auto& [warp, strand] = arrival;
  Block& block = *warp->block;
  warp->cluster_arrived &= ~strand.lanes;
  block.cluster_phases_seen = block.cluster->phases;
  const Step step{*warp, *strand.frame, *strand.op, strand.lanes};
  environment.announce(*block.grid,
                       [&](Observer& each) { each.phase_observed(step, phases_of(*block.cluster)); });
  environment.release(arrival);
}

}  // namespace

void settle_cluster_barrier(Environment& environment, Cluster& cluster) {
  for (const Block* block : cluster.blocks) {
    for (const Warp& warp : block->warps) {
      if ((warp.live & ~warp.cluster_pending) != 0) return;
    }
  }
  environment.announce(*cluster.blocks.front()->grid,
                       [&](Observer& each) { each.phase_completed(phases_of(cluster)); });
  ++cluster.phases;
  ++environment.changes;
  cluster.has_arrivals = false;
  const auto waits_here = [](const Arrival& arrival) {
    return arrival.strand.op->code == Code::cluster_barrier;
  };
  for (Block* block : cluster.blocks) {
    for (Warp& warp : block->warps) warp.cluster_pending = 0;
    for (const Arrival& arrival : block->held) {
      if (waits_here(arrival)) pass_cluster_barrier(environment, arrival);
    }
    std::erase_if(block->held, waits_here);
  }
}

void use_cluster_barrier(Environment& environment, const Step& step) {
  Warp& warp = step.warp;
  Cluster& cluster = *warp.block->cluster;
  const bool arrives = step.op.kind<BarrierKind>() == BarrierKind::arrive;
  if (const LaneMask wrong = step.lanes & (arrives ? warp.cluster_arrived : ~warp.cluster_arrived)) {
    environment.observer->fault(
        {.cause = Fault::Cause::cluster_barrier_misused,
         .step = step.with_lanes(wrong),
         .detail = arrives ? "arrives again before it has waited" : "waits before it has arrived"});
  }
  const auto arrival = [&](LaneMask lanes) { return Arrival{&warp, {&step.op, &step.frame, lanes}}; };
  if (!arrives) {
    if (const LaneMask early = step.lanes & warp.cluster_pending) warp.block->held.push_back(arrival(early));
    if (const LaneMask late = step.lanes & ~warp.cluster_pending)
      pass_cluster_barrier(environment, arrival(late));
    return;
  }
  warp.cluster_arrived |= step.lanes;
  warp.cluster_pending |= step.lanes;
  cluster.has_arrivals = true;
  environment.announce(step.grid(), [&](Observer& each) { each.phase_joined(step, phases_of(cluster)); });
  environment.release(arrival(step.lanes));
  settle_cluster_barrier(environment, cluster);
}

}  // namespace heisen::cpu
