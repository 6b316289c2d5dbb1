// The whole GPU back end with no GPU: its rewritten PTX runs on the CPU back end.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "backends/gpu/subjects.hpp"
#include "engine/programs/program_run.hpp"
#include "findings/wording.hpp"
#include "support/os/text.hpp"

namespace heisen::test {
namespace {

const std::string calm = "poison,guards,copies,watch:byte=255";
const std::vector<std::string> plans = {calm, "all:unit=lane:share=50:delay=2000:hold=2000:density=100",
                                        "delays:unit=warp:share=50:delay=2000:density=50"};

struct Outcome {
  std::string output;
  std::vector<Finding> findings{};
  std::vector<std::string> gaps{}, notes{};
  std::string remarks{};
  std::vector<protocol::HoldPoint> points{};
};

Outcome run(const std::string& arguments, const std::string& plan, const char* program = SUBJECTS) {
  programs::ProgramRun ended{.settings = {.checks = false, .step_budget = 100'000'000, .plan = plan},
                             .status = os::ExitStatus{}};
  const protocol::CheckFolder folder(ended.settings);
  const std::string command =
      fmt::format("{}='{}' LD_PRELOAD='{}' '{}' {} >'{}/out'", protocol::CheckFolder::variable, folder.path(),
                  PRELOADS, program, arguments, folder.path());
  CHECK(std::system(command.c_str()) == 0);
  programs::gather_reports(folder, ended);
  const Evidence& evidence = ended.evidence;
  Outcome outcome{.output = os::read_file(folder.path() + "/out"),
                  .findings = evidence.findings,
                  .gaps = evidence.gaps,
                  .notes = evidence.notes,
                  .points = ended.points};
  for (const auto* texts : {&evidence.errors, &evidence.notes})
    for (const std::string& text : *texts)
      if (texts != &evidence.notes || text.starts_with("not covered")) outcome.remarks += text + "\n";
  return outcome;
}

bool says_none_covered(const std::vector<std::string>& texts) {
  return std::ranges::any_of(
      texts, [](const std::string& text) { return text.starts_with("no kernel was covered"); });
}

void check_clean(const std::string& arguments) {
  for (const char* program : {SUBJECTS, SUBJECTS_DEBUG}) {
    for (const std::string& plan : plans) {
      INFO(program, " ", arguments, " under ", plan);
      const Outcome outcome = run(arguments, plan, program);
      CHECK(outcome.output == "ok\n");
      CHECK(outcome.findings.empty());
      CHECK(outcome.gaps.empty());
      CHECK(outcome.remarks == "");
    }
  }
}

TEST_CASE("correct programs give the same results when rewritten, and no alarm") {
  for (const std::string& name : correct_subjects)
    if (name != "statics") check_clean(name);
  for (const SightedBug& bug : sighted_bugs) check_clean(bug.name + std::string(" fixed"));
  for (const std::string& name : poisoned_bugs) check_clean(name + " fixed");
  for (const char* name : {"missing-barrier fixed", "lockstep fixed", "streams fixed"}) check_clean(name);
}

TEST_CASE("the corpus's correct programs, rewritten, assemble and give the same results with no alarm") {
  namespace fs = std::filesystem;
  constexpr std::size_t largest_assembled = 200'000;  // CUB's largest kernels would take ptxas a minute.
  std::size_t programs = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(CORPUS_SOURCES)) {
    const fs::path& source = entry.path();
    if (source.extension() != ".cu" || !fs::exists(CORPUS / source.stem())) continue;
    const bool has_bug = source.parent_path().filename() == "cases";
    if (!has_bug && source.parent_path().filename() != "programs") continue;
    INFO(source.stem().string());
    const os::TemporaryFolder twins;
    setenv("HEISEN_TEST_PTX_FOLDER", twins.path().c_str(), 1);
    const Outcome outcome = run(has_bug ? "fixed" : "", plans[1], (CORPUS / source.stem()).c_str());
    unsetenv("HEISEN_TEST_PTX_FOLDER");
    CHECK(outcome.output.ends_with("ok\n"));
    CHECK(outcome.findings.empty());
    if (outcome.remarks.find("it is recursive") != std::string::npos) {
      CHECK(outcome.gaps.size() == (says_none_covered(outcome.gaps) ? 1 : 0));
    } else {
      CHECK(os::join(outcome.gaps, "\n") + outcome.remarks == "");
    }
    for (const fs::directory_entry& twin : fs::directory_iterator(twins.path())) {
      if (twin.file_size() > largest_assembled) continue;
      CHECK(std::system(
                fmt::format("'{}' -arch=sm_90 -O0 -o /dev/null '{}'", PTXAS, twin.path().string()).c_str()) ==
            0);
    }
    ++programs;
  }
  CHECK(programs > 0);
}

TEST_CASE("a kernel that cannot be rewritten runs as it is, and is named") {
  const Outcome outcome = run("statics", calm);  // Only a real driver can find a function's static variable.
  CHECK(outcome.output == "ok\n");
  CHECK(outcome.remarks == "not covered: count_calls, because it has the static variable calls\n");
}

TEST_CASE("a run whose kernels are all out of reach has a gap, unless its plan rewrites none") {
  const std::vector<std::string> gaps = run("built-graph", calm).gaps;
  CHECK(gaps.size() == 1);
  CHECK(says_none_covered(gaps));
  CHECK(run("built-graph", "").gaps.empty());
  CHECK(run("built-graph", "streams:hold=2000").gaps.empty());
}

TEST_CASE("a run whose kernels are all unsafe to rewrite has a gap too") {
  CHECK(says_none_covered(run("statics", calm).gaps));
  CHECK(run("variables", calm).gaps.empty());
}

TEST_CASE("a node added by hand is named, and leaves no gap beside a kernel that is covered") {
  const Outcome outcome = run("built-graph-and-launch", calm);
  CHECK(outcome.output == "ok\n");
  CHECK(outcome.gaps.empty());
  CHECK(outcome.remarks == "not covered: add_one, because its node in a graph was set by hand\n");
}

TEST_CASE("the search learns a kernel's lines however the program ends") {
  for (const std::string& name : endings_of_missing_barrier) {
    INFO(name);
    CHECK(std::ranges::any_of(run(name + " fixed", calm).points, [](const protocol::HoldPoint& point) {
      return is_marked(findings::word(point.location), "missing-barrier");
    }));
  }
}

TEST_CASE("watch and guards name the line") {
  for (const SightedBug& bug : sighted_bugs) {
    INFO(bug.name);
    const Outcome outcome = run(bug.name, calm);
    CHECK(std::ranges::any_of(outcome.findings, [&](const Finding& finding) {
      return finding.kind == bug.kind && finding.severity == Severity::error && !finding.locations.empty() &&
             is_marked(finding.locations[0], bug.name);
    }));
  }
}

TEST_CASE("watch names the line of a hazard of asynchronous instructions") {
  for (const SightedHazard& hazard : sighted_hazards) {
    INFO(hazard.name);
    const Outcome outcome = run(hazard.name, calm, HAZARDS);
    REQUIRE(outcome.findings.size() == 1);
    CHECK(outcome.findings[0].kind == hazard.kind);
    CHECK(is_marked(outcome.findings[0].locations.at(0), hazard.mark, HAZARDS_SOURCE));
  }
}

TEST_CASE("the fixes of those hazards assemble, and give their results with no alarm") {
  const os::TemporaryFolder twins;
  setenv("HEISEN_TEST_PTX_FOLDER", twins.path().c_str(), 1);
  for (const std::string& name : hazards) {
    for (const std::string& plan : plans) {
      INFO(name, " under ", plan);
      const Outcome outcome = run(name + " fixed", plan, HAZARDS);
      CHECK(outcome.output == "ok\n");
      CHECK(outcome.findings.empty());
      CHECK(os::join(outcome.gaps, "\n") + outcome.remarks == "");
    }
  }
  unsetenv("HEISEN_TEST_PTX_FOLDER");
  for (const auto& twin : std::filesystem::directory_iterator(twins.path()))
    CHECK(std::system(
              fmt::format("'{}' -arch=sm_90a -O1 -o /dev/null '{}'", PTXAS, twin.path().string()).c_str()) ==
          0);
}

TEST_CASE("undefined values are the plan's poison") {
  for (const std::string& name : poisoned_bugs) {
    INFO(name);
    CHECK(run(name, "poison,copies:byte=0").output == "ok\n");
    CHECK(run(name, "poison,copies:byte=255").output == "wrong\n");
  }
}

}  // namespace
}  // namespace heisen::test
