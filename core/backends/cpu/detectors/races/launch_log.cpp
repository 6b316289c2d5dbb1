#include "backends/cpu/detectors/races/launch_log.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/wording.hpp"

namespace heisen::detectors {
namespace {

Act act_of(Record record, const cpu::Op& op) {
  if (op.code == cpu::Code::call) return Act::free;
  if (op.code == cpu::Code::atomic) return Act::atomic;
  if (op.is_asynchronous()) return record.writes() ? Act::async_write : Act::async_read;
  return record.writes() ? Act::write : Act::read;
}

}  // namespace

std::optional<std::uint32_t> LoggedLaunch::intern(const Stamp& stamp) {
  constexpr unsigned worth_caching = 4;
  if (m_recent.empty() && stamps.size() >= worth_caching && warp_count >= 64)
    m_recent.resize(1 << recent_bits);
  const auto [entry, is_new] = m_index.try_emplace({stamp.site, stamp.time}, stamps.size());
  if (entry->second >= Record::stamp_limit) {
    m_index.erase(entry);
    return std::nullopt;
  }
  if (is_new) stamps.push_back(stamp);
  if (!m_recent.empty()) m_recent[place_in_cache(stamp.site, stamp.time)] = entry->second;
  return entry->second;
}

void LoggedLaunch::close() {
  m_index = decltype(m_index)();
  m_recent = std::vector<std::uint32_t>();
}

cpu::LaneMask LoggedLaunch::lanes_of(Record record) const {
  const unsigned shift = stamps[record.stamp()].lane_shift;
  if (shift == 2) return cpu::lane_bit(record.lane());
  const unsigned bytes = record.bytes();
  const cpu::LaneMask following =
      shift == 0 ? bytes : ((bytes & 3) != 0 ? 1 : 0) | ((bytes & 12) != 0 ? 2 : 0);
  return std::rotl(following, static_cast<int>(record.lane()));
}

Spot LoggedLaunch::locate(Record record) const {
  const Stamp& stamp = stamps[record.stamp()];
  const ThreadPlace place =
      place_of(std::get<cpu::Launch>(task->submission.work), block_of(record),
               thread_of(record, cpu::first_lane(lanes_of(record))), stamp.barriers_passed);
  return locate_thread(stamp.site, *task, place, act_of(record, *stamp.site.op));
}

Spot LoggedLaunch::locate_last_barrier(Record record) const {
  const Stamp& stamp = stamps[record.stamp()];
  if (stamp.barriers_passed == 0) return {};
  return locate_thread(stamp.last_barrier, *task, locate(record).place.value_or(ThreadPlace{}),
                       Act::last_barrier);
}

LoggedLaunch* LaunchLog::add(const cpu::Grid& grid) {
  if (m_launches.empty() && m_next_warp > Record::warp_limit / 4) {
    m_next_warp = 1;
    ++m_generation;
  }
  const std::uint32_t stride = grid.warps_per_block * (1 + Twin::count_for(grid.kernel.features));
  if (grid.block_count >= (Record::warp_limit - m_next_warp) / stride) return nullptr;
  LoggedLaunch& launch = m_launches[m_next_warp];
  launch.task = grid.task.shared_from_this();
  launch.marker = m_next_warp;
  launch.first_warp = m_next_warp + 1;
  launch.warp_count = static_cast<WarpId>(grid.block_count * stride);
  launch.warps_per_block = grid.warps_per_block;
  launch.blocks_per_cluster = grid.blocks_per_cluster;
  launch.stride = stride;
  launch.overtakes_others = !grid.launch.overtakes.empty();
  m_next_warp = launch.first_warp + launch.warp_count;
  const LoggedLaunch* ahead = std::exchange(m_last_of_queue[grid.task.submission.queue], &launch);
  if (grid.launch.starts_early && ahead != nullptr && !ahead->has_successor &&
      ahead->task->acknowledged_at > grid.task.id)
    launch.overlapped =
        ahead->overlapped != 0 && !ahead->waits_before_trigger ? ahead->overlapped : ahead->marker;
  return &launch;
}

void LaunchLog::retire(std::uint64_t oldest_unfinished_id) {
  while (!m_launches.empty() && m_launches.begin()->second.task->acknowledged_at <= oldest_unfinished_id) {
    const LoggedLaunch* oldest = &m_launches.begin()->second;
    const auto last = m_last_of_queue.find(oldest->task->submission.queue);
    if (last->second == oldest) m_last_of_queue.erase(last);
    if (oldest->signalled_at != cpu::Task::never) std::erase(m_signalled, oldest);
    m_launches.erase(m_launches.begin());
    m_last_found = nullptr;
  }
}

void LaunchLog::forget_unrecorded() {
  m_last_found = nullptr;
  for (auto entry = m_launches.begin(); entry != m_launches.end();) {
    LoggedLaunch& launch = entry->second;
    const bool stays = std::exchange(launch.has_records, false) || launch.orders_others ||
                       !launch.task->ended || m_last_of_queue.at(launch.task->submission.queue) == &launch;
    entry = stays ? std::next(entry) : m_launches.erase(entry);
  }
}

void LaunchLog::interpose(const cpu::Task& task) {
  if (const auto last = m_last_of_queue.find(task.submission.queue); last != m_last_of_queue.end())
    last->second->has_successor = true;
}

bool LaunchLog::any(const std::function<bool(const LoggedLaunch&)>& test) const {
  return std::ranges::any_of(m_launches, [&](const auto& entry) { return test(entry.second); });
}

const LoggedLaunch* LaunchLog::first_from(WarpId marker) const {
  const auto found = m_launches.lower_bound(marker);
  return found != m_launches.end() ? &found->second : nullptr;
}

bool LaunchLog::has_launch_beside(const cpu::Task& task) const {
  return std::ranges::any_of(m_last_of_queue,
                             [&](const auto& last) { return !last.second->task->precedes(task); });
}

bool LaunchLog::signalled_before(const cpu::Task& task, std::uint64_t id) const {
  return std::any_of(m_signalled.rbegin(), m_signalled.rend(), [&](const LoggedLaunch* launch) {
    return launch->signalled_at <= id && (launch->task.get() == &task || task.precedes(*launch->task));
  });
}

bool LaunchLog::precedes(const cpu::Task& earlier, const cpu::Task& later) const {
  return earlier.precedes(later) || signalled_before(earlier, later.id);
}

bool LaunchLog::precedes_host(const cpu::Task& task) const {
  return task.acknowledged_at != cpu::Task::never || signalled_before(task, cpu::Task::never);
}

bool LaunchLog::precedes_host(const LoggedLaunch& launch, Record access) const {
  const cpu::Task& task = *launch.task;
  if (launch.released_to_host || !access.writes() || launch.op_of(access).covers_host)
    return precedes_host(task);
  return task.acknowledged_at != cpu::Task::never ||
         std::ranges::any_of(m_signalled, [&](const LoggedLaunch* other) {
           return other != &launch && task.precedes(*other->task);
         });
}

void LaunchLog::signal_host(LoggedLaunch& launch, std::uint64_t next_id) {
  if (launch.signalled_at == cpu::Task::never) m_signalled.push_back(&launch);
  launch.orders_others = true;
  launch.signalled_at = std::min(launch.signalled_at, next_id);
}

}  // namespace heisen::detectors
