#include <doctest/doctest.h>

#include <set>

#include "heisen/check.hpp"

namespace {

using namespace heisen;

CheckOptions options_for(const std::string& name, const std::string& build = "lineinfo") {
  CheckOptions options;
  options.backend = Backend::cpu;
  options.timeout_seconds = 120;
  options.command = {PROGRAM_FOLDER "behaviour-" + build, name};
  return options;
}

int status_of(const CheckOptions& options) {
  return check_program(options).runs.at(0).exit_status.value_or(-1);
}

std::set<int> statuses_over_seeds(const std::string& name, Policy policy) {
  CheckOptions options = options_for(name);
  options.policy = policy;
  std::set<int> statuses;
  for (options.seed = 1; options.seed <= 12; ++options.seed) statuses.insert(status_of(options));
  return statuses;
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("seeded policies really lose updates and read stale values") {
  for (const Policy policy : {Policy::random, Policy::priority}) {
    CHECK(*statuses_over_seeds("increment", policy).begin() < 100);
    CHECK(statuses_over_seeds("read-too-early", policy) == std::set{0, 1});
  }
  CHECK(statuses_over_seeds("increment", Policy::in_order) == std::set{100});
}

TEST_CASE("a seed repeats a run exactly, with the checks on or off") {
  for (const char* name : {"increment", "garbage"}) {
    CheckOptions options = options_for(name);
    options.seed = 77;
    const Result checked = check_program(options);
    CHECK(check_program(options) == checked);
    options.checks = false;
    CHECK(check_program(options).runs == checked.runs);
  }
}

TEST_CASE("fresh memory holds garbage that follows the seed") {
  CHECK(statuses_over_seeds("garbage", Policy::in_order).size() > 6);
}

TEST_CASE("the heap hands back what a block last held") { CHECK(status_of(options_for("heap")) == 42); }

TEST_CASE("memory follows the resident blocks and the bytes touched") {
  const int megabytes = status_of(options_for("megabytes-used"));
  CHECK(megabytes > 0);
  CHECK(megabytes < 100);
}

TEST_CASE("the step budget ends a kernel that never would") {
  CheckOptions options = options_for("never-end");
  options.step_budget = 100'000;
  const Result result = check_program(options);
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK(contains(result.gaps.at(0), "step budget"));
}

TEST_CASE("an unsupported instruction is named with its line, and only when it runs") {
  const Result result = check_program(options_for("counter"));
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK(contains(result.gaps.at(0), "%pm0"));
  CHECK(contains(result.gaps.at(0), "behaviour.cu:"));
  CHECK(check_program(options_for("increment")).gaps.empty());
}

TEST_CASE("a program that only prints its undefined sum, and never waits, is caught") {
  const Result result = check_program(options_for("only-print"));
  CHECK(result.verdict == Verdict::findings);
  CHECK(result.findings.at(0).kind == Kind::uninitialized_read);
  CHECK(contains(result.findings.at(0).locations.at(0).text, "sum += fresh[index]"));
}

TEST_CASE("a race is shown between its furthest threads, with the launch and the allocation") {
  const Finding race = check_program(options_for("increment")).findings.at(0);
  REQUIRE(race.locations.size() == 4);
  CHECK(race.locations[0].kernel == "increment");
  CHECK(contains(race.locations[1].text, "*total += 1"));
  CHECK(contains(race.locations[2].text, "increment<<<100, 1>>>"));
  CHECK(race.locations[3].role == "allocation");
  CHECK(contains(race.advice, "different blocks"));
  CHECK(race.count > 1);
}

TEST_CASE("without line information a race is still reported, and the flag named") {
  const Result result = check_program(options_for("increment", "bare"));
  CHECK(result.findings.at(0).kind == Kind::global_race);
  CHECK(contains(result.notes.back(), "-lineinfo"));
}

TEST_CASE("PTX for a newer target runs") { CHECK(status_of(options_for("heap", "newer")) == 42); }
