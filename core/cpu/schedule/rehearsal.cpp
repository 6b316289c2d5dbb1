#include "cpu/schedule/rehearsal.hpp"

#include <fmt/format.h>

#include "cpu/schedule/dispatcher.hpp"
#include "findings/source_names.hpp"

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
    for (const SourceLine& line : fault.step.site().lines()) {
      if (findings::is_library_file(*line.file)) continue;
      *problem += fmt::format(" at {}:{}", line.file->substr(line.file->rfind('/') + 1), line.line);
      break;
    }
    throw Halted{Halt::illegal_address};
  }
  void unsupported(const Step& /*step*/, const std::string& what) override { problem = "reaching " + what; }

  std::optional<std::string> problem;
};

}  // namespace

std::optional<std::string> rehearse(const Launch& launch, GlobalMemory& memory,
                                    const control::BackendSettings& settings, std::string& output) {
  Rehearsal observer;
  Environment environment{&observer, memory};
  Task task;
  task.request.work = launch;
  Dispatcher dispatcher(environment, settings.policy, settings.seed, [](Task& ended) { ended.ended = true; });
  dispatcher.add(task);
  try {
    for (std::uint64_t steps = 0; !task.ended && !observer.problem;) {
      const std::optional<std::uint32_t> executed = dispatcher.take_turn();
      steps += executed.value_or(0);
      if (!executed) observer.problem = "a deadlock";
      if (settings.step_budget != 0 && steps > settings.step_budget)
        observer.problem = "running past the step budget";
    }
  } catch (const Halted&) {
    // The observer has the cause.
  }
  output += environment.output;
  return observer.problem;
}

}  // namespace heisen::cpu
