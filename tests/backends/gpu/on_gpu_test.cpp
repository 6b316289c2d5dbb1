// `check --backend gpu` on a real card.
#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>

#include "backends/gpu/mirrored.hpp"
#include "harness/shell.hpp"
#include "heisen/invocation.hpp"
#include "heisen/report.hpp"

namespace heisen::test {
namespace {

constexpr int skipped = 77;

Result check(std::vector<std::string> arguments, std::uint32_t runs, const std::string& provoke = "all",
             const char* program = SUBJECTS, const char* mirror = "none") {
  CheckOptions options;
  options.backend = Backend::gpu;
  options.provoke = provoke;
  options.command = std::move(arguments);
  options.command.insert(options.command.begin(), program);
  options.runs = runs;
  options.expect_output = "^ok$";
  Result result = Invocation(options).set("--mirror", mirror).perform();
  if (!result.errors.empty() && result.errors[0].ends_with("--backend cpu needs none")) std::exit(skipped);
  if (!result.runs.empty() && result.runs[0].exit_status == skipped)
    std::exit(skipped);  // It needs another card.
  return result;
}

TEST_CASE("correct programs are clean and fully covered, with either runtime") {
  for (const char* program : {SUBJECTS, SUBJECTS_STRIPPED}) {
    for (const std::string& name : correct_subjects) {
      const Result result = check({name}, 1, "all:unit=lane:density=100", program);
      INFO(program, " ", name, ": ", terminal_report(result, false));
      CHECK(result.verdict == Verdict::clean);
      REQUIRE(result.notes.size() == 1);
      CHECK(result.notes[0].find("evidence, not proof") != std::string::npos);
    }
  }
}

TEST_CASE("kernels that come through the driver are covered, in every form" * doctest::test_suite("hopper")) {
  check({"cluster"}, 1, "none", HOPPER);  // The cubin is for such a card.
  for (const char* form : {".ptx", ".fatbin", ".cubin"}) {
    for (const char* loading : {"module", "library"}) {
      const std::string image = BY_DRIVER + std::string(form);
      const Result racy = check({image, loading}, 1, "all", BY_DRIVER),
                   fixed = check({image, loading, "fixed"}, 1, "all", BY_DRIVER);
      INFO(form, " ", loading, ": ", terminal_report(racy, false), terminal_report(fixed, false));
      CHECK(racy.findings.at(0).kind == Kind::global_race);
      CHECK(fixed.verdict == Verdict::clean);
    }
  }
}

TEST_CASE("Hopper's instructions and textures give their results in a rewritten kernel" *
          doctest::test_suite("hopper")) {
  for (const char* name : {"wgmma", "tensor-copy", "tensor-store", "cluster", "texture"}) {
    const Result result = check({name}, 1, "all:unit=lane:density=100", HOPPER);
    INFO(name, ": ", terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
    CHECK(result.notes.size() == 1);
  }
}

TEST_CASE("hazards of asynchronous instructions show, and their fixes hold" * doctest::test_suite("hopper")) {
  for (const SightedHazard& hazard : sighted_hazards) {
    const Result result = check({hazard.name}, 1, "all", HAZARDS);
    INFO(terminal_report(result, false));
    CHECK(result.findings.at(0).kind == hazard.kind);
    CHECK(is_marked(result.findings.at(0).locations.at(0), hazard.mark, HAZARDS_SOURCE));
  }
  CHECK(check({"tensor-store", "unfenced"}, 1, "watch", HOPPER).findings.at(0).kind == Kind::shared_race);
  CHECK_FALSE(check({"refilled-source"}, 1, "watch", HAZARDS).runs.at(0).failed);
  CHECK(check({"refilled-source"}, 1, "copies", HAZARDS).runs.at(0).failed);
  CHECK(check({"early-launch"}, 1, "delays,streams:share=100:delay=100000:density=100", HAZARDS)
            .runs.at(0)
            .failed);
  for (const std::string& name : hazards) {
    const Result result = check({name, "fixed"}, 1, "all:unit=lane:density=100", HAZARDS);
    INFO(name, ": ", terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
    CHECK(result.notes.size() == 1);
  }
}

TEST_CASE("a held copy still reaches a kernel that fills the device and waits for it") {
  const Result result = check({"full-device"}, 1, "all:density=100");
  INFO(terminal_report(result, false));
  CHECK(result.verdict == Verdict::clean);
}

TEST_CASE("a captured launch that the program edits runs as it is, and is named") {
  const Result result = check({"edited-graph"}, 1);
  INFO(terminal_report(result, false));
  CHECK(result.verdict == Verdict::clean);
  CHECK(result.notes.at(0).starts_with("not covered: add_one"));
}

TEST_CASE("a check that covers no kernel is inconclusive, and one that covers some is not") {
  const Result none = check({"built-graph"}, 1), some = check({"built-graph-and-launch"}, 1);
  INFO(terminal_report(none, false), terminal_report(some, false));
  CHECK(none.verdict == Verdict::inconclusive);
  CHECK(none.gaps.at(0).starts_with("no kernel was covered"));
  CHECK(some.verdict == Verdict::clean);
  CHECK(some.notes.at(0).starts_with("not covered: add_one"));
}

TEST_CASE("a program without PTX runs as it is, and its check is inconclusive" *
          doctest::test_suite("hopper")) {
  const Result result = check({"cluster"}, 1, "all", HOPPER_WITHOUT_PTX);
  INFO(terminal_report(result, false));
  CHECK_FALSE(result.runs.at(0).failed);
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK(result.gaps.at(0).starts_with("no kernel was covered"));
  CHECK(result.notes.at(0).starts_with("not covered: swap_in_cluster"));
}

TEST_CASE("cuBLAS runs as it is and is named, and the kernels beside it are checked" *
          doctest::skip(*BLAS == '\0')) {
  const Result correct = check({}, 4, "all", BLAS);
  const Result racy = check({"racy"}, 1, "all", BLAS);
  INFO(terminal_report(correct, false), terminal_report(racy, false));
  CHECK(correct.verdict == Verdict::clean);
  CHECK(std::ranges::any_of(correct.notes, [](const std::string& note) {
    return note.starts_with("not covered") && note.find("libcublas") != std::string::npos;
  }));
  CHECK(racy.findings.at(0).kind == Kind::global_race);
  CHECK(racy.findings.at(0).locations.at(0).file.ends_with("blas.cu"));
}

TEST_CASE("a rewritten kernel is compiled once, whatever the plan") {
  const os::TemporaryFolder cache;
  setenv("CUDA_CACHE_PATH", cache.path().c_str(), 1);
  const auto entries_after = [&](const char* plan) {
    check({"lock"}, 1, plan);
    return std::distance(std::filesystem::recursive_directory_iterator(cache.path()), {});
  };
  const auto plain = entries_after("none"), rewritten = entries_after("watch");
  CHECK(rewritten > plain);
  CHECK(entries_after("delays,poison:unit=lane:density=100") == rewritten);
  unsetenv("CUDA_CACHE_PATH");
}

TEST_CASE("one run names the line of a race, an overrun or a refused launch") {
  for (const SightedBug& bug : sighted_bugs) {
    const Result result = check({bug.name}, 1);
    INFO(terminal_report(result, false));
    CHECK(result.findings.at(0).kind == bug.kind);
    CHECK(is_marked(result.findings.at(0).locations.at(0), bug.name));
  }
}

TEST_CASE("behind a static runtime, a finding names its line and its launch, and a refusal is a warning") {
  const Result race = check({"lost-update"}, 1, "all", SUBJECTS_STATIC),
               refused = check({"refused-launch"}, 1, "all", SUBJECTS_STATIC);
  INFO(terminal_report(race, false), terminal_report(refused, false));
  CHECK(is_marked(race.findings.at(0).locations.at(0), "lost-update"));
  CHECK(refused.findings.at(0).severity == Severity::warning);
  CHECK(is_marked(refused.findings.at(0).locations.at(0), "refused-launch"));
}

TEST_CASE("a search finds the launch to hold back behind a stripped runtime") {
  const Result result = check({"streams"}, 10, "all", SUBJECTS_STRIPPED);
  INFO(terminal_report(result, false));
  CHECK(result.findings.at(0).advice.starts_with("Holding back"));
}

TEST_CASE("--leaks names the line of memory that is never freed") {
  check({"lock"}, 1);  // It skips without a GPU.
  const std::string command = "scenario-runner check --backend gpu --leaks -- " SUBJECTS " ";
  for (const char* name : {"lock", "reset"}) {
    const std::string report = Shell().run("unset CUDA_VISIBLE_DEVICES\n" + command + name).err;
    CHECK(report.find("cudaMalloc(&data") != std::string::npos);
    CHECK(report.find("leak of") != std::string::npos);
  }
}

TEST_CASE("one run poisons undefined values") {
  for (const std::string& name : poisoned_bugs) CHECK(check({name}, 1).verdict == Verdict::findings);
}

TEST_CASE("a search finds the line to hold back") {
  std::vector<std::string> names = endings_of_missing_barrier;
  names.emplace_back("streams");
  for (const std::string& name : names) {
    const Result result = check({name}, 10);
    INFO(terminal_report(result, false));
    CHECK_FALSE(result.runs.at(0).failed);
    const auto wrong = std::ranges::find(result.findings, Kind::wrong_result, &Finding::kind);
    REQUIRE(wrong != result.findings.end());
    CHECK(wrong->advice.starts_with("Holding back line"));
    CHECK(wrong->again.find("--provoke") != std::string::npos);
  }
}

Result check_mirrored(std::vector<std::string> arguments, const char* program = MIRRORED) {
  return check(std::move(arguments), 1, "all", program, "sample");
}

TEST_CASE("the mirror reports each bug at its lines, and nothing of its fix" *
          doctest::test_suite("mirror")) {
  for (const SightedBug& bug : mirrored_bugs) {
    const Result buggy = check_mirrored({bug.name}), fixed = check_mirrored({bug.name, "fixed"});
    INFO(std::string(bug.name), ": ", terminal_report(buggy, false), terminal_report(fixed, false));
    CHECK(std::ranges::any_of(buggy.findings, [&](const Finding& finding) {
      return finding.kind == bug.kind && is_error_at(finding, MIRRORED_SOURCE, bug.name);
    }));
    CHECK(fixed.verdict == Verdict::clean);
    CHECK(not_mirrored(fixed.notes) == "");
  }
}

TEST_CASE("correct programs are clean beside the mirror" * doctest::test_suite("mirror")) {
  for (const MirroredProgram& program : mirrored_programs) {
    const Result result = check_mirrored({program.name});
    INFO(std::string(program.name), ": ", terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
    if (program.not_mirrored == nullptr) CHECK(not_mirrored(result.notes) == "");
  }
  std::vector<std::string> names = correct_subjects;
  names.insert(names.end(), {"full-device", "edited-graph", "built-graph"});
  for (const std::string& name : names) {
    const Result result = check_mirrored({name}, SUBJECTS_STRIPPED);
    INFO(name, ": ", terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
  }
}

TEST_CASE("the mirror's races get verified remedies" * doctest::test_suite("mirror")) {
  for (const MirroredRemedy& remedy : mirrored_remedies) {
    INFO(std::string(remedy.name));
    CHECK(verified_action(check_mirrored({remedy.name}).findings.at(0)) == remedy.action);
  }
}

TEST_CASE("a kernel that only the mirror covers stays covered with more runs" *
          doctest::test_suite("mirror")) {
  CHECK(check({"built-graph"}, 2, "all", SUBJECTS, "sample").verdict == Verdict::clean);
}

TEST_CASE("the mirror reads the driver's tensor maps" * doctest::test_suite("hopper")) {
  for (const char* name : {"wgmma", "tensor-copy", "cluster"}) {
    const Result result = check_mirrored({name}, HOPPER);
    INFO(std::string(name), ": ", terminal_report(result, false));
    CHECK(result.verdict == Verdict::clean);
    CHECK(not_mirrored(result.notes) == "");
  }
}

}  // namespace
}  // namespace heisen::test
