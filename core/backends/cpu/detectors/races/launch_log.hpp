#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "backends/cpu/detectors/races/record.hpp"
#include "backends/cpu/device/exec/state.hpp"
#include "findings/diagnosis.hpp"

namespace heisen::detectors {

/// A warp's asynchronous work is done by twins. Each twin's work completes in order, and its time is the
/// sequence number of a copy or a product. So what completes in no order with the rest needs a twin of its
/// own.
struct Twin {
  static constexpr unsigned plain_copies = 1, products = 2, bulk_sources = 3, bulk_targets = 4;
  /// One for each mbarrier that a block's copies name. Beyond so many they share, and a race may be missed.
  static constexpr unsigned first_mbarrier = 5, mbarriers = 16;

  static constexpr unsigned count_for(const cpu::Features& features) {
    return features.bulk_copies          ? bulk_targets + mbarriers
           : features.warpgroup_products ? products
           : features.async_copies       ? plain_copies
                                         : 0;
  }
};

/// What many records have in common. The blocks of a launch behave alike, so there are few.
struct Stamp {
  cpu::Site site{};
  Time time = 0;
  std::uint32_t barriers_passed = 0;
  std::uint8_t lane_shift = 2;  ///< Byte b of a word belongs to the record's lane plus (b >> lane_shift).
  cpu::Site last_barrier{};     ///< Means nothing until a barrier has been passed.
  bool after_trigger = false;   ///< Its warp has let the dependent launch begin.
};

/// A checked launch. Its warps have consecutive numbers, block by block.
struct LoggedLaunch {
  cpu::Ticket task{};
  /// Below the first warp. A clock that knows this number has acquired from the launch, and so follows
  /// all the tasks that the launch does.
  WarpId marker = 0;
  WarpId first_warp = 0, warp_count = 0;
  std::uint32_t warps_per_block = 0, blocks_per_cluster = 1;
  /// Numbers for each block. With asynchronous work each warp has twins, which do it; see Twin.
  std::uint32_t stride = 0;
  std::vector<Stamp> stamps{};
  /// The marker of the first launch of its queue that a dependent launch may start beside, or else 0.
  WarpId overlapped = 0;
  bool overtakes_others = false;      ///< See Launch::overtakes.
  bool waits_before_trigger = false;  ///< Some block does, so its own dependent overlaps no launch before it.
  bool has_successor = false;         ///< A copy or a fill has followed it in its queue.
  /// Something other than a record may come to need it: a clock, or the host's order.
  bool orders_others = false;
  bool has_records = false;  ///< Means something only during `LaunchLog::forget_unrecorded`.

  /// The id that the next task was to get when the host read a flag that this launch wrote.
  std::uint64_t signalled_at = cpu::Task::never;
  /// Some thread has run a fence at system scope; and since then, or by a release, one has written a flag.
  bool fenced_for_host = false, released_to_host = false;
  /// The launch has read a flag that the host could write after so many of its accesses.
  std::uint64_t host_accesses_seen = 0;
  /// Copies and fills that have written a flag that the launch polls.
  std::vector<cpu::Ticket> polled_tasks{};

  std::uint64_t spent_on_long_lists = 0;  ///< In records looked at; see word_check.hpp.

