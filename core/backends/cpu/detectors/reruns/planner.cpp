#include "backends/cpu/detectors/reruns/planner.hpp"

#include "findings/benign.hpp"

namespace heisen::detectors {
namespace {

constexpr unsigned most_reruns = 8;
/// Warp-instructions for all reruns of one kernel, and what a copy of memory counts as.
constexpr std::uint64_t rerun_allowance = 2 * RerunPlan::most_steps, steps_for_a_copy = 16'000;

struct MemoryAtStart : cpu::Attachment {
  static constexpr unsigned place = 1;
  explicit MemoryAtStart(const cpu::GlobalMemory& whole)
      : memory(whole.partial_copy(RerunPlan::most_bytes)) {}
  cpu::GlobalMemory memory;
};

}  // namespace

void RerunPlanner::grid_started(cpu::Grid& grid, const cpu::GlobalMemory& memory) {
  if (!m_enabled || grid.scrutiny != cpu::Scrutiny::full || !grid.kernel.features.sees_schedule ||
      findings::is_library_code({grid.kernel.info.name, {}}))
    return;
  std::uint64_t& spent = m_steps_spent[&grid.kernel];
  if (spent >= rerun_allowance) return;
  spent += steps_for_a_copy;
  grid.attachments.get<MemoryAtStart>(memory);
}

void RerunPlanner::grid_ended(const cpu::Grid& grid) {
  MemoryAtStart* start = grid.attachments.find<MemoryAtStart>();
  if (start == nullptr || grid.is_dropped || grid.steps > RerunPlan::most_steps) return;
  std::uint64_t& spent = m_steps_spent[&grid.kernel];
  RerunPlan plan{grid.task.submission, std::move(start->memory), grid.had_company || grid.task.nesting, 0,
                 m_settings.seed + spent};
  for (; plan.count < most_reruns && spent < rerun_allowance; ++plan.count)
    spent += steps_for_a_copy + grid.steps;
  m_plans.push_back(std::move(plan));
}

}  // namespace heisen::detectors
