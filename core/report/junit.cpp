// The JUnit XML that Jenkins, GitLab and Maven's Surefire read. What is inconclusive counts as an error,
// since a skipped test would show as green.
#include "heisen/report.hpp"
#include "report/markup.hpp"
#include "report/terminal_text.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

using namespace report;

enum class Status : std::uint8_t { passed, failure, error, skipped };

struct Case {
  std::string name{};
  Status status = Status::passed;
  std::string type{};
  std::string message{};
  std::string details{};
  double seconds = 0;
};

struct Counts {
  std::size_t tests = 0;
  std::array<std::size_t, 4> by_status{};
  double seconds = 0;

  void add(const Case& test) {
    ++tests;
    ++by_status.at(static_cast<int>(test.status));
    seconds += test.seconds;
  }

  /// Those that the schema of Jenkins allows on <testsuites> as well as on <testsuite>.
  Markup attributes() const {
    return Markup(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests, by_status[1], by_status[2],
                  seconds);
  }
};

std::string text_of(const Evidence& evidence, const Result& result) {
  TerminalText text(false, result.sources);
  text.evidence(evidence);
  return text.text();
}

std::string first_problem(const Evidence& evidence) {
  if (!evidence.errors.empty()) return evidence.errors.front();
  for (const Finding& finding : evidence.findings) {
    if (finding.severity == Severity::error) return headline_of(finding);
  }
  return evidence.gaps.empty() ? "" : evidence.gaps.front();
}

Status status_of(Outcome outcome) {
  if (outcome == Outcome::failed || outcome == Outcome::other_bug) return Status::failure;
  if (is_excused(outcome)) return Status::skipped;
  return is_expected(outcome) ? Status::passed : Status::error;
}

Case variant_case(const VariantResult& variant, const Result& result) {
  const std::string cause =
      is_excused(variant.outcome) ? variant.cannot_show_because : first_problem(variant);
  std::string details =
      fmt::format("{}; {}\nfailed trials: {} {}\n", role_text(variant.bug), to_string(variant.outcome),
                  count_text(variant.rate()), rate_text(variant.rate()));
  if (variant.provoked)
    details += fmt::format("provoked: {} {}\n", count_text(*variant.provoked), rate_text(*variant.provoked));
  return {variant.name,
          status_of(variant.outcome),
          std::string(to_string(variant.outcome)),
          std::string(os::trim(fmt::format("{} {}", meaning_of(variant.outcome), cause))),
          details + '\n' + text_of(variant, result),
          variant.seconds};
}

/// What belongs to no variant and to no finding: errors, gaps, notes, and how the program ended.
Case overall_case(const Result& result) {
  const Evidence remarks{.gaps = result.gaps, .errors = result.errors, .notes = result.notes};
  const std::string totals = os::join(totals_of(result), ", ");
  Case test{.name = result.command.empty() ? "run" : "program",
            .type = std::string(to_string(result.verdict)),
            .message = first_problem(remarks),
            .details = text_of(remarks, result) + totals};
  if (!test.message.empty()) {
    test.status = Status::error;
    test.type = result.errors.empty() ? "inconclusive" : "error";
  } else if (result.verdict != Verdict::clean && result.scenarios.empty()) {
    test.status = result.verdict == Verdict::findings ? Status::failure : Status::error;
    test.message = totals;
  }
  return test;
}

Case finding_case(const Finding& finding, std::size_t number, const Result& result) {
  const std::string where = finding.locations.empty() ? "" : " at " + line_text(finding.locations.front());
  return {fmt::format("{}: {}{}", number, to_string(finding.kind), where),
          finding.severity == Severity::error ? Status::failure : Status::passed,
          std::string(to_string(finding.kind)), headline_of(finding),
          text_of({.findings = {finding}}, result)};
}

Markup case_element(const std::string& suite, const Case& test) {
  constexpr std::array<std::string_view, 4> tags{"", "failure", "error", "skipped"};
  Markup body;
  if (test.status == Status::failure || test.status == Status::error) {
    body.add(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", tags.at(static_cast<int>(test.status)), test.type,
             test.message, test.details);
  } else {
    if (test.status == Status::skipped) body.add(R"(<skipped message="{}"/>)", test.message);
    body.add("<system-out>{}</system-out>", test.details);
  }
  return Markup("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
                suite, test.name, test.seconds, body);
}

Markup suite_element(const std::string& name, const std::vector<Case>& cases, const Result& result,
                     Counts& total) {
  Counts counts;
  Markup body;
  for (const Case& test : cases) {
    counts.add(test);
    total.add(test);
    body += case_element(name, test);
  }
  return Markup(R"(  <testsuite name="{}" {} skipped="{}">
    <properties>
      <property name="backend" value="{}"/>
      <property name="device" value="{}"/>
      <property name="seed" value="{}"/>
    </properties>
{}  </testsuite>
)",
                name, counts.attributes(), counts.by_status[3], result.backend, result.device, result.seed,
                body);
}

}  // namespace

std::string junit_report(const Result& result) {
  Counts total;
  Markup suites;
  for (const ScenarioResult& scenario : result.scenarios) {
    std::vector<Case> cases;
    cases.reserve(scenario.variants.size());
    for (const VariantResult& variant : scenario.variants) cases.push_back(variant_case(variant, result));
    suites += suite_element(title_of(scenario), cases, result, total);
  }
  std::vector<Case> cases{overall_case(result)};
  for (const Finding& finding : result.findings) cases.push_back(finding_case(finding, cases.size(), result));
  if (result.scenarios.empty() || cases.size() > 1 || cases.front().status != Status::passed) {
    suites += suite_element(result.command.empty() ? "heisenlab" : os::shell_command(result.command), cases,
                            result, total);
  }
  return Markup(
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"heisenlab\" "
             "{}>\n{}</testsuites>\n",
             total.attributes(), suites)
      .text();
}

}  // namespace heisen
