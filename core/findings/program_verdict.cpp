#include "findings/program_verdict.hpp"

#include <algorithm>

#include "findings/sources.hpp"

namespace heisen::findings {
namespace {

bool has_failing_status(const RunResult& run) { return run.exit_status.value_or(0) != 0; }

/// Why a result that has nothing against it is still not clean.
std::optional<Gap::Reason> doubt_about(const Result& result, const Criteria& criteria) {
  using enum Gap::Reason;
  if (std::ranges::any_of(result.runs, [](const RunResult& run) { return !run.exit_status; }))
    return stop_suppressed;
  if (std::ranges::none_of(result.runs, [](const RunResult& run) { return run.launches > 0; }))
    return criteria.some_kernels ? no_named_kernel_ran : no_kernel_ran;
  return std::nullopt;
}

Verdict verdict_of_runs(const Result& result, const Criteria& criteria) {
  if (has_error_finding(result)) return Verdict::findings;
  if (!result.errors.empty()) return Verdict::error;
  if (!criteria.unfit && std::ranges::any_of(result.runs, has_failing_status)) return Verdict::findings;
  return result.gaps.empty() ? Verdict::clean : Verdict::inconclusive;
}

}  // namespace

int conclude(Result& result, const Criteria& criteria) {
  if (!criteria.checks) result.notes.emplace_back("checks were off: only faults and failures could be seen");
  if (criteria.some_kernels) result.notes.emplace_back("only the kernels that --kernel names were checked");
  sift(result, criteria);
  trim_sources(result);

  bool test_speaks = result.gaps.empty() && result.errors.empty() && !has_error_finding(result);
  result.verdict = verdict_of_runs(result, criteria);
  if (const auto doubt = result.verdict == Verdict::clean ? doubt_about(result, criteria) : std::nullopt) {
    add_gap(result, {*doubt});
    result.verdict = Verdict::inconclusive;
    test_speaks = doubt != Gap::Reason::stop_suppressed;
  }
  if (result.verdict == Verdict::clean && result.backend == "gpu") {
    result.notes.emplace_back(
        "a clean check on a GPU is evidence, not proof: it covers a sample of the blocks, and the schedules "
        "that ran. "
        "--mirror all checks every block, and --runs N tries more schedules");
  }
  if (!test_speaks) return exit_code(result.verdict);
  const auto failed = std::ranges::find_if(result.runs, has_failing_status);
  return failed == result.runs.end() ? 0 : failed->exit_status.value_or(1);
}

}  // namespace heisen::findings
