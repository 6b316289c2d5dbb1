#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "findings/evidence.hpp"
#include "findings/follows.hpp"
#include "heisen/report.hpp"
#include "report/sweeps.hpp"
#include "report/terminal_text.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

using namespace report;

Row variant_row(const VariantResult& variant, const std::string& setting) {
  return {{variant.name},
          {role_text(variant.bug)},
          {setting},
          {count_text(variant.rate())},
          {rate_text(variant.rate())},
          {variant.provoked ? count_text(*variant.provoked) : ""},
          {variant.streams > 1 ? fmt::format("{} x{}", to_string(variant.path), variant.streams)
                               : std::string(to_string(variant.path))},
          {std::string(to_string(variant.outcome)), tone_of(variant.outcome)}};
}

/// Along a sweep, a variant's rows stand together, so that the eye finds where its bug begins.
void add_table(TerminalText& out, Settings settings) {
  const auto [swept, constant] = split_parameters(settings);
  std::vector<std::vector<Row>> by_variant;
  bool provoked = false;
  for (const ScenarioResult& setting : settings) {
    by_variant.resize(std::max(by_variant.size(), setting.variants.size()));
    for (std::size_t i = 0; i < setting.variants.size(); ++i) {
      by_variant[i].push_back(variant_row(setting.variants[i], parameters_text(setting, swept)));
      provoked |= setting.variants[i].provoked.has_value();
    }
  }
  std::vector<Row> rows(1);
  for (const char* heading : {"variant", "role", swept.empty() ? "" : "setting", "failures", "rate (95%)",
                              provoked ? "provoked" : "", "path", "outcome"}) {
    rows[0].push_back({heading, Tone::faint});
  }
  for (const std::vector<Row>& more : by_variant) rows.insert(rows.end(), more.begin(), more.end());
  const ScenarioResult& first = settings.front();
  out.line({{first.name + (constant.empty() ? "" : " ") + parameters_text(first, constant), Tone::strong},
            {first.summary.empty() ? "" : ": " + first.summary}});
  out.table("  ", rows);
  out.line();
}

/// A bug that showed as it should gets its own finding and the oracle's; anything else gets them all.
Evidence worth_showing(const VariantResult& variant) {
  Evidence shown = variant;
  if (is_excused(variant.outcome)) shown.notes.push_back(variant.cannot_show_because);
  if (variant.outcome != Outcome::reproduced) return shown;
  std::map<Kind, std::size_t> seen;
  const bool cause_named = std::any_of(shown.findings.begin(), shown.findings.end(),
                                       [&](const Finding& finding) { return finding.kind == variant.bug; });
  findings::keeping_links(shown.findings, [&] {
    std::erase_if(shown.findings, [&](const Finding& finding) {
      const bool wanted = !cause_named || finding.kind == variant.bug || finding.kind == Kind::wrong_result;
      return !wanted || ++seen[finding.kind] > 1;
    });
  });
  if (const std::size_t hidden = variant.findings.size() - shown.findings.size()) {
    shown.notes.push_back(os::counted(hidden, "more finding is", "more findings are") +
                          " in the reports of --html and --json");
  }
  return shown;
}

struct Section {
  std::string title;
  Evidence shown;
  std::size_t others = 0;  ///< Later variants of which just the same is to be said.
};

std::vector<Section> sections_of(const std::vector<Settings>& scenarios) {
  std::vector<Section> sections;
  for (const Settings settings : scenarios) {
    for (const auto& [scenario, variant] : worth_explaining(settings)) {
      const Evidence shown = worth_showing(variant);
      if (shown == Evidence{.suppressed = shown.suppressed}) continue;
      if (!sections.empty() && shown.findings.empty() && sections.back().shown == shown) {
        ++sections.back().others;
      } else {
        sections.push_back({fmt::format("{}, {}", title_of(scenario), variant.name), shown});
      }
    }
  }
  return sections;
}

