#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "heisen/report.hpp"
#include "os/text.hpp"
#include "report/terminal_text.hpp"

namespace heisen {
namespace {

using report::Row;
using report::TerminalText;
using report::Tone;

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::reproduced || outcome == Outcome::held) return Tone::good;
  if (outcome == Outcome::dormant) return Tone::plain;
  return outcome == Outcome::cannot_show || outcome == Outcome::inconclusive ? Tone::doubtful : Tone::bad;
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::clean          ? Tone::good
         : verdict == Verdict::inconclusive ? Tone::doubtful
                                            : Tone::bad;
}

/// Two significant digits of the distance from 0 or from 100, whichever is nearer.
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

Row variant_row(const VariantResult& variant) {
  return {{variant.name},
          {report::role_text(variant.bug)},
          {count_text(variant.rate())},
          {rate_text(variant.rate())},
          {variant.provoked ? count_text(*variant.provoked) : ""},
          {variant.streams > 1 ? fmt::format("{} x{}", to_string(variant.path), variant.streams)
                               : std::string(to_string(variant.path))},
          {std::string(to_string(variant.outcome)), tone_of(variant.outcome)}};
}

std::string title_of(const ScenarioResult& scenario) {
  std::string title = scenario.name;
  for (const auto& [name, value] : scenario.parameters) title += fmt::format(" {}={}", name, value);
  return title;
}

void add_table(TerminalText& out, const ScenarioResult& scenario) {
  const bool provoked = std::any_of(scenario.variants.begin(), scenario.variants.end(),
                                    [](const VariantResult& variant) { return variant.provoked; });
  std::vector<Row> rows(1);
  for (const char* heading :
       {"variant", "role", "failures", "rate (95%)", provoked ? "provoked" : "", "path", "outcome"}) {
    rows[0].push_back({heading, Tone::faint});
  }
  for (const VariantResult& variant : scenario.variants) rows.push_back(variant_row(variant));
  out.line({{title_of(scenario), Tone::strong}, {scenario.summary.empty() ? "" : ": " + scenario.summary}});
  out.table("  ", rows);
  out.line();
}

/// A bug that showed as it should gets its own finding and the oracle's; anything else gets them all.
Evidence worth_showing(const VariantResult& variant) {
  Evidence shown = variant;
  if (variant.outcome == Outcome::cannot_show) shown.notes.push_back(variant.cannot_show_because);
  if (variant.outcome != Outcome::reproduced) return shown;
  std::map<Kind, std::size_t> seen;
  const bool cause_named = std::any_of(shown.findings.begin(), shown.findings.end(),
                                       [&](const Finding& finding) { return finding.kind == variant.bug; });
  std::erase_if(shown.findings, [&](const Finding& finding) {
    const bool wanted = !cause_named || finding.kind == variant.bug || finding.kind == Kind::wrong_result;
    return !wanted || ++seen[finding.kind] > 1;
  });
  if (const std::size_t hidden = variant.findings.size() - shown.findings.size()) {
    shown.notes.push_back(os::counted(hidden, "more finding is", "more findings are") +
                          " in the JSON report");
  }
  return shown;
}

void add_details(TerminalText& out, const ScenarioResult& scenario) {
  for (const VariantResult& variant : scenario.variants) {
    const Evidence shown = worth_showing(variant);
    if (shown == Evidence{.suppressed = shown.suppressed}) continue;
    out.line({{fmt::format("--- {}, {}", title_of(scenario), variant.name), Tone::faint}});
    out.evidence(shown);
    if (!out.text().ends_with("\n\n")) out.line();
  }
}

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
  const auto errors =
      std::count_if(result.findings.begin(), result.findings.end(),
                    [](const Finding& finding) { return finding.severity == Severity::error; });
  std::uint64_t launches = 0;
  std::uint64_t failed = 0;
  for (const RunResult& run : result.runs) {
    launches += run.launches;
    failed += run.failed ? 1 : 0;
  }
  std::vector<std::string> totals{os::counted(errors, "error", "errors"),
                                  os::counted(result.findings.size() - errors, "warning", "warnings"),
                                  os::counted(launches, "launch", "launches")};
  if (result.runs.size() > 1) {
    totals.push_back(fmt::format("the program failed in {} of {} runs", failed, result.runs.size()));
  } else if (const int status = result.runs[0].exit_status.value_or(0); status != 0) {
    totals.push_back(fmt::format("the program exited with status {}", status));
  }
  return totals;
}

void add_summary(TerminalText& out, const Result& result) {
  std::vector<std::string> totals = result.command.empty() ? scenario_totals(result) : program_totals(result);
  std::uint64_t suppressed = result.suppressed;
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) suppressed += variant.suppressed;
  }
  if (suppressed > 0) totals.push_back(os::with_commas(suppressed) + " suppressed");
  out.line({{"heisenlab: "},
            {std::string(to_string(result.verdict)), tone_of(result.verdict)},
            {fmt::format(": {} ({} back end, {}seed {})", os::join(totals, ", "), result.backend,
                         result.device.empty() ? "" : result.device + ", ", result.seed)}});
}

}  // namespace

std::string terminal_report(const Result& result, bool colour) {
  TerminalText out(colour);
  // The tables come last, where they are still on the screen.
  for (const ScenarioResult& scenario : result.scenarios) add_details(out, scenario);
  for (const ScenarioResult& scenario : result.scenarios) add_table(out, scenario);
  out.evidence(result);
  add_summary(out, result);
  return out.text();
}

}  // namespace heisen
