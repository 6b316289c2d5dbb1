#include "engine/programs/so_far.hpp"

#include <cstdlib>

#include "engine/flags/again.hpp"
#include "findings/evidence.hpp"
#include "findings/sources.hpp"
#include "protocol/check_link.hpp"

namespace heisen::programs {

Checked judge_so_far(const flags::Choices& choices) {
  const CheckOptions& options = choices.check;
  const char* folder = std::getenv(protocol::CheckFolder::variable);
  if (folder == nullptr) throw UsageError("--so-far is for a program that runs under check");
  if (options.backend == Backend::automatic) throw UsageError("--so-far needs that check's --backend");
  const findings::Criteria criteria{.suppressions = findings::Suppressions::load(options.suppression_files),
                                    .strict = options.strict};
  const bool on_gpu = options.backend == Backend::gpu;

  Result result;
  result.backend = on_gpu ? "gpu" : "cpu";
  result.seed = options.seed;
  result.command = options.command;
  RunResult& run = result.runs.emplace_back(RunResult{.seed = options.seed, .exit_status = 0});
  for (const protocol::BackendReport& process : protocol::take_finished_reports(folder)) {
    if (!on_gpu || process.ran_rewritten) run.launches += process.launches;
    run.steps += process.steps;
    Evidence evidence = protocol::evidence_of(process);
    findings::find_sources(evidence, process.start.program);
    findings::merge(result, evidence);
    if (process.work_pending && !process.ended_program)
      findings::add_gap(result, {Gap::Reason::ended_abruptly});
  }
  for (Finding& finding : result.findings) finding.again = flags::again(choices);
  findings::sift(result, criteria);
  findings::quote_sources(result);

  // A part of a run need not launch anything to be clean.
  result.verdict = findings::has_error_finding(result) ? Verdict::findings
                   : !result.errors.empty()            ? Verdict::error
                   : !result.gaps.empty()              ? Verdict::inconclusive
                                                       : Verdict::clean;
  const int status = exit_code(result.verdict);
  return {std::move(result), status};
}

}  // namespace heisen::programs
