#include "backends/cpu/detectors/races/viewpoint.hpp"

#include <algorithm>

namespace heisen::detectors {

bool Viewpoint::has_acquired(const LoggedLaunch& owner, Record record, unsigned lane) {
  lane_mattered |= order.has_acquired(m_index);
  const Time time = owner.stamps[record.stamp()].time;
  for (const unsigned other : cpu::EachLane(owner.lanes_of(record))) {
    const bool is_own = record.warp() == m_warp && other == lane;
    if (!is_own && order.acquired_time(m_index, lane, record.warp(), other) <= time) return false;
  }
  return true;
}

bool Viewpoint::follows_other_launch(Record record, unsigned lane) {
  const LoggedLaunch& owner = m_log.launch_of(record.warp());
  // A child mostly reads what its parent's threads wrote, and no task that it follows shows that.
  if (launch.task->nesting && !owner.task->precedes(*launch.task) && has_acquired(owner, record, lane))
    return true;
  bool is_too_early =
      launch.overlaps(owner) && (record.writes() || owner.stamps[record.stamp()].after_trigger);
  if (is_too_early && order.has_awaited_grid(m_index, cpu::all_lanes)) {
    is_too_early = false;
  } else if (is_too_early) {
    lane_mattered = true;
    is_too_early = !order.knows_grid_awaited(m_index, lane);
  }
  return (!is_too_early && follows(*owner.task, lane)) || has_acquired(owner, record, lane);
}

bool Viewpoint::meet_in_cluster(Record one, Record other) const {
  const auto reaches = [&](Record record) {
    return launch.has_warp(record.warp()) && launch.op_of(record).scope != cpu::Scope::block;
  };
  return launch.blocks_per_cluster > 1 && reaches(one) && reaches(other) &&
         launch.block_of(one) / launch.blocks_per_cluster ==
             launch.block_of(other) / launch.blocks_per_cluster;
}

bool Viewpoint::was_signalled(Record record, unsigned lane) {
  lane_mattered = true;
  const LoggedLaunch& owner = owner_of(record);
  const Time time = owner.stamps[record.stamp()].time;
  for (const unsigned other : cpu::EachLane(owner.lanes_of(record))) {
    if (order.signalled_time(m_index, lane, record.warp(), other) <= time) return false;
  }
  return true;
}

bool Viewpoint::follows(const cpu::Task& task, unsigned lane) {
  if (m_log.precedes(task, *launch.task)) return true;
  for (const cpu::Ticket& polled : launch.polled_tasks) {
    if (polled.get() == &task || task.precedes(*polled)) return true;
  }
  if (!order.has_acquired(m_index)) return false;
  lane_mattered = true;
  // A nest may have thousands of launches, of which a thread knows few.
  for (WarpId from = 0;;) {
    const LoggedLaunch* other = m_log.first_from(order.first_acquired(m_index, lane, from));
    if (other == nullptr) return false;
    if (order.acquired_time(m_index, lane, other->marker, 0) != 0 && task.precedes(*other->task)) return true;
    from = other->first_warp + other->warp_count;
  }
}

}  // namespace heisen::detectors
