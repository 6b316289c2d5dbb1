// Weak memory's record of what happens before what.
#include "backends/cpu/detectors/weak_memory/overtaking.hpp"
#include "backends/cpu/detectors/weak_memory/weak_memory.hpp"

namespace heisen::detectors {

void WeakMemory::restart(std::uint64_t seed) {
  m_random = cpu::Random(seed);
  publish_all();
  m_blocks.clear();
  m_next_warp = 1;
}

bool WeakMemory::takes(const cpu::Grid& grid) const {
  const cpu::Features& features = grid.kernel.features;
  return grid.task.submission.scrutiny == cpu::Scrutiny::full &&
         (features.sees_schedule || (features.strong_sorts & cpu::Features::narrow_scope) != 0);
}

void WeakMemory::publish_all() {
  if (!m_log.empty()) m_log.clear();
  if (!m_releases.empty()) m_releases.clear();
  m_device_fences = m_host = {};
}

void WeakMemory::grid_ended(const cpu::Grid& grid) {
  publish_all();
  for (const cpu::Block& block : grid.blocks) m_blocks.erase(&block);
  if (m_blocks.empty()) m_next_warp = 1;
}

void WeakMemory::block_started(cpu::Block& block) {
  const std::uint32_t warps = block.grid->warps_per_block;
  BlockState& state = m_blocks[&block];
  state.order.start(0, m_next_warp, warps, warps);
  state.block_fences = state.cluster_fences = {};
  state.exposed_warps = 0;
  state.unfenced.assign(warps, {});
  m_next_warp += warps;
  for (const cpu::Region& region : block.shared) m_releases.erase(&region);
}

void WeakMemory::note_overtaking(const cpu::Access& access, unsigned lane) {
  const StrongWrite& write = state_of(*access.warp.block).unfenced[access.warp.index];
  if (access.op.order == cpu::Order::weak || write.site.op == nullptr ||
      write.address == access.region.base + access.offsets[lane])
    return;
  auto& overtaking = access.grid().task.attachments.get<Overtaking>();
  overtaking.write = write.site;
  overtaking.read = access.site();
}

// The host may wait for one thread's flag, and then raise another's.
void WeakMemory::pass_through_host(const cpu::Access& access, BlockOrder& order) {
  const std::uint32_t warp = access.warp.index;
  for (const unsigned lane : cpu::EachLane(access.op.code != cpu::Code::store ? access.lanes : 0)) {
    WriteLog::Line* line = m_log.find(access.region, access.offsets[lane], no_warp);
    if (line == nullptr) continue;
    if (m_log.catch_up(*line, {&access.region, access.offsets[lane], access.op.access_bytes()}))
      line->from_host = m_host;
    if (cpu::acquires(access.op.order)) {
      order.acquire(warp, lane, line->from_host);
    } else {
      order.observe(warp, lane, {.device = line->from_host}, true);
    }
  }
  if (access.writing != 0) m_host.join(order.release(warp, access.writing));
}

void WeakMemory::access(const cpu::Access& access) {
  if (access.op.order == cpu::Order::weak || access.moments == nullptr) return;
  BlockOrder& order = order_in(*access.warp.block);
  Releases& releases = m_releases.try_emplace(&access.region, true).first->second;
  const bool reads = access.op.code != cpu::Code::store && !access.op.is_reduction;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    if (reads) releases.read(order, access, lane);
    if (cpu::has_lane(access.writing, lane)) releases.write(order, access, lane);
  }
  if (access.writing != 0) {
    state_of(*access.warp.block).unfenced[access.warp.index] = {
        access.site(), access.region.base + access.offsets[cpu::first_lane(access.writing)]};
  }
  const cpu::Allocation* allocation = cpu::as_allocation(access.region);
  if (allocation != nullptr && allocation->host_visible()) pass_through_host(access, order);
}

void WeakMemory::fence(const cpu::Step& step) {
  const cpu::Block& block = *step.warp.block;
  BlockState& state = state_of(block);
  state.order.fence(step);
  if (!step.op.sequential) return;
  state.unfenced[step.warp.index] = {};
  // Indexed by Scope.
  const std::array latest{&state.block_fences, &state_of(*block.cluster->blocks.front()).cluster_fences,
                          &m_device_fences};
  const std::span covered(latest.data(), static_cast<std::size_t>(step.op.scope) + 1);
  Clock known = state.order.release(step.warp.index, step.lanes);
  for (const Clock* clock : covered) known.join(*clock);
  for (Clock* clock : covered) *clock = known;
  for (const unsigned lane : cpu::EachLane(step.lanes)) state.order.acquire(step.warp.index, lane, known);
  // It releases what it has just learnt, too.
  state.order.fence(step);
}

void WeakMemory::warp_synchronized(cpu::Warp& warp, cpu::LaneMask lanes) {
  order_in(*warp.block).synchronize_warp(warp, lanes);
}

void WeakMemory::barrier_signalled(const cpu::Step& step, unsigned number) {
  order_in(*step.warp.block).signal_barrier(step.warp, step.lanes, number);
}

void WeakMemory::barrier_completed(cpu::Block& block, unsigned number, std::span<const cpu::Arrival> arrivals,
                                   bool whole_block) {
  order_in(block).complete_barrier(number, arrivals, whole_block);
}

void WeakMemory::phase_joined(const cpu::Step& step, const cpu::Phases& phases) {
  order_in(*step.warp.block).join_phase(step, phases, order_in(phases.block).mbarriers[phases.address]);
}

void WeakMemory::phase_completed(const cpu::Phases& phases) {
  BlockOrder::complete_phase(phases,
                             [this](const cpu::Block& block) -> BlockOrder& { return order_in(block); });
}

void WeakMemory::phase_observed(const cpu::Step& step, const cpu::Phases& phases) {
  order_in(*step.warp.block).observe_phase(step, order_in(phases.block).mbarriers[phases.address]);
}

// A launch fences as __threadfence does.
void WeakMemory::child_made(const cpu::Step& /*step*/, cpu::Task& /*child*/,
                            std::span<const cpu::Ticket> /*after*/) {
  publish_all();
}

void WeakMemory::copy_landing(const cpu::Span& to, const cpu::Span& /*from*/) {
  if (!m_log.empty()) m_log.publish(to, owner_of(*to.region));
}

}  // namespace heisen::detectors
