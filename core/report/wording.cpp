#include "report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "findings/culprit.hpp"
#include "findings/stacks.hpp"
#include "findings/wording.hpp"
#include "support/os/text.hpp"

namespace heisen::report {
namespace {

std::vector<std::string> scenario_totals(const Result& result) {
  std::map<Outcome, std::size_t> outcomes;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) ++outcomes[variant.outcome];
  }
  std::vector<std::string> totals;
  totals.reserve(outcomes.size());
  for (const auto& [outcome, count] : outcomes)
    totals.push_back(fmt::format("{} {}", count, to_string(outcome)));
  if (totals.empty()) totals.emplace_back("nothing ran");
  return totals;
}

std::vector<std::string> program_totals(const Result& result) {
  if (result.runs.empty()) return {"the program was not run"};
  std::size_t errors = 0, warnings = 0, folded = 0;
  for (std::size_t i = 0; i < result.findings.size(); ++i)
    ++(is_folded(result.findings, i)                    ? folded
       : result.findings[i].severity == Severity::error ? errors
                                                        : warnings);
  std::uint64_t launches = 0;
  std::uint64_t failed = 0;
  for (const RunResult& run : result.runs) {
    launches += run.launches;
    failed += run.failed ? 1 : 0;
  }
  std::vector<std::string> totals{os::counted(errors, "error", "errors"),
                                  os::counted(warnings, "warning", "warnings")};
  if (folded != 0) totals.push_back(os::counted(folded, "finding that follows", "findings that follow"));
  totals.push_back(os::counted(launches, "launch", "launches"));
  if (result.runs.size() > 1) {
    totals.push_back(fmt::format("the program failed in {} of {} runs", failed, result.runs.size()));
  } else if (const int status = result.runs[0].exit_status.value_or(0); status != 0) {
    totals.push_back(fmt::format("the program exited with status {}", status));
  }
  return totals;
}

/// As in a launch: "64", or "(16,16)".
std::string extent_text(const std::array<std::uint32_t, 3>& extent) {
  if (extent[2] > 1) return fmt::format("({},{},{})", extent[0], extent[1], extent[2]);
  return extent[1] > 1 ? fmt::format("({},{})", extent[0], extent[1]) : std::to_string(extent[0]);
}

}  // namespace

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::reproduced || outcome == Outcome::held) return Tone::good;
  if (outcome == Outcome::dormant) return Tone::plain;
  return is_excused(outcome) || outcome == Outcome::inconclusive ? Tone::doubtful : Tone::bad;
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::clean          ? Tone::good
         : verdict == Verdict::inconclusive ? Tone::doubtful
                                            : Tone::bad;
}

std::string percent(double fraction) {
  const double margin = 100 * std::min(fraction, 1 - fraction);
  const int decimals =
      margin <= 0 ? 0 : std::clamp(1 - static_cast<int>(std::floor(std::log10(margin))), 0, 9);
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

std::string count_text(Rate rate) {
  return fmt::format("{} of {}", os::with_commas(rate.failures), os::with_commas(rate.trials));
}

std::string rate_text(Rate rate) {
  if (rate.trials == 0) return "";
  if (rate.failures == 0) return "below " + percent(failure_bound(rate));
  const Interval interval = failure_interval(rate);
  return fmt::format("{} ({} to {})", percent(static_cast<double>(rate.failures) / rate.trials),
                     percent(interval.low), percent(interval.high));
}

std::string title_of(const ScenarioResult& scenario) {
  std::string title = scenario.name;
  for (const auto& [name, value] : scenario.parameters) title += fmt::format(" {}={}", name, value);
  return title;
}

Tone tone_of(Severity severity) { return severity == Severity::error ? Tone::bad : Tone::doubtful; }

bool is_race(Kind kind) {
  return kind == Kind::global_race || kind == Kind::shared_race || kind == Kind::stream_race ||
         kind == Kind::host_race;
}

bool is_expected(Outcome outcome) {
  return outcome == Outcome::reproduced || outcome == Outcome::held || outcome == Outcome::dormant ||
         is_excused(outcome);
}

bool is_excused(Outcome outcome) { return outcome == Outcome::cannot_show || outcome == Outcome::skipped; }

std::string_view meaning_of(Kind kind) {
  switch (kind) {
    case Kind::global_race:
      return "Two threads use the same global memory, one writes, and nothing orders them.";
    case Kind::shared_race:
      return "Two threads use the same shared memory, one writes, and nothing orders them.";
    case Kind::stream_race:
      return "Work on two streams uses the same memory, one writes, and nothing orders it.";
    case Kind::host_race: return "The host touches memory that work in flight uses.";
    case Kind::barrier_divergence: return "Threads that must meet at one barrier or warp operation do not.";
    case Kind::deadlock: return "Threads wait for something that nothing can still do.";
    case Kind::uninitialized_read: return "A value that was never written is used.";
    case Kind::out_of_bounds: return "An access falls outside its buffer or variable.";
    case Kind::misaligned_access: return "An address is not a multiple of the size of its access.";
    case Kind::use_after_free: return "Memory is used, or freed again, outside its life.";
    case Kind::launch_error: return "A launch was refused, and the program went on without it.";
    case Kind::replay_unsafe: return "Running a kernel again, as a profiler may, changes the result.";
    case Kind::wrong_result: return "The result is not the one expected.";
    case Kind::output_varies: return "The output or the exit status differs from run to run.";
    case Kind::leak: return "Memory is still allocated when the program ends.";
    case Kind::crash: break;
  }
  return "The program or the device faulted.";
}

std::string_view meaning_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::reproduced: return "The bug showed.";
    case Outcome::held: return "The fix passed every trial.";
    case Outcome::cannot_show: return "This device cannot show the bug.";
    case Outcome::other_bug: return "Only another kind of bug showed.";
    case Outcome::failed: return "The fix failed.";
    case Outcome::inconclusive: return "Nothing can be concluded.";
    case Outcome::dormant: return "The bug showed only at another setting.";
    case Outcome::skipped: return "This device lacks what it needs.";
    case Outcome::error: break;
  }
  return "It could not be run.";
}

