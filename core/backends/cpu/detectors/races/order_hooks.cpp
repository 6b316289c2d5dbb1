// The race detector's hooks for all that orders the threads of a launch.
#include "backends/cpu/detectors/races/race_detector.hpp"

namespace heisen::detectors {
namespace {

/// What a child's threads know from their start: the past of the thread that launched it, and of those that
/// launched what it waits for.
struct Inheritance : cpu::Attachment {
  static constexpr unsigned place = 0;
  Clock clock;
};

/// Null where races are not checked.
BlockOrder* find_order(const cpu::Warp& warp) { return warp.block->attachments.find<BlockOrder>(); }

}  // namespace

void RaceDetector::grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) {
  if (grid.scrutiny != cpu::Scrutiny::full) return;
  if (m_log.size() >= m_next_sweep) forget_unrecorded_launches();
  if (LoggedLaunch* launch = m_log.add(grid)) {
    grid.attachments.get<Logged>(*launch);
  } else {
    m_sightings.add({Gap::Reason::too_many_warps});
  }
}

/// A program that never waits retires no launch, but most are soon left with no record. Sweeps are spaced so
/// that each launch pays for at most a page of history.
void RaceDetector::forget_unrecorded_launches() {
  std::size_t pages = 0;
  for (const History& history : m_histories) {
    if (history.generation() != m_log.generation()) continue;
    pages += history.touched_pages();
    history.for_each([&, horizon = m_log.horizon()](std::size_t, Record record) {
      if (record.warp() >= horizon) m_log.launch_of(record.warp()).has_records = true;
    });
  }
  m_log.forget_unrecorded();
  m_next_sweep = 2 * m_log.size() + pages + first_sweep;
}

void RaceDetector::grid_ended(const cpu::Grid& grid) {
  if (LoggedLaunch* launch = launch_of(grid)) launch->close();
}

void RaceDetector::block_started(cpu::Block& block) {
  const LoggedLaunch* launch = launch_of(*block.grid);
  if (launch == nullptr) return;
  const auto first_warp = static_cast<WarpId>(launch->first_warp + block.number * launch->stride);
  block.attachments.get<BlockOrder>().start(launch->marker, first_warp, launch->warps_per_block,
                                            launch->stride);
  if (const auto* inheritance = block.grid->task.attachments.find<Inheritance>())
    block.attachments.get<BlockOrder>().inherit(inheritance->clock);
  for (cpu::Region& region : block.shared) region.attachments.drop<RegionOrder>();
}

void RaceDetector::fence(const cpu::Step& step) {
  if (BlockOrder* order = find_order(step.warp)) order->fence(step);
  if (LoggedLaunch* launch = launch_of(step.grid())) launch->fenced_for_host |= step.op.covers_host;
}

void RaceDetector::warp_synchronized(cpu::Warp& warp, cpu::LaneMask lanes) {
  if (BlockOrder* order = find_order(warp)) order->synchronize_warp(warp, lanes);
}

void RaceDetector::barrier_signalled(const cpu::Step& step, unsigned number) {
  if (BlockOrder* order = find_order(step.warp)) order->signal_barrier(step.warp, step.lanes, number);
}

void RaceDetector::barrier_completed(cpu::Block& block, unsigned number,
                                     std::span<const cpu::Arrival> arrivals, bool whole_block) {
  if (BlockOrder* order = block.attachments.find<BlockOrder>())
    order->complete_barrier(number, arrivals, whole_block);
}

void RaceDetector::grid_dependency(const cpu::Step& step) {
  BlockOrder* order = find_order(step.warp);
  if (order == nullptr) return;
  if (step.op.code == cpu::Code::launch_dependents) return order->trigger_dependents(step.warp.index);
  order->await_grid(step.warp.index, step.lanes);
  launch_of(step.grid())->waits_before_trigger |= !order->has_any_triggered();
}

// A launch fences as __threadfence does.
void RaceDetector::child_made(const cpu::Step& step, cpu::Task& child, std::span<const cpu::Ticket> after) {
  BlockOrder* order = find_order(step.warp);
  if (order == nullptr) return;
  static constexpr cpu::Op launch_fence{.code = cpu::Code::fence, .order = cpu::Order::acquire_release};
  order->fence({step.warp, step.frame, launch_fence, step.lanes});
  launch_of(step.grid())->orders_others = true;
  Clock& clock = child.attachments.get<Inheritance>().clock = order->release(step.warp.index, step.lanes);
  for (const cpu::Ticket& earlier : after) {
    if (const auto* inheritance = earlier ? earlier->attachments.find<Inheritance>() : nullptr)
      clock.join(inheritance->clock);
  }
}

void RaceDetector::phase_joined(const cpu::Step& step, const cpu::Phases& phases) {
  if (BlockOrder* order = find_order(step.warp))
    order->join_phase(step, phases, BlockOrder::phase_of(phases));
}

void RaceDetector::phase_completed(const cpu::Phases& phases) {
  if (phases.block.attachments.find<BlockOrder>() == nullptr) return;
  BlockOrder::complete_phase(
      phases, [](cpu::Block& block) -> BlockOrder& { return *block.attachments.find<BlockOrder>(); });
}

void RaceDetector::phase_observed(const cpu::Step& step, const cpu::Phases& phases) {
  if (BlockOrder* order = find_order(step.warp)) order->observe_phase(step, BlockOrder::phase_of(phases));
}

}  // namespace heisen::detectors
