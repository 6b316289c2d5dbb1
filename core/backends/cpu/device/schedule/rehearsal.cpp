#include "backends/cpu/device/schedule/rehearsal.hpp"

#include "backends/cpu/device/code/users_lines.hpp"
#include "backends/cpu/device/schedule/dispatcher.hpp"

namespace heisen::cpu {
namespace {

/// Ends the pass at its first fault.
class Rehearsal final : public Observer {
 public:
  void fault(const Fault& fault) override {
    if (fault.cause == Fault::Cause::caller_not_in_mask) return;
    problem = fault.cause == Fault::Cause::out_of_bounds ? "an out-of-bounds access"
              : fault.bytes != 0                         ? "an illegal access"
                                                         : "a device fault";
    if (const std::string line = name_users_line(fault.step.site()); !line.empty()) *problem += " at " + line;
    throw Halted{Halt::illegal_address};
  }
  void unsupported(const Step& /*step*/, const std::string& what) override { problem = "reaching " + what; }
  void deadlock(const Deadlock& /*deadlock*/) override { problem = "a deadlock"; }
  void wait_was_abandoned(const AbandonedWait& /*wait*/, const Allocation& /*memory*/,
                          const Block& /*writer*/) override {
    problem = "a deadlock";
  }
  void budget_spent(std::uint64_t /*steps*/, std::span<const std::unique_ptr<Grid>> /*running*/) override {
    problem = "running past the step budget";
  }

  std::optional<std::string> problem;
};

}  // namespace

std::uint64_t run_alone(const Submission& launch, Environment& environment,
                        const SchedulerMaker& make_scheduler, std::uint64_t seed, std::uint64_t step_budget,
                        const std::function<bool()>& has_seen_enough) {
  const auto task = std::make_shared<Task>();
  task->id = 1;
  task->submission = launch;
  Dispatcher dispatcher(environment, make_scheduler, seed, [](Task& ended) { ended.ended = true; });
  dispatcher.add(*task);
  std::uint64_t steps = 0;
  try {
    while (!task->ended && !(has_seen_enough && has_seen_enough())) {
      const std::optional<std::uint64_t> executed = dispatcher.take_turn();
      if (!executed) {
        if (dispatcher.let_time_pass()) continue;
        dispatcher.report_deadlock();
        break;
      }
      steps += *executed;
      if (step_budget == 0 || steps <= step_budget) continue;
      dispatcher.report_budget_spent(step_budget);
      break;
    }
  } catch (const Halted&) {
    // The observer has the cause.
  }
  return steps;
}

std::optional<std::string> rehearse(const Launch& launch, GlobalMemory& memory,
                                    const protocol::BackendSettings& settings, std::string& output) {
  Rehearsal observer;
  Environment environment{&observer, memory};
  run_alone({launch}, environment, by_policy(settings.policy), settings.seed, settings.step_budget);
  output += environment.output;
  return observer.problem;
}

}  // namespace heisen::cpu
