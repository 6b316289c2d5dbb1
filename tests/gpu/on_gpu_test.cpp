// `check --backend gpu` on a real card.
#include <doctest/doctest.h>

#include <cstdlib>

#include "gpu/subjects.hpp"
#include "heisen/check.hpp"
#include "heisen/report.hpp"

namespace heisen::test {
namespace {

constexpr int skipped = 77;

Result check(std::vector<std::string> arguments, std::uint32_t runs, const std::string& provoke = "all") {
  CheckOptions options;
  options.backend = Backend::gpu;
  options.provoke = provoke;
  options.command = std::move(arguments);
  options.command.insert(options.command.begin(), SUBJECTS);
  options.runs = runs;
  options.expect_output = "^ok$";
  Result result = check_program(options);
  if (result.runs.empty()) std::exit(skipped);
  return result;
}

TEST_CASE("correct programs are clean and fully covered") {
  for (const std::string& name : correct_subjects) {
    const Result result = check({name}, 1, "all:unit=lane:density=100");
    INFO(terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
    REQUIRE(result.notes.size() == 1);
    CHECK(result.notes[0].find("evidence, not proof") != std::string::npos);
  }
}

TEST_CASE("one run names the line of a race, an overrun or a refused launch") {
  for (const SightedBug& bug : sighted_bugs) {
    const Result result = check({bug.name}, 1);
    INFO(terminal_report(result, false));
    CHECK(result.findings.at(0).kind == bug.kind);
    CHECK(is_marked(result.findings.at(0).locations.at(0), bug.name));
  }
}

TEST_CASE("one run poisons undefined values") {
  for (const std::string& name : poisoned_bugs) CHECK(check({name}, 1).verdict == Verdict::findings);
}

TEST_CASE("a search finds the line to hold back") {
  for (const char* name : {"missing-barrier", "streams"}) {
    const Result result = check({name}, 8);
    INFO(terminal_report(result, false));
    CHECK_FALSE(result.runs.at(0).failed);
    const auto wrong = std::ranges::find(result.findings, Kind::wrong_result, &Finding::kind);
    REQUIRE(wrong != result.findings.end());
    CHECK(wrong->advice.starts_with("Holding back line"));
    CHECK(wrong->again.find("--provoke") != std::string::npos);
  }
}

}  // namespace
}  // namespace heisen::test
