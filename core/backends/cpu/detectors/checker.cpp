#include "backends/cpu/detectors/checker.hpp"

#include "backends/cpu/detectors/all_detectors.hpp"
#include "backends/cpu/detectors/parallel/parallel_pass.hpp"
#include "backends/cpu/detectors/remedies/remedies.hpp"
#include "backends/cpu/detectors/remedies/stream_order.hpp"
#include "backends/cpu/detectors/reruns/reruns.hpp"
#include "backends/cpu/detectors/weak_memory/weak_memory.hpp"

namespace heisen::detectors {

struct Checker::Parts {
  explicit Parts(common::Journal& journal) : inquiry(journal) {}

  Inquiry inquiry;
  WeakMemory weak_memory;
  AllDetectors<RerunPlanner, RemedySeeker, OrderSeeker> detectors{inquiry};
};

Checker::Checker(common::Journal& journal) : m_parts(std::make_unique<Parts>(journal)) {
  m_parts->detectors.get<RerunPlanner>().between_runs = [this] { run_reruns(); };
}

Checker::~Checker() = default;

cpu::Observer& Checker::observer() { return m_parts->detectors; }

cpu::MemoryModel& Checker::memory_model() { return m_parts->weak_memory; }

void Checker::configure(const protocol::BackendSettings& settings) { m_parts->inquiry.settings = settings; }

void Checker::allow_reruns() { m_parts->detectors.get<RerunPlanner>().enable(); }

void Checker::run_reruns() {
  for (const RerunPlan& plan : m_parts->detectors.get<RerunPlanner>().take_plans()) {
    const std::uint64_t steps = carry_out(plan, m_parts->inquiry);
    const cpu::Extent& grid = std::get<cpu::Launch>(plan.launch.work).grid;
    const StartingMemory start(plan.memory);
    m_parts->detectors.get<RemedySeeker>().seek({.submission = plan.launch,
                                                 .memory = start,
                                                 .had_company = plan.had_company,
                                                 .steps = steps,
                                                 .blocks = std::uint64_t{grid[0]} * grid[1] * grid[2]});
  }
}

cpu::Shortcut Checker::parallel_pass() { return ParallelPass(m_parts->inquiry.settings); }

void Checker::forget_remedies() { m_parts->detectors.get<RemedySeeker>().restart(); }

void Checker::forget_sightings() { m_parts->inquiry.sightings.clear(); }

}  // namespace heisen::detectors