  bool has_warp(WarpId warp) const { return warp - first_warp < warp_count; }
  bool overlaps(const LoggedLaunch& earlier) const {
    if (overtakes_others &&
        std::ranges::count(std::get<cpu::Launch>(task->submission.work).overtakes, earlier.task->id) != 0)
      return true;
    return overlapped != 0 && earlier.marker >= overlapped &&
           earlier.task->submission.queue == task->submission.queue;
  }
  const cpu::Op& op_of(Record record) const { return *stamps[record.stamp()].site.op; }
  /// The stamp's index if it was used lately, or else `Record::stamp_limit`.
  std::uint32_t find_recent(cpu::Site site, Time time) const {
    const std::uint32_t index = m_recent.empty() ? Record::stamp_limit : m_recent[place_in_cache(site, time)];
    return index < stamps.size() && stamps[index].site == site && stamps[index].time == time
               ? index
               : Record::stamp_limit;
  }
  /// Empty when there are more than a record can number.
  std::optional<std::uint32_t> intern(const Stamp& stamp);
  /// Frees what only `intern` needs.
  void close();
  /// The lanes behind a record.
  cpu::LaneMask lanes_of(Record record) const;
  std::uint64_t block_of(Record record) const { return (record.warp() - first_warp) / stride; }
  /// The rank in its block of a lane of the record's warp.
  std::uint32_t thread_of(Record record, unsigned lane) const {
    return (record.warp() - first_warp) % stride % warps_per_block * cpu::warp_size + lane;
  }
  Spot locate(Record record) const;
  /// The last barrier of the whole block before the access; it has no file if there was none.
  Spot locate_last_barrier(Record record) const;

 private:
  struct KeyHash {
    std::size_t operator()(const std::pair<cpu::Site, Time>& key) const {
      return cpu::SiteHash()(key.first) + key.second * 0x9E3779B1ULL;
    }
  };
  static constexpr unsigned recent_bits = 10;
  static std::size_t place_in_cache(cpu::Site site, Time time) {
    return KeyHash()({site, time}) * 0x9E3779B97F4A7C15 >> (64 - recent_bits);
  }

  std::unordered_map<std::pair<cpu::Site, Time>, std::uint32_t, KeyHash> m_index;
  std::vector<std::uint32_t> m_recent;  ///< A direct-mapped cache in front of the index.
};

/// The launches whose accesses may still race with something.
class LaunchLog {
 public:
  /// Null when the warp numbers have run out.
  LoggedLaunch* add(const cpu::Grid& grid);
  /// Drops the launches that precede all work to come.
  void retire(std::uint64_t oldest_unfinished_id);
  /// Drops the launches that have ended and are not marked `has_records`, and clears the marks.
  void forget_unrecorded();
  /// A task other than a launch touches memory.
  void interpose(const cpu::Task& task);

  /// Records of warps below this belong to no launch here.
  WarpId horizon() const { return m_launches.empty() ? m_next_warp : m_launches.begin()->first; }
  /// Histories of another generation hold warp numbers that have since been given out again.
  std::uint32_t generation() const { return m_generation; }
  LoggedLaunch& launch_of(WarpId warp) {
    if (m_last_found == nullptr || !m_last_found->has_warp(warp))
      m_last_found = &std::prev(m_launches.upper_bound(warp))->second;
    return *m_last_found;
  }
  /// The first launch whose marker is not below that, or else null.
  const LoggedLaunch* first_from(WarpId marker) const;
  std::size_t size() const { return m_launches.size(); }
  bool any(const std::function<bool(const LoggedLaunch&)>& test) const;

  /// Whether some launch that has started is not ordered before the task.
  bool has_launch_beside(const cpu::Task& task) const;
  /// Task::precedes, or the same by way of a flag that the host has read.
  bool precedes(const cpu::Task& earlier, const cpu::Task& later) const;
  bool precedes_host(const cpu::Task& task) const;
  /// A launch's own flag vouches for its plain writes only if it was released.
  bool precedes_host(const LoggedLaunch& launch, Record access) const;
  /// The host has read a flag that the launch wrote.
  void signal_host(LoggedLaunch& launch, std::uint64_t next_id);

 private:
  /// Whether the host had learnt by a flag that the task was over before it enqueued task `id`.
  bool signalled_before(const cpu::Task& task, std::uint64_t id) const;

  std::map<WarpId, LoggedLaunch> m_launches;  ///< By marker.
  LoggedLaunch* m_last_found = nullptr;
  std::map<std::uint64_t, LoggedLaunch*> m_last_of_queue;
  std::deque<const LoggedLaunch*> m_signalled;
  WarpId m_next_warp = 1;
  std::uint32_t m_generation = 0;
};

}  // namespace heisen::detectors
