#include "findings/scenario_verdict.hpp"

#include <algorithm>
#include <set>

#include "findings/sources.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

bool shows_its_bug(const VariantResult& variant, bool causes_named) {
  if (std::any_of(variant.findings.begin(), variant.findings.end(),
                  [&](const Finding& finding) { return finding.kind == variant.bug; })) {
    return true;
  }
  // A refused launch explains a wrong result by itself.
  if (causes_named || has_error_finding(variant, Kind::launch_error)) return false;
  // A GPU faults with no cause when a block that has exited is touched.
  if (variant.bug == Kind::use_after_free && has_error_finding(variant, Kind::crash)) return true;
  return has_error_finding(variant, Kind::wrong_result) || has_error_finding(variant, Kind::replay_unsafe);
}

bool is_complete(const VariantResult& variant) {
  return variant.gaps.empty() && !variant.cut_short && variant.trials > 0;
}

/// Nothing else ends a variant before its first trial without a gap, an error or a finding.
bool was_skipped(const VariantResult& variant) {
  return variant.cut_short && variant.trials == 0 && !variant.cannot_show_because.empty() &&
         variant.gaps.empty() && variant.errors.empty() && variant.findings.empty();
}

Outcome outcome_of(const VariantResult& variant, bool causes_named, bool shows_in_sweep) {
  if (!variant.errors.empty()) return Outcome::error;
  if (was_skipped(variant)) return Outcome::skipped;
  if (variant.role == Role::fixed) {
    if (variant.failures > 0 || has_error_finding(variant)) return Outcome::failed;
    return is_complete(variant) ? Outcome::held : Outcome::inconclusive;
  }
  if (shows_its_bug(variant, causes_named)) return Outcome::reproduced;
  if (has_error_finding(variant)) return Outcome::other_bug;
  if (!is_complete(variant) || variant.suppressed > 0) return Outcome::inconclusive;
  if (shows_in_sweep) return Outcome::dormant;
  return variant.cannot_show_because.empty() ? Outcome::inconclusive : Outcome::cannot_show;
}

Gap why_inconclusive(const VariantResult& variant) {
  if (variant.suppressed > 0) return {Gap::Reason::bug_suppressed};
  if (variant.trials == 0 || variant.role == Role::fixed) return {Gap::Reason::no_trial_ran};
  return {Gap::Reason::bug_never_showed, os::counted(variant.trials, "trial", "trials")};
}

Verdict verdict_of(const Result& result) {
  std::set<Outcome> outcomes;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) outcomes.insert(variant.outcome);
  }
  outcomes.erase(Outcome::skipped);
  if (!result.errors.empty() || outcomes.contains(Outcome::error)) return Verdict::error;
  if (outcomes.contains(Outcome::failed) || outcomes.contains(Outcome::other_bug)) return Verdict::findings;
  const bool open = !result.gaps.empty() || outcomes.empty() || outcomes.contains(Outcome::inconclusive);
  return open ? Verdict::inconclusive : Verdict::clean;
}

}  // namespace

void append(VariantResult& total, const VariantResult& next) {
  if (total.cut_short) return;
  merge(total, next);
  total.trials += next.trials;
  total.failures += next.failures;
  total.cut_short = next.cut_short;
  if (next.provoked) {
    const Rate earlier = total.provoked.value_or(Rate{});
    total.provoked = Rate{earlier.trials + next.provoked->trials, earlier.failures + next.provoked->failures};
  }
  if (!total.first_mismatch) total.first_mismatch = next.first_mismatch;
  if (!next.cannot_show_because.empty()) total.cannot_show_because = next.cannot_show_because;
  total.path = std::max(total.path, next.path);
  total.streams = std::max(total.streams, next.streams);
  total.seconds += next.seconds;
}

void judge(Result& result, const Criteria& criteria) {
  for (Evidence* evidence : all_evidence(result)) sift(*evidence, criteria);
  trim_sources(result);
  const bool causes_named = criteria.causes_named;
  std::set<std::pair<std::string, std::string>> shown;  // Scenario and variant, at any setting.
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      if (shows_its_bug(variant, causes_named)) shown.emplace(scenario.name, variant.name);
    }
  }
  for (ScenarioResult& scenario : result.scenarios) {
    for (VariantResult& variant : scenario.variants) {
      if (variant.role == Role::fixed && !was_skipped(variant)) variant.cannot_show_because.clear();
      variant.outcome = outcome_of(variant, causes_named, shown.contains({scenario.name, variant.name}));
      if (variant.outcome == Outcome::inconclusive && variant.gaps.empty())
        add_gap(variant, why_inconclusive(variant));
    }
  }
  result.verdict = verdict_of(result);
}

}  // namespace heisen::findings
