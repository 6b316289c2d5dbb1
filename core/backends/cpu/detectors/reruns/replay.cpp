#include "backends/cpu/detectors/reruns/replay.hpp"

#include "backends/cpu/detectors/all_detectors.hpp"
#include "backends/cpu/detectors/weak_memory/weak_memory.hpp"
#include "backends/cpu/device/schedule/rehearsal.hpp"

namespace heisen::detectors {
namespace {

/// Ends a replay before the detectors hear of what may come of running apart from the rest of the program.
class ReplayLimits final : public Detector {
 public:
  using Detector::Detector;

  void fault(const cpu::Fault& fault) override {
    const bool not_copied = fault.cause == cpu::Fault::Cause::unowned_address ||
                            fault.cause == cpu::Fault::Cause::not_from_malloc;
    if (not_copied) throw cpu::Halted{cpu::Halt::illegal_address};
  }
  void deadlock(const cpu::Deadlock& /*deadlock*/) override {
    if (may_wait_for_others) throw cpu::Halted{cpu::Halt::deadlock};
  }
  void access(const cpu::Access& access) override {
    const cpu::Allocation* allocation = cpu::as_allocation(access.region);
    may_wait_for_others |= access.op.is_strong_read() && allocation != nullptr && allocation->host_visible();
    if (watcher != nullptr) watcher->access(access);
  }
  void grid_started(cpu::Grid& /*grid*/, const cpu::GlobalMemory& /*memory*/) override { ++grids_started; }
  void grid_ended(const cpu::Grid& /*grid*/) override { ++grids_ended; }

  void block_started(cpu::Block& block) override {
    if (watcher != nullptr) watcher->block_started(block);
  }
  void fence(const cpu::Step& step) override {
    if (watcher != nullptr) watcher->fence(step);
  }
  void bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) override {
    if (watcher != nullptr) watcher->bulk_issued(step, copy);
  }
  void grid_dependency(const cpu::Step& step) override {
    if (watcher != nullptr) watcher->grid_dependency(step);
  }

  cpu::Observer* watcher = nullptr;
  bool may_wait_for_others = false;
  std::uint64_t grids_started = 0, grids_ended = 0;
};

}  // namespace

Replayed replay(const ReplayRequest& request) {
  Replayed result;
  bool stops = false;
  common::Journal journal;
  Inquiry inquiry(journal);
  inquiry.sightings.listen([&](const Sightings::Key& key, const Contenders&, const Diagnosis& finding) {
    result.sightings.push_back({key, finding});
    stops = stops || (request.stops_at && request.stops_at(finding));
  });
  AllDetectors<ReplayLimits> detectors(inquiry);
  auto& limits = detectors.get<ReplayLimits>();
  limits.watcher = request.watcher;
  limits.may_wait_for_others = request.had_company;

  cpu::Environment environment{&detectors, request.memory};
  WeakMemory weak_memory;
  if (request.weak_memory) {
    weak_memory.restart(request.seed);
    environment.memory_model = &weak_memory;
  }
  const cpu::SchedulerMaker schedule =
      request.round < 2 ? cpu::by_rank(request.round == 1) : cpu::by_policy(protocol::Policy::random);
  result.steps = cpu::run_alone(request.launch, environment, schedule, request.seed, request.most_steps,
                                [&] { return stops; });
  protocol::BackendReport report = protocol::read_records(journal.take());
  result.findings = std::move(report.findings);
  result.is_complete =
      limits.grids_ended != 0 && limits.grids_ended == limits.grids_started && report.gaps.empty();
  return result;
}

}  // namespace heisen::detectors
