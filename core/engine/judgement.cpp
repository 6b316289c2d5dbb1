#include "engine/judgement.hpp"

#include <algorithm>
#include <set>

#include "report/evidence.hpp"

namespace heisen::engine {
namespace {

using report::has_error_finding;

bool shows_its_bug(const VariantResult& variant, bool causes_named) {
  if (std::any_of(variant.findings.begin(), variant.findings.end(),
                  [&](const Finding& finding) { return finding.kind == variant.bug; })) {
    return true;
  }
  // A refused launch explains a wrong result by itself.
  if (causes_named || has_error_finding(variant, Kind::launch_error)) return false;
  return has_error_finding(variant, Kind::wrong_result) || has_error_finding(variant, Kind::replay_unsafe);
}

}  // namespace

void append(VariantResult& total, const VariantResult& next) {
  if (total.cut_short) return;
  report::merge(total, next);
  total.trials += next.trials;
  total.failures += next.failures;
  total.cut_short = next.cut_short;
  if (next.provoked) {
    const Rate earlier = total.provoked.value_or(Rate{});
    total.provoked = Rate{earlier.trials + next.provoked->trials, earlier.failures + next.provoked->failures};
  }
  if (!total.first_mismatch) total.first_mismatch = next.first_mismatch;
  total.path = std::max(total.path, next.path);
  total.streams = std::max(total.streams, next.streams);
  total.seconds += next.seconds;
}

Outcome outcome_of(const VariantResult& variant, bool causes_named) {
  if (!variant.errors.empty()) return Outcome::error;
  const bool complete = variant.gaps.empty() && !variant.cut_short && variant.trials > 0;
  if (variant.role == Role::fixed) {
    if (variant.failures > 0 || has_error_finding(variant)) return Outcome::failed;
    return complete ? Outcome::held : Outcome::inconclusive;
  }
  if (shows_its_bug(variant, causes_named)) return Outcome::reproduced;
  if (has_error_finding(variant)) return Outcome::other_bug;
  return complete && !variant.cannot_show_because.empty() ? Outcome::cannot_show : Outcome::inconclusive;
}

Verdict verdict_of(const Result& result) {
  std::set<Outcome> outcomes;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) outcomes.insert(variant.outcome);
  }
  if (!result.errors.empty() || outcomes.contains(Outcome::error)) return Verdict::error;
  if (outcomes.contains(Outcome::failed) || outcomes.contains(Outcome::other_bug)) return Verdict::findings;
  const bool open = !result.gaps.empty() || outcomes.empty() || outcomes.contains(Outcome::inconclusive);
  return open ? Verdict::inconclusive : Verdict::clean;
}

}  // namespace heisen::engine
