#include "findings/gap.hpp"

#include <fmt/format.h>

#include "findings/wording.hpp"

namespace heisen::findings {
namespace {

/// {0} is the subject, and {1} the place.
std::string_view pattern_of(Gap::Reason reason) {
  using enum Gap::Reason;
  switch (reason) {
    case unsupported: return "the CPU back end does not support {0}{1}";
    case unsupported_in_kernel: return "the CPU back end does not support {0}{1}; try --backend gpu";
    case needs_unknown_result:
      return "{0} was not checked to its end: it depends on a launch that could not be executed{1}";
    case unknown_result_on_host:
      return "the results of a launch that could not be executed reached the host, so what they could have "
             "caused after that is not reported";
    case host_awaits_unknown:
      return "the program was ended: it seemed to wait for a result of a launch that could not be executed";
    case budget_spent: return "the step budget of {0} warp-instructions ran out{1}";
    case too_many_warps:
      return "races were not checked in some launches: over 100 million warps ran with no wait for them all";
    case too_many_synchronizations:
      return "races were not checked to the end of a launch: its warps synchronised millions of times";
    case replay_stalled: return "{0} was not replayed: work was waiting for the host or for a later launch";
    case replay_too_large:
      return "{0} was not replayed: that needs two copies of all memory, and more than 4 GiB is allocated";
    case replay_in_graph: return "{0} was not replayed: its launch was captured in a graph";
    case after_fault: return "the device stopped at a fault, so the work after it did not run";

    case work_never_finished: return "the program ended with work on the device that did not finish";
    case no_kernel_covered: return "no kernel was covered: each ran as it is, with no checks inside it";

    case ended_abruptly: return "a process ended abruptly, with work that it had enqueued still unchecked";
    case outlived_program: return "a process that uses CUDA was still running when the program ended";
    case interrupted: return "the program was interrupted{1}";
    case timed_out: return "the program had not ended after {0} s (--timeout){1}";
    case output_closed: return "the program was ended by SIGPIPE: the reader of its output had gone";
    case left_running:
      return "{0} was still running after the program had ended, and might yet have used CUDA. It was "
             "killed; "
             "have the program wait for it";
    case output_lost: return "the program's output was lost: {0}";
    case runs_interrupted: return "the check was interrupted before its last run";
    case stop_suppressed: return "the program did not reach its end: what stopped it is suppressed";
    case no_kernel_ran: return "no kernel ran";
    case all_filtered_out: return "no launch was checked: the filters left out all {0}";
    case no_named_kernel_ran: return "no kernel that --kernel names ran";

    case scenarios_interrupted: return "the run was interrupted";
    case trials_interrupted: return "it was interrupted before its last trial";
    case variant_timed_out:
      return "plugin {1}: it timed out: the variant did not end within {0} s (--timeout)";
    case trial_timed_out:
      return "plugin {1}: it timed out: a set-up or a trial did not end within {0} s (--timeout)";
    case provoked_timed_out: return "its provoked trials did not end within {0} s (--timeout)";
    case no_kernel_in_trials: return "no kernel ran in its trials";
    case no_trial_ran: return "no trial ran";
    case bug_suppressed: return "what it showed is suppressed";
    case bug_never_showed: return "its bug never showed in {0}";

    case shard_missing: return "{0} is missing";
    case shards_missing: return "shards {0} are missing";
    case shard_interrupted: return "{1} is truncated: {0} was interrupted";
  }
  return "{0}{1}";
}

}  // namespace

std::string word(const Gap& gap) {
  return fmt::format(fmt::runtime(pattern_of(gap.reason)), gap.subject, gap.where);
}

}  // namespace heisen::findings
