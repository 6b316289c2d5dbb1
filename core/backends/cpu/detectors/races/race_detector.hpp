// Finds races by happens-before under the PTX memory model, whatever order the accesses happened to run in.
//
// The algorithm. Every access leaves a 64-bit Record with each word that it touches (History): the thread,
// the instruction and the warp's time. WordCheck holds a new access against the word's records, and asks a
// Viewpoint whether each one that conflicts is ordered before it. For another launch, the order of tasks
// answers (LaunchLog). Within a launch, a barrier of a whole block or warp only moves one number, and vector
// clocks exist just for the threads that fence, release or acquire (BlockOrder, Clock). A strong write leaves
// its thread's clock with the word for the reads that observe it, one clock for each scope (Releases).
// Copies, frees and the host are ranges (TaskRaces). RaceReporter words what is found. The tests hold all
// this against a detector that keeps every access and full clocks.
//
// Sources. The model is chapter 8 of the PTX ISA, "Memory Consistency Model": morally strong operations and
// mixed sizes (8.7), release and acquire patterns (8.8), observation order (8.9.2) and reductions (8.11.1).
// A thread and one time in place of a clock for each access is the epoch of FastTrack (Flanagan and Freund,
// PLDI 2009). A few records for each word is the shadow memory of ThreadSanitizer.
//
// It allows more than the model, where that is common and holds on hardware:
// - A barrier hands on its threads' fences: all fence, all meet, one sets the flag.
// - A strong read observes all earlier strong writes to its word, and not just the one that it reads.
// - A volatile access or an atomic follows the strong accesses that a flag's writer has fenced, though the
//   thread that saw the flag has not fenced. A thread that takes a lock must.
// - Atomics of different sizes do not race, and a retry loop on a word may stand in for a narrower atomic.
// - In a launch with clusters, a release or acquire at cluster scope orders as one at device scope, and an
//   mbarrier orders the whole cluster whatever scope it names.
// And less:
// - Volatile accesses are strong, yet those of data that nothing orders earn a warning, and a volatile load
//   and then a store of a word that another thread writes is an error.
// - A read whose result is unused observes no write, and fence.sc orders no more than fence.acq_rel.
// - Nothing orders a non-coherent load with a write of its own launch.
//
// Blind spots. It sees one execution: where a lock or a flag happened to order two accesses that another
// execution would leave unordered, only another schedule finds the race (reruns/reruns.hpp). A word keeps a
// bounded number of concurrent records (word_check.hpp). What counts as a flag comes from a loose analysis of
// the code (Op::reads_flag). Flags between the host and a launch order whole launches (task_races.hpp).
#pragma once

#include <boost/intrusive/list.hpp>

#include "backends/cpu/detectors/detector.hpp"
#include "backends/cpu/detectors/races/cluster_visits.hpp"
#include "backends/cpu/detectors/races/race_report.hpp"
#include "backends/cpu/detectors/races/task_races.hpp"
#include "backends/cpu/detectors/races/word_check.hpp"

namespace heisen::detectors {

class RaceDetector final : public Detector {
 public:
  /// With a listener, races go to that and not to the inquiry.
  explicit RaceDetector(Inquiry& inquiry, RaceListener* listener = nullptr)
      : Detector(inquiry), m_listener(listener != nullptr ? *listener : m_reporter) {}

  // The host and its tasks: host_hooks.cpp.
  void host_acknowledged(std::uint64_t oldest_unfinished_id) override;
  void host_access(const cpu::Span& span, bool writes, const findings::HostStack& stack,
                   std::uint64_t next_id) override;
  void callback_access(cpu::Task& task, const cpu::Span& span, bool writes,
                       const findings::HostStack& stack) override;
  bool is_in_use(const cpu::Span& span, bool host_writes) const override;
  void copying(cpu::Task& task, const cpu::Span& to, const cpu::Span& from) override;
  void filling(cpu::Task& task, const cpu::Span& span) override;
  void reading(cpu::Task& task, const cpu::Span& span, std::span<cpu::Mark> marks) override;
  void writing(cpu::Task& task, const cpu::Span& span, std::span<const cpu::Mark> marks) override;
  void acquiring(cpu::Task& task, cpu::Allocation& allocation) override;
  void releasing(cpu::Task& task, cpu::Allocation& allocation) override;

