// Oracles, outcomes and faults, on whichever back end is under test.
#include "engine/scenarios/probe.hpp"

namespace heisen::test {

TEST_CASE("the back end is there") {
  const Result result = run_scenarios(probe_options({"sound"}));
  if (backend() == Backend::gpu && result.device.empty()) std::exit(77);
  CHECK(result.verdict == Verdict::clean);
}

TEST_CASE("each oracle passes what is right and names what is wrong") {
  // Enough for a GPU to use several streams, with a last batch that is not full.
  const std::uint64_t trials = backend() == Backend::gpu ? 1501 : 3;
  const Result result = run_scenarios(probe_options({"oracle-*"}, trials));
  INFO(terminal_report(result, false));
  CHECK(result.verdict == Verdict::clean);
  for (const VariantResult& variant : result.scenarios.at(0).variants) {
    CAPTURE(variant.name);
    CHECK(variant.rate() == Rate{trials, variant.role == Role::buggy ? trials : 0});
    CHECK(variant.path == (backend() == Backend::gpu ? TrialPath::graph : TrialPath::plain));
  }
  const auto mismatch = [&](const char* name) { return variant_named(result, name).first_mismatch.value(); };
  CHECK(mismatch("oracle-last-byte") == Mismatch{"out", 1000, "7", "200", 0});
  CHECK(mismatch("oracle-high-half") == Mismatch{"out", 2, "-1", "-1152921504606846977", 0});
  CHECK(mismatch("oracle-far") == Mismatch{"out", 1, "100", "101.6", 0});
  CHECK(mismatch("oracle-nan").actual == "nan");
  CHECK(mismatch("oracle-one-too-many").actual == "9");
  CHECK(mismatch("oracle-stranger").index == 3);
  CHECK(mismatch("oracle-descending") == Mismatch{"out", 2, "no less than the one before", "4", 0});
  CHECK(mismatch("oracle-slice") == Mismatch{"out", 20, "-2", "-5", 0});

  const Finding& finding = variant_named(result, "oracle-far").findings.at(0);
  CHECK(finding.message == "in out[1], trial 0: expected 100, got 101.6");
  CHECK(finding.count == trials);
  CHECK(finding.locations.at(0).text.starts_with("setup.expect_near("));
}

TEST_CASE("set-ups that share a verifying kernel each have every trial judged" *
          doctest::skip(backend() != Backend::gpu)) {
  constexpr std::uint64_t trials = 800'003;
  const Result result =
      run_scenarios(probe_options({"oracle-restored", "oracle-far", "oracle-descending"}, trials));
  for (const VariantResult& variant : result.scenarios.at(0).variants)
    CHECK(variant.rate() == Rate{trials, variant.role == Role::buggy ? trials : 0});
}

TEST_CASE("one bad trial is counted once, under its number") {
  const VariantResult variant = variant_named(run_scenarios(probe_options({"wrong-once"}, 20)), "wrong-once");
  CHECK(variant.rate() == Rate{20, 1});
  CHECK(variant.first_mismatch == Mismatch{"x", 0, "1", "2", 5});
}

TEST_CASE("a buggy variant passes only by showing its own bug") {
  const Result result = run_scenarios(probe_options({"racing", "never-shows", "excused", "other-kind"}, 20));
  CHECK(variant_named(result, "racing").outcome == Outcome::reproduced);
  CHECK(variant_named(result, "never-shows").outcome == Outcome::inconclusive);
  CHECK(variant_named(result, "excused").outcome ==
        (backend() == Backend::gpu ? Outcome::cannot_show : Outcome::inconclusive));
  CHECK(variant_named(result, "other-kind").outcome == Outcome::other_bug);
  CHECK(result.verdict == Verdict::findings);
}

TEST_CASE("variants that the device cannot run say so, and the rest run") {
  const Result result = run_scenarios(probe_options({"skipped-bug", "skipped-fix", "racing"}, 100));
  for (const char* name : {"skipped-bug", "skipped-fix"}) {
    CHECK(variant_named(result, name).outcome == Outcome::skipped);
    CHECK(variant_named(result, name).cannot_show_because == "it needs a later card");
  }
  CHECK(variant_named(result, "racing").outcome == Outcome::reproduced);
  CHECK(terminal_report(result, false).find("it needs a later card") != std::string::npos);
  CHECK(result.verdict == Verdict::clean);
  CHECK(run_scenarios(probe_options({"skipped-fix"})).verdict == Verdict::inconclusive);
}

TEST_CASE("a set-up can say that its device cannot show the bug") {
  const Result result = run_scenarios(probe_options({"excused-by-device"}));
  CHECK(variant_named(result, "excused-by-device").outcome == Outcome::cannot_show);
  CHECK(terminal_report(result, false).find("this one lacks the instruction") != std::string::npos);
  CHECK(result.verdict == Verdict::clean);
}

TEST_CASE("a trial that cannot be captured runs plainly") {
  const VariantResult variant =
      variant_named(run_scenarios(probe_options({"default-stream"}, 40)), "default-stream");
  CHECK(variant.outcome == Outcome::held);
  CHECK(variant.path == TrialPath::plain);
  CHECK(variant.trials == 40);
}

TEST_CASE("a mistake or a fault costs one variant, and names the plugin and the cause") {
  const std::vector<std::pair<std::string, std::string>> causes{
      {"no-oracle", "has no oracle"},
      {"no-trial", "gives no trial"},
      {"sizes", "'out' has 2 elements, and the expected values are 3"},
      {"no-parameter", "did you mean 'blocks'"},
      {"set-up-throws", "its set-up threw: out of"},
      {"trial-throws", "its trial threw"},
      {"trial-uses-set-up", "capture buffers by value"},
      {"trial-crashes", "SIGSEGV"}};
  RunOptions options = probe_options({"device-faults", "launch-refused", "no-kernel", "sound"});
  for (const auto& cause : causes) options.variants.push_back(cause.first);
  const Result result = run_scenarios(options);
  const std::string report = terminal_report(result, false);
  INFO(report);
  for (const auto& [name, cause] : causes) {
    CHECK(variant_named(result, name).outcome == Outcome::error);
    CHECK(mentions(variant_named(result, name).errors, cause));
    CHECK(mentions(variant_named(result, name).errors, "probe.so"));
  }
  CHECK(variant_named(result, "device-faults").outcome == Outcome::failed);
  CHECK(variant_named(result, "device-faults").findings.at(0).kind == Kind::out_of_bounds);
  CHECK(variant_named(result, "device-faults").rate() == Rate{1, 1});
  CHECK(variant_named(result, "launch-refused").findings.at(0).kind == Kind::launch_error);
  CHECK(variant_named(result, "no-kernel").outcome == Outcome::inconclusive);
  CHECK(variant_named(result, "sound").outcome == Outcome::held);
  CHECK(result.verdict == Verdict::error);
  CHECK(report.find('\x1b') == std::string::npos);
}

TEST_CASE("a trial that never ends is inconclusive") {
  RunOptions options = probe_options({"trial-hangs"});
  options.timeout_seconds = 1;
  const Result result = run_scenarios(options);
  CHECK(mentions(variant_named(result, "trial-hangs").gaps, "probe.so: it timed out"));
  CHECK(result.verdict == Verdict::inconclusive);
}

TEST_CASE("a kernel that keeps a GPU busy is stopped, and leaves it usable" *
          doctest::skip(backend() != Backend::gpu)) {
  RunOptions options = probe_options({"kernel-spins"});
  options.timeout_seconds = 3;
  const Result result = run_scenarios(options);
  INFO(terminal_report(result, false));
  CHECK(mentions(variant_named(result, "kernel-spins").gaps, "probe.so: it timed out"));
  CHECK(variant_named(run_scenarios(probe_options({"sound"})), "sound").outcome == Outcome::held);
}

TEST_CASE("replay warns of an update in place, and goes on from the first pass") {
  RunOptions options = probe_options({"sound"});
  options.replay_passes = 3;
  const VariantResult variant = variant_named(run_scenarios(options), "sound");
  CHECK(variant.outcome == Outcome::held);
  CHECK(variant.findings.at(0).kind == Kind::replay_unsafe);
  CHECK(variant.findings.at(0).message.find("x (first") != std::string::npos);
  options.strict = true;
  CHECK(run_scenarios(options).verdict == Verdict::findings);
}

TEST_CASE("stopping keeps the trials that have ended") {
  std::atomic<bool> stop = false;
  RunOptions options = probe_options({"sound"}, 1'000'000'000'000);
  options.stop = &stop;
  options.jobs = 1;  // With more, the trials that have ended need not be the first, and only those count.
  options.on_progress = [&](const Progress& progress) { stop = progress.trials_done >= 3; };
  const Result result = run_scenarios(options);
  CHECK(variant_named(result, "sound").trials >= 3);
  CHECK(result.verdict == Verdict::inconclusive);
}

TEST_CASE("five scenarios whose bugs provocation makes all but certain show them, and hold their fixes") {
  RunOptions options;
  options.backend = backend();
  options.scenarios = {"profiler-replay", "printf-heisenbug", "barrier-divergence", "stale-heap",
                       "lost-update"};
  options.trials = backend() == Backend::cpu ? 4 : 0;
  const Result result = run_scenarios(options);
  INFO(terminal_report(result, false));
  CHECK(result.scenarios.size() == 5);
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      if (backend() != Backend::gpu || variant.role != Role::buggy) continue;
      CAPTURE(variant.name);
      const Rate provoked = variant.provoked.value();
      CHECK(provoked.failures * 10 >= provoked.trials * 9);
    }
  }
  CHECK(result.verdict == Verdict::clean);
}

}  // namespace heisen::test
