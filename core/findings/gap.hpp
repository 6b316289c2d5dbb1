#pragma once

#include <cstdint>
#include <string>

namespace heisen {

/// Something that was not checked. With one, a verdict is never clean.
struct Gap {
  enum class Reason : std::uint8_t {
    unsupported,            ///< A call or a library, which `subject` names.
    unsupported_in_kernel,  ///< An instruction, which `subject` names.
    needs_unknown_result,   ///< `subject` is the kernel.
    unknown_result_on_host,
    host_awaits_unknown,
    budget_spent,  ///< `subject` is the budget.
    too_many_warps,
    too_many_synchronizations,
    replay_stalled,    ///< `subject` is the kernel.
    replay_too_large,  ///< Likewise.
    replay_in_graph,   ///< Likewise.
    after_fault,

    work_never_finished,
    no_kernel_covered,

    ended_abruptly,
    outlived_program,
    left_running,  ///< `subject` is the process.
    interrupted,
    timed_out,  ///< `subject` is the limit in seconds.
    output_closed,
    output_lost,  ///< `subject` is the cause.
    runs_interrupted,
    stop_suppressed,
    no_kernel_ran,
    no_named_kernel_ran,
    all_filtered_out,  ///< `subject` counts the launches.

    scenarios_interrupted,
    trials_interrupted,
    variant_timed_out,   ///< `subject` is the limit in seconds; `where` is the plugin.
    trial_timed_out,     ///< Likewise.
    provoked_timed_out,  ///< `subject` is the limit in seconds.
    no_kernel_in_trials,
    no_trial_ran,
    bug_suppressed,
    bug_never_showed,  ///< `subject` counts the trials.

    shard_missing,      ///< `subject` is the shard.
    shards_missing,     ///< `subject` is their range.
    shard_interrupted,  ///< `subject` is the shard; `where` is its file.
  };

  Reason reason = Reason::unsupported;
  std::string subject{};
  std::string where{};  ///< " in reduce at main.cu:12", or nothing.

  bool operator==(const Gap&) const = default;
};

}  // namespace heisen