void add_details(TerminalText& out, const std::vector<Settings>& scenarios) {
  for (const auto& [title, shown, others] : sections_of(scenarios)) {
    const std::string more =
        others == 0 ? "" : ", and " + os::counted(others, "more variant", "more variants");
    out.line({{fmt::format("--- {}{}", title, more), Tone::faint}});
    out.evidence(shown);
    if (!out.text().ends_with("\n\n")) out.line();
  }
}

void add_summary(TerminalText& out, const Result& result) {
  const std::string circumstances = os::join(circumstances_of(result), ", ");
  const bool only_failed =
      result.verdict == Verdict::findings && !result.command.empty() && !findings::has_error_finding(result);
  out.line({{"heisenlab: "},
            {std::string(only_failed ? "no bug found, but the program failed" : to_string(result.verdict)),
             tone_of(result.verdict)},
            {": " + os::join(totals_of(result), ", ")},
            {circumstances.empty() ? "" : " (" + circumstances + ")"}});
}

/// Over all the settings of one or more scenarios.
struct Tally {
  std::size_t bugs = 0, shown = 0, unshowable = 0, fixes = 0, held = 0, skipped = 0;
  bool is_as_expected = true;

  void add(Settings settings) {
    for (const ScenarioResult& setting : settings) {
      for (const VariantResult& variant : setting.variants) {
        skipped += variant.outcome == Outcome::skipped;
        if (variant.outcome == Outcome::skipped) continue;
        ++(variant.role == Role::buggy ? bugs : fixes);
        shown += variant.outcome == Outcome::reproduced;
        unshowable += variant.outcome == Outcome::cannot_show;
        held += variant.outcome == Outcome::held;
        is_as_expected &= is_expected(variant.outcome);
      }
    }
  }
};

void add_outcome(TerminalText& out, const Result& result) {
  Tally all;
  all.add(result.scenarios);
  const std::string excuse =
      all.unshowable == 0 ? "" : fmt::format(" ({} cannot on this device)", all.unshowable);
  out.line(
      {{"heisenlab: "},
       {fmt::format("{} of {} bugs showed{}, and {} of {} fixes held", all.shown, all.bugs, excuse, all.held,
                    all.fixes),
        tone_of(result.verdict)},
       {fmt::format(" ({}). Name a scenario for its details.", os::join(circumstances_of(result), ", "))}});
}

}  // namespace

std::string terminal_overview(const Result& result, bool colour) {
  if (result.scenarios.empty()) return terminal_report(result, colour);
  std::vector<Settings> misbehaved;
  std::vector<Row> rows(1);
  for (const char* heading : {"scenario", "bugs shown", "fixes held", "what goes wrong"})
    rows[0].push_back({heading, Tone::faint});
  for (const Settings settings : group_scenarios(result)) {
    Tally tally;
    tally.add(settings);
    if (!tally.is_as_expected) misbehaved.push_back(settings);
    const Tone tone = tally.is_as_expected ? Tone::good : Tone::bad;
    rows.push_back({{settings.front().name, Tone::strong},
                    {fmt::format("{} of {}", tally.shown, tally.bugs), tone},
                    {fmt::format("{} of {}", tally.held, tally.fixes), tone},
                    {settings.front().summary},
                    {tally.skipped != 0 ? "(skipped on this device)" : "", Tone::doubtful}});
  }
  TerminalText out(colour, result.sources);
  add_details(out, misbehaved);
  for (const Settings settings : misbehaved) add_table(out, settings);
  out.table("", rows);
  out.line();
  out.evidence(result);
  result.verdict == Verdict::clean ? add_outcome(out, result) : add_summary(out, result);
  return out.text();
}

std::string terminal_report(const Result& result, bool colour) {
  TerminalText out(colour, result.sources);
  // The tables come last, where they are still on the screen.
  const std::vector<Settings> scenarios = group_scenarios(result);
  add_details(out, scenarios);
  for (const Settings settings : scenarios) add_table(out, settings);
  out.evidence(result);
  add_summary(out, result);
  return out.text();
}

}  // namespace heisen
