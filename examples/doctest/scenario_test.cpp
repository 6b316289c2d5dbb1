#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <heisen/report.hpp>
#include <heisen/run.hpp>

TEST_CASE("the plain increment races, and atomicAdd does not") {
  heisen::RunOptions options;
  options.plugin_files = {MY_PLUGIN};
  options.backend = heisen::Backend::cpu;
  options.settings = {{"blocks", {2}}};
  options.trials = 8;
  const heisen::Result result = heisen::run_scenarios(options);
  INFO(heisen::terminal_report(result, false));
  REQUIRE(result.verdict == heisen::Verdict::clean);

  const heisen::VariantResult& buggy = result.scenarios.at(0).variants.at(0);
  CHECK(buggy.outcome == heisen::Outcome::reproduced);
  CHECK(buggy.findings.at(0).kind == heisen::Kind::global_race);
  CHECK(buggy.findings.at(0).locations.at(0).line == 3);

  const heisen::VariantResult& fixed = result.scenarios.at(0).variants.at(1);
  CHECK(fixed.rate() == heisen::Rate{.trials = 8, .failures = 0});
}
