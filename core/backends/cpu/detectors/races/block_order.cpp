#include "backends/cpu/detectors/races/block_order.hpp"

#include <algorithm>

namespace heisen::detectors {

using cpu::EachLane;
using cpu::LaneMask;

namespace {

/// The lane of a launch's marker that stands for its wait for the launch ahead.
constexpr unsigned grid_wait_lane = 1;

}  // namespace

void BlockOrder::start(WarpId marker, WarpId first_warp, std::uint32_t warps, std::uint32_t stride) {
  m_marker = marker;
  m_first_warp = first_warp;
  m_stride = stride;
  m_warps.clear();
  m_warps.resize(warps);
  m_common = {};
  m_settled_clock = {};
  if (!m_signals.empty()) m_signals.clear();
  if (!mbarriers.empty()) mbarriers.clear();
  if (!released.empty()) released.clear();
  visits.clear();
  signalled_mbarriers.clear();
}

BlockOrder::Thread& BlockOrder::thread(std::uint32_t warp, unsigned lane) {
  auto& threads = m_warps[warp].threads;
  if (!threads) threads = std::make_unique<cpu::PerLane<Thread>>();
  return (*threads)[lane];
}

Time BlockOrder::acquired_time(std::uint32_t warp, unsigned lane, WarpId other, unsigned other_lane) const {
  const auto& threads = m_warps[warp].threads;
  return std::max(m_common.acquired.time_of(other, other_lane),
                  threads ? (*threads)[lane].acquired.time_of(other, other_lane) : 0);
}

WarpId BlockOrder::first_acquired(std::uint32_t warp, unsigned lane, WarpId from) const {
  const auto& threads = m_warps[warp].threads;
  return std::min(m_common.acquired.first_known(from),
                  threads ? (*threads)[lane].acquired.first_known(from) : no_warp);
}

Time BlockOrder::signalled_time(std::uint32_t warp, unsigned lane, WarpId other, unsigned other_lane) const {
  const auto& threads = m_warps[warp].threads;
  return std::max(m_common.signalled.time_of(other, other_lane),
                  threads ? (*threads)[lane].signalled.time_of(other, other_lane) : 0);
}

Clock BlockOrder::common_knowledge(std::uint32_t warp) {
  if (m_settled_clock.empty()) {
    m_settled_clock = Clock(m_marker, 1, 1);
    for (std::uint32_t index = 0; index < m_warps.size(); ++index) {
      m_settled_clock.join(Clock(m_first_warp + index, cpu::all_lanes, m_warps[index].settled));
    }
    m_settled_clock.join(m_common.acquired);
  }
  Clock known = m_settled_clock;
  const WarpState& state = m_warps[warp];
  if (state.synchronized > state.settled)
    known.join(Clock(m_first_warp + warp, cpu::all_lanes, state.synchronized));
  if (state.awaited_grid != 0) known.join(Clock(m_marker, cpu::lane_bit(grid_wait_lane), 1));
  return known;
}

Clock BlockOrder::release(std::uint32_t warp, LaneMask lanes) {
  WarpState& state = m_warps[warp];
  Clock known = common_knowledge(warp);
  known.join(Clock(m_first_warp + warp, lanes, ++state.time));
  for (const unsigned lane : EachLane(state.threads ? lanes : 0)) known.join((*state.threads)[lane].acquired);
  return known;
}

void BlockOrder::acquire(std::uint32_t warp, unsigned lane, const Clock& clock) {
  if (clock.empty()) return;
  Clock& acquired = thread(warp, lane).acquired;
  if (!acquired.is(m_last_join.before) || !clock.is(m_last_join.added)) {
    m_last_join = {acquired, clock, acquired};
    m_last_join.after.join(clock);
  }
  acquired = m_last_join.after;
}

Clock BlockOrder::everything() {
  Shared all = m_common;
  for (std::uint32_t warp = 0; warp < m_warps.size(); ++warp) pool(warp, cpu::all_lanes, all);
  all.acquired.join(all.observed.block);
  all.acquired.join(all.observed.device);
  return all.acquired;
}

bool BlockOrder::knows_grid_awaited(std::uint32_t warp, unsigned lane) const {
  return has_awaited_grid(warp, cpu::lane_bit(lane)) ||
         acquired_time(warp, lane, m_marker, grid_wait_lane) != 0;
}

void BlockOrder::trigger_dependents(std::uint32_t warp) {
  m_warps[warp].has_triggered = true;
  ++m_warps[warp].time;
}

bool BlockOrder::has_any_triggered() const { return std::ranges::any_of(m_warps, &WarpState::has_triggered); }

void BlockOrder::observe(std::uint32_t warp, unsigned lane, const ScopedClocks& clocks, bool is_flag) {
  if (clocks.block.empty() && clocks.device.empty()) return;
  Thread& own = thread(warp, lane);
  own.observed.join(clocks);
  if (!is_flag) return;
  own.signalled.join(clocks.device);
  own.signalled.join(clocks.block);
}

ScopedClocks BlockOrder::fenced(std::uint32_t warp, unsigned lane) const {
  ScopedClocks clocks = m_common.fenced;
  if (!m_warps[warp].threads) return clocks;
  const auto whole = [&](const Snapshot& snapshot) {
    Clock clock(m_first_warp + warp, cpu::lane_bit(lane), snapshot.own);
    clock.join(snapshot.others);
    return clock;
  };
  const Thread& own = (*m_warps[warp].threads)[lane];
  const Clock device = whole(own.device_fence);
  clocks.join({own.block_fence.own > own.device_fence.own ? whole(own.block_fence) : device, device});
  clocks.block.join(own.block_fence.others);
  return clocks;
}

void BlockOrder::fence(const cpu::Step& step) {
  const std::uint32_t warp = step.warp.index;
  const bool device_wide = step.is_wide();
  const Clock common = common_knowledge(warp);
  const Time now = ++m_warps[warp].time;
  for (const unsigned lane : EachLane(step.lanes)) {
    Thread& own = thread(warp, lane);
    if (cpu::acquires(step.op.order)) {
      for (const ScopedClocks* observed : {&own.observed, &m_common.observed}) {
        own.acquired.join(observed->block);
        if (device_wide) own.acquired.join(observed->device);
      }
    }
    if (!cpu::releases(step.op.order)) continue;
    own.block_fence = {common, now};
    own.block_fence.others.join(own.acquired);
    if (device_wide) own.device_fence = own.block_fence;
  }
}

void BlockOrder::pool(std::uint32_t warp, LaneMask lanes, Shared& shared) const {
  if (!m_warps[warp].threads) return;
  const cpu::PerLane<Thread>& threads = *m_warps[warp].threads;
  for (const unsigned lane : EachLane(lanes)) {
    shared.acquired.join(threads[lane].acquired);
    shared.signalled.join(threads[lane].signalled);
    shared.observed.join(threads[lane].observed);
  }
  // Lanes that fenced together make one entry.
  const auto pool_fences = [&](Snapshot Thread::*fence, Clock& pooled) {
    for (LaneMask rest = lanes; rest != 0;) {
      const Time time = (threads[cpu::first_lane(rest)].*fence).own;
      LaneMask together = 0;
      for (const unsigned lane : EachLane(rest)) {
        if ((threads[lane].*fence).own != time) continue;
        together |= cpu::lane_bit(lane);
        pooled.join((threads[lane].*fence).others);
      }
      pooled.join(Clock(m_first_warp + warp, together, time));
      rest &= ~together;
    }
  };
  pool_fences(&Thread::block_fence, shared.fenced.block);
  pool_fences(&Thread::device_fence, shared.fenced.device);
}

void BlockOrder::share(std::uint32_t warp, LaneMask lanes, const Shared& shared) {
  // What is shared includes all that these lanes brought.
  for (const unsigned lane : EachLane(lanes)) {
    thread(warp, lane) = {
        shared.acquired, shared.signalled, shared.observed, {shared.fenced.block}, {shared.fenced.device}};
  }
}

void BlockOrder::synchronize_warp(const cpu::Warp& warp, LaneMask lanes) {
  WarpState& state = m_warps[warp.index];
  ++state.time;
  if ((state.awaited_grid & lanes) != 0) state.awaited_grid |= lanes;
  const bool whole = lanes == warp.existing;
  if (whole) state.synchronized = state.time;
  if (whole && !state.threads) return;
  Shared shared;
  pool(warp.index, whole ? cpu::all_lanes : lanes, shared);
  if (!whole) shared.acquired.join(Clock(m_first_warp + warp.index, lanes, state.time));
  share(warp.index, lanes, shared);
}

void BlockOrder::signal_barrier(const cpu::Warp& warp, LaneMask lanes, unsigned number) {
  Shared& shared = m_signals[number];
  // A lane's exit stands in for its arrival, unless it did arrive.
  lanes |= ~(warp.live | warp.block->barriers[number].arrived[warp.index]);
  shared.acquired.join(release(warp.index, lanes));
  pool(warp.index, lanes, shared);
}

void BlockOrder::complete_barrier(unsigned number, std::span<const cpu::Arrival> arrivals, bool whole_block) {
  if (!whole_block) {
    for (const auto& [warp, strand] : arrivals) signal_barrier(*warp, strand.lanes, number);
    for (const auto& [warp, strand] : arrivals) share(warp->index, strand.lanes, m_signals[number]);
  } else {
    const bool has_awaited = std::ranges::any_of(m_warps, &WarpState::awaited_grid);
    for (std::uint32_t warp = 0; warp < m_warps.size(); ++warp) {
      WarpState& state = m_warps[warp];
      if (has_awaited) state.awaited_grid = cpu::all_lanes;
      pool(warp, cpu::all_lanes, m_common);
      state.threads.reset();
      state.settled = state.synchronized = ++state.time;
    }
    m_settled_clock = {};
  }
  if (!m_signals.empty()) m_signals.erase(number);
}

void BlockOrder::join_phase(const cpu::Step& step, const cpu::Phases& phases, Phase& phase) {
  if (cpu::releases(step.op.order)) return phase.gathering.join(release(step.warp.index, step.lanes));
  const bool needs_wide_fence =
      step.is_wide() && (phases.address == cpu::Phases::cluster_barrier || &phases.block != step.warp.block);
  for (const unsigned lane : EachLane(step.lanes)) {
    const ScopedClocks clocks = fenced(step.warp.index, lane);
    phase.gathering.join(needs_wide_fence ? clocks.device : clocks.block);
  }
}

void BlockOrder::observe_phase(const cpu::Step& step, const Phase& phase) {
  for (const unsigned lane : EachLane(step.lanes)) {
    if (cpu::acquires(step.op.order)) {
      acquire(step.warp.index, lane, phase.completed);
    } else {
      observe(step.warp.index, lane, {.block = phase.completed}, true);
    }
  }
}

Clock BlockOrder::exits(const cpu::Block& block) {
  Clock known;
  for (const cpu::Warp& warp : block.warps) {
    if (const LaneMask exited = warp.existing & ~warp.live & ~warp.cluster_pending)
      known.join(release(warp.index, exited));
  }
  return known;
}

}  // namespace heisen::detectors
