#include "backends/cpu/detectors/reruns/reruns.hpp"

#include <algorithm>

#include "backends/cpu/detectors/reruns/replay.hpp"
#include "findings/advice/races.hpp"

namespace heisen::detectors {

std::uint64_t carry_out(const RerunPlan& plan, Inquiry& inquiry) {
  cpu::Random seeds(plan.seed);
  bool found_error = false;
  std::uint64_t steps = 0;
  for (unsigned round = 0; round < plan.count && !found_error; ++round) {
    cpu::GlobalMemory memory = plan.memory.partial_copy(RerunPlan::most_bytes);
    Replayed rerun =
        replay({plan.launch, memory, plan.had_company, round, seeds.next(), RerunPlan::most_steps});
    steps = rerun.steps;
    for (Diagnosis& finding : rerun.findings) {
      if (inquiry.sightings.knows(finding)) continue;
      found_error |= finding.severity == Severity::error;
      const auto sighted = std::ranges::find_if(
          rerun.sightings, [&](const Sighting& one) { return one.finding.locations == finding.locations; });
      finding.advice.emplace_back(RaceAdvice::seen_in_rerun);
      inquiry.sightings.add(sighted != rerun.sightings.end() ? sighted->key : Sightings::Key{},
                            std::move(finding));
    }
  }
  return steps;
}

}  // namespace heisen::detectors