  // What orders threads: order_hooks.cpp.
  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& memory) override;
  void grid_ended(const cpu::Grid& grid) override;
  void block_started(cpu::Block& block) override;
  void fence(const cpu::Step& step) override;
  void warp_synchronized(cpu::Warp& warp, cpu::LaneMask lanes) override;
  void barrier_signalled(const cpu::Step& step, unsigned number) override;
  void barrier_completed(cpu::Block& block, unsigned number, std::span<const cpu::Arrival> arrivals,
                         bool whole_block) override;
  void grid_dependency(const cpu::Step& step) override;
  void child_made(const cpu::Step& step, cpu::Task& child, std::span<const cpu::Ticket> after) override;
  void phase_joined(const cpu::Step& step, const cpu::Phases& phases) override;
  void phase_completed(const cpu::Phases& phases) override;
  void phase_observed(const cpu::Step& step, const cpu::Phases& phases) override;

  // Bulk copies and products, and the end of all that twins do: async_hooks.cpp.
  void bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) override;
  void multiplying(const cpu::WarpgroupProduct& product) override;
  void phase_tracks_copies(const cpu::Step& step, const cpu::Phases& phases, std::uint32_t sequence) override;
  void bulk_completed(const cpu::BulkCopy& copy) override;
  void copies_awaited(const cpu::Step& step, std::uint32_t sequence) override;

  void block_ending(const cpu::Step& step) override {
    if (step.grid().blocks_per_cluster > 1 && launch_of(step.grid()) != nullptr) m_visits.check_exit(step);
  }

  // What threads touch.
  void access(const cpu::Access& access) override {
    LoggedLaunch* launch = launch_of(access.grid());
    if (launch != nullptr && !access.is_left_to_claims() && !defer(*launch, access)) check(*launch, access);
  }
  /// In texel_hooks.cpp.
  void texel_access(const cpu::TexelAccess& access) override;
  void copy_issued(const cpu::Step& step, const cpu::PendingCopy& copy) override;
  void heap_freeing(const cpu::Step& step, cpu::Allocation& allocation) override;
  void discarding(const cpu::Step& step, const cpu::Span& span) override;

 private:
  static constexpr std::size_t first_sweep = 256;

  struct Logged : cpu::Attachment {
    static constexpr unsigned place = 0;
    explicit Logged(LoggedLaunch& logged) : launch(&logged) {}
    LoggedLaunch* launch;
  };
  /// Null where races are not checked.
  static LoggedLaunch* launch_of(const cpu::Grid& grid) {
    const Logged* logged = grid.attachments.find<Logged>();
    return logged != nullptr ? logged->launch : nullptr;
  }

  void task_access(cpu::Task& task, const cpu::Span& span, bool writes);
  /// True if the access need not be checked now. Otherwise none before it is waiting any more.
  bool defer(LoggedLaunch& launch, const cpu::Access& access);
  void check(LoggedLaunch& launch, const cpu::Access& access);
  [[gnu::always_inline]] History& history_of(cpu::Region& region) {
    History* history = region.attachments.find<History>();
    return history != nullptr && history->generation() == m_log.generation() ? *history
                                                                             : start_history(region);
  }
  History& start_history(cpu::Region& region);
  /// Null when no copy, free or host access could race with the launch within the span.
  const RegionOrder* ranges_beside(const cpu::Span& span, bool writes, const LoggedLaunch& launch);
  Releases& releases_of(cpu::Region& region, LoggedLaunch& launch);
  std::optional<std::uint32_t> stamp(LoggedLaunch& launch, const cpu::Step& step, Time time);
  /// The same for the hooks in another file, where it cannot be inlined.
  std::optional<std::uint32_t> stamp_async(LoggedLaunch& launch, const cpu::Step& step, Time time);
  void check_lanes(Viewpoint& view, const cpu::Access& access, cpu::LaneMask lanes, Time time);
  void check_lanes(Viewpoint& view, const cpu::Access& access, cpu::LaneMask lanes) {
    check_lanes(view, access, lanes, view.order.time(access.warp.index));
  }
  /// For one lane's plain access to any run of bytes.
  void check_span(Viewpoint& view, const cpu::Step& step, const cpu::Span& span, Record record,
                  const WordCheck::StoresSame& stores_same);
  /// For the many spans of a bulk copy or a product. Those without a region are passed over.
  void check_bulk(Viewpoint& view, const cpu::Step& step, std::span<const cpu::Span> spans, Record record);
  void forget_unrecorded_launches();

  RaceReporter m_reporter{m_sightings};
  RaceListener& m_listener;
  ClusterVisits m_visits{m_sightings};
  LaunchLog m_log;
  TaskRaces m_tasks{m_listener, m_log};
  /// Those of global memory. Each leaves the list when its allocation is freed.
  boost::intrusive::list<History, boost::intrusive::constant_time_size<false>> m_histories;
  std::size_t m_next_sweep = first_sweep;
  std::vector<Record> m_scratch;
};

}  // namespace heisen::detectors