std::string role_text(std::optional<Kind> bug) {
  return bug ? fmt::format("buggy: {}", to_string(*bug)) : "fixed";
}

std::string headline_of(const Finding& finding) {
  return fmt::format("{} {}", to_string(finding.kind), finding.message);
}

std::string actor_text(const Location& location) {
  std::string text = location.actor.empty() ? "" : "by " + location.actor;
  std::string kernel = location.kernel;
  if (!kernel.empty()) {
    if (const auto& shape = location.shape)
      kernel += fmt::format("<<<{}, {}>>>", extent_text(shape->grid), extent_text(shape->block));
    text = text.empty()                                ? "of " + kernel
           : findings::act_of(location) == Act::launch ? fmt::format("of {} {}", kernel, text)
                                                       : text + " in " + kernel;
  }
  return location.stream.empty() ? text : text + " on " + location.stream;
}

std::string line_text(const Location& location) {
  return line_text(StackFrame{location.file, location.line});
}

std::string line_text(const StackFrame& frame) {
  return frame.file.empty() ? "(no line)" : findings::name_line(frame.file, frame.line);
}

std::string caller_text(const StackFrame& caller) {
  return caller.function.empty() ? "called from" : "called from " + caller.function;
}

bool is_folded(const std::vector<Finding>& findings, std::size_t index) {
  const std::optional<std::uint32_t> cause = findings[index].follows;
  return cause && *cause < index && !findings[*cause].follows;
}

std::vector<const Finding*> followers_of(const std::vector<Finding>& findings, std::size_t cause) {
  std::vector<const Finding*> followers;
  for (std::size_t i = cause + 1; i < findings.size(); ++i)
    if (findings[i].follows == cause && is_folded(findings, i)) followers.push_back(&findings[i]);
  return followers;
}

std::string followers_text(std::size_t count) {
  return os::counted(count, "more finding has", "more findings have") + " this cause";
}

std::string inserted_line(const SourceEdit& edit, std::span<const SourceFile> sources) {
  if (edit.code.empty() || edit.place == EditPlace::at || edit.file.empty() || edit.line == 0) return "";
  const std::string_view line = findings::quoted_text(sources, edit.file, edit.line);
  std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
  // After a line that opens a block, or before one that closes it, the statement is inside.
  const bool is_after = edit.place == EditPlace::after;
  if (is_after ? os::trim(line).ends_with('{') : os::trim(line).starts_with('}')) {
    const std::string_view inner = findings::quoted_text(sources, edit.file, edit.line + (is_after ? 1 : -1));
    indent = std::max(indent, std::min(inner.find_first_not_of(' '), inner.size()));
  }
  return std::string(indent, ' ') + edit.code;
}

std::vector<std::string> totals_of(const Result& result) {
  std::vector<std::string> totals = result.command.empty() ? scenario_totals(result) : program_totals(result);
  std::uint64_t suppressed = result.suppressed;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) suppressed += variant.suppressed;
  }
  if (suppressed > 0) totals.push_back(os::with_commas(suppressed) + " suppressed");
  return totals;
}

std::vector<std::string> circumstances_of(const Result& result) {
  if (result.backend.empty()) return {};
  std::vector<std::string> facts{result.backend + " back end"};
  if (!result.device.empty()) facts.push_back(result.device);
  facts.push_back(fmt::format("seed {}", result.seed));
  if (result.shard)
    facts.push_back(fmt::format("only shard {}/{}", result.shard->index, result.shard->count));
  return facts;
}

}  // namespace heisen::report
