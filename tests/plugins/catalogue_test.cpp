// Every scenario that Heisenlab ships does what its source, its README and docs/catalogue.md say.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/device/model.hpp"
#include "heisen/report.hpp"
#include "heisen/run.hpp"
#include "support/os/files.hpp"

namespace heisen::test {
namespace {

using Names = std::vector<std::string>;

bool on_gpu() { return std::getenv("HEISEN_TEST_GPU") != nullptr; }

RunOptions shipped(Names scenarios = {}) {
  unsetenv("HEISEN_PLUGIN_PATH");
  RunOptions options;
  options.backend = on_gpu() ? Backend::gpu : Backend::cpu;
  options.scenarios = std::move(scenarios);
  return options;
}

Result run_or_skip(const RunOptions& options) {
  constexpr int skipped = 77;
  Result result = run_scenarios(options);
  if (on_gpu() && result.device.empty()) std::exit(skipped);
  return result;
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

Names tagged(Names tags) {
  RunOptions options = shipped();
  options.tags = std::move(tags);
  Names names;
  for (const ScenarioInfo& scenario : list_scenarios(options).scenarios) names.push_back(scenario.name);
  return names;
}

/// The CPU back end must name the declared kind, at a line of the scenario's own source.
void check_cause_is_named(const ScenarioResult& scenario, const VariantResult& variant) {
  const auto cause = std::ranges::find(variant.findings, variant.bug, &Finding::kind);
  REQUIRE(cause != variant.findings.end());
  CHECK(std::ranges::any_of(cause->locations, [&](const Location& location) {
    return contains(location.file, scenario.name + "/") && location.line > 0;
  }));
  for (const std::string& note : variant.notes) CHECK_FALSE(contains(note, "-lineinfo"));
}

}  // namespace

TEST_CASE("each bug shows and each fix holds" * doctest::test_suite("both back ends")) {
  const Result result = run_or_skip(shipped());
  CHECK(result.scenarios.size() == SCENARIO_COUNT);
  CHECK(result.errors == Names{});
  CHECK(result.verdict == Verdict::clean);
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      Result alone;
      alone.scenarios = {{.name = scenario.name, .variants = {variant}}};
      INFO(terminal_report(alone, false));
      if (on_gpu() && variant.outcome == Outcome::skipped) {
        CHECK(std::ranges::count(scenario.tags, "hopper") == 1);
      } else if (variant.role == Role::fixed) {
        CHECK(variant.outcome == Outcome::held);
        CHECK(variant.findings.empty());
      } else if (on_gpu() && variant.outcome == Outcome::cannot_show) {
        CHECK(variant.provoked.value().trials > 0);
      } else {
        CHECK(variant.outcome == Outcome::reproduced);
        if (!on_gpu()) check_cause_is_named(scenario, variant);
      }
    }
  }
}

TEST_CASE("each bug begins where its README says") {
  struct Onset {
    const char* scenario;
    const char* variant;
    const char* parameter;
    double safe, buggy;
  };
  constexpr double resident = 5 * cpu::model::multiprocessors;
  for (const Onset& onset : std::initializer_list<Onset>{
           {"block-scope-atomic", "block-scope", "blocks", 1, 2},
           {"cub-storage-reuse", "no-barrier", "tiles", 1, 2},
           {"device-assert", "asserting", "examples", 32, 31},
           {"float-atomic-order", "atomic-per-block", "blocks", 2, 64},
           {"grid-barrier", "too-many-blocks", "blocks", resident, resident + 1},
           {"index-overflow", "int-product", "frames", 100, 101},
           {"index-overflow", "unsigned-product", "frames", 142, 143},
           {"last-block-fence", "no-fence", "blocks", 1, 2},
           {"misaligned-vector", "unchecked", "width", 248, 250},
           {"pinned-reuse", "two-buffers", "frames", 2, 3},
           {"shuffle-mask", "full-mask", "width", 64, 84},
           {"unwritten-padding", "zero-weight", "length", 32, 37},
           {"wgmma-wait", "one-in-flight", "steps", 1, 2},
       }) {
    RunOptions options = shipped({onset.scenario});
    options.variants = {onset.variant};
    options.settings = {{onset.parameter, {onset.safe, onset.buggy, onset.safe}}};
    options.trials = 8;
    const Result result = run_scenarios(options);
    INFO(terminal_report(result, false));
    REQUIRE(result.scenarios.size() == 2);
    CHECK(result.scenarios[0].variants.at(0).outcome == Outcome::dormant);
    CHECK(result.scenarios[1].variants.at(0).outcome == Outcome::reproduced);
    CHECK(result.verdict == Verdict::clean);
  }
}

TEST_CASE("weak memory turns a missing fence or a narrow scope into wrong results") {
  const Result result = run_scenarios(shipped({"block-scope-atomic", "last-block-fence"}));
  REQUIRE(result.scenarios.size() == 2);
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      CAPTURE(variant.name);
      CHECK((variant.role == Role::fixed ? variant.failures == 0 : 2 * variant.failures >= variant.trials));
    }
  }
}

TEST_CASE("a sweep in which the bug never shows is inconclusive") {
  RunOptions options = shipped({"shuffle-mask"});
  options.settings = {{"width", {32, 64}}};
  options.trials = 1;
  CHECK(run_scenarios(options).verdict == Verdict::inconclusive);
}

TEST_CASE("what a GPU cannot show is no excuse on the CPU back end") {
  RunOptions options = shipped({"block-scope-atomic"});
  options.variants = {"block-scope"};
  options.settings = {{"blocks", {1}}};
  CHECK(run_scenarios(options).verdict == Verdict::inconclusive);
}

TEST_CASE("each scenario is explained") {
  const std::string page = os::read_file(CATALOGUE_PAGE);
  for (const ScenarioInfo& scenario : list_scenarios(shipped()).scenarios) {
    CAPTURE(scenario.name);
    CHECK(contains(page, "plugins/" + scenario.name + "/README.md"));
    CHECK_FALSE(scenario.summary.empty());
    CHECK_FALSE(scenario.tags.empty());
    CHECK_FALSE(scenario.parameters.empty());
    for (const std::string& tag : scenario.tags) CHECK_MESSAGE(contains(page, "`" + tag + "`"), tag);
    for (const std::string heading : {"Symptom", "Cause", "Why it comes and goes", "Fix"})
      CHECK_MESSAGE(contains(scenario.readme, "\n## " + heading + "\n"), heading);
    for (const VariantInfo& variant : scenario.variants) {
      CAPTURE(variant.name);
      if (scenario.variants.size() > 2) CHECK(contains(scenario.readme, "`" + variant.name + "`"));
    }
  }
}

TEST_CASE("tags and kinds select scenarios, and every kind has one") {
  CHECK(tagged({"warp"}) == Names{"shuffle-mask", "warp-synchronous"});
  CHECK(tagged({"host-race", "lifetime"}) ==
        Names{"cluster-exit", "early-async-free", "pinned-reuse", "stale-graph-pointer"});

  // A tag that matches nothing is refused.
  Names kinds;
  for (std::uint32_t kind = 0; kind <= static_cast<std::uint32_t>(Kind::crash); ++kind)
    kinds.emplace_back(to_string(static_cast<Kind>(kind)));
  CHECK_NOTHROW(tagged(kinds));

  RunOptions options = shipped({"stale-heap"});
  options.tags = {"warp"};
  CHECK_THROWS_WITH_AS(list_scenarios(options), "no scenario has both that name and that tag", UsageError);
}

}  // namespace heisen::test
