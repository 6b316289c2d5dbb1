#include "backends/cpu/detectors/marked_source.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "support/os/files.hpp"
#include "support/os/text.hpp"

namespace heisen::testing {
namespace {

std::string summary_of(const Result& result) {
  std::string text =
      os::join(result.command, " ") + "\n" + os::join(result.gaps, "\n") + os::join(result.errors, "\n");
  for (const Finding& finding : result.findings) {
    text += os::join(std::vector<std::string>{std::string(to_string(finding.severity)),
                                              std::string(to_string(finding.kind)), finding.message},
                     " ");
    for (const Location& location : finding.locations) text += " @" + std::to_string(location.line);
    text += "\n";
  }
  return text;
}

bool is_as_expected(const Finding& finding, const Expectation& expected) {
  if (to_string(finding.kind) != expected.kind || to_string(finding.severity) != expected.severity)
    return false;
  const auto is_marked = [&](const Location& location) {
    return std::filesystem::path(location.file).filename() ==
               std::filesystem::path(expected.file).filename() &&
           expected.lines.contains(location.line);
  };
  if (finding.kind == Kind::global_race || finding.kind == Kind::shared_race) {
    return is_marked(finding.locations.at(0)) && is_marked(finding.locations.at(1));
  }
  if (finding.kind == Kind::uninitialized_read) return is_marked(finding.locations.at(0));
  return std::ranges::any_of(finding.locations, is_marked);
}

}  // namespace

std::vector<Expectation> read_expectations(const std::string& file) {
  const std::string source = os::read_file(file);
  std::vector<Expectation> found{{.file = file}};
  std::uint32_t number = 0;
  for (const std::string_view line : os::lines_of(source)) {
    ++number;
    const std::vector<std::string> words = os::split(line, " :");
    if (line.starts_with("// expect: ")) found.back().kind = words.at(2);
    if (line.starts_with("// rule ")) found.push_back({file, words.at(2), words.at(3), words.back()});
    if (line.ends_with("// BUG")) found.back().lines.insert(number);
  }
  if (found.size() > 1) found.erase(found.begin());
  return found;
}

Result check_on_cpu(std::vector<std::string> command, Policy policy, std::uint64_t seed, std::uint32_t runs) {
  CheckOptions options;
  options.backend = Backend::cpu;
  options.policy = policy;
  options.seed = seed;
  options.runs = runs;
  options.timeout_seconds = 200;
  options.command = std::move(command);
  options.expect_output = "^ok$";
  return check_program(options);
}

void expect_clean(const Result& result) {
  INFO(summary_of(result));
  CHECK(result.findings.empty());
  CHECK(result.verdict == Verdict::clean);
}

void expect_found(const Result& result, const Expectation& expected) {
  INFO(summary_of(result), "wanted: ", expected.severity, " ", expected.kind);
  CHECK(std::ranges::any_of(result.findings,
                            [&](const Finding& finding) { return is_as_expected(finding, expected); }));
  if (expected.severity == "warning") CHECK(result.verdict == Verdict::clean);
}

void expect_verdicts(const std::string& program, const Expectation& expected,
                     const std::vector<Policy>& policies) {
  for (const Policy policy : policies) {
    CAPTURE(static_cast<int>(policy));
    std::vector<std::string> command{program};
    if (!expected.rule.empty()) command.push_back(expected.rule);
    if (expected.kind != "clean") {
      expect_found(check_on_cpu(command, policy), expected);
      command.emplace_back("fixed");
    }
    expect_clean(check_on_cpu(command, policy));
  }
}

}  // namespace heisen::testing
