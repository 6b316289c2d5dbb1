// The programs of rules/ and of the corpus, each under every policy.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>

#include "backends/cpu/detectors/marked_source.hpp"
#include "support/os/files.hpp"
#include "support/os/text.hpp"

namespace {

using namespace heisen;
namespace fs = std::filesystem;

/// As many as its `main` lists, or else the program as a whole.
std::size_t count_subjects(const fs::path& file) {
  const std::string source = os::read_file(file);
  const std::regex entry(R"(\b(RULE|CLEAN)\()");
  const std::size_t listed = std::distance(std::sregex_iterator(source.begin(), source.end(), entry), {});
  return std::max<std::size_t>(listed, 1);
}

void try_folder(const std::string& folder, const std::string& suffix = "") {
  bool has_programs = false;
  for (const auto& entry : fs::directory_iterator(SOURCE_FOLDER + folder)) {
    if (entry.path().extension() != ".cu") continue;
    has_programs = true;
    const fs::path built =
        BUILD_FOLDER / fs::path(folder).parent_path() / (entry.path().stem().string() + suffix);
    const std::vector<testing::Expectation> expectations = testing::read_expectations(entry.path());
    CHECK_MESSAGE(expectations.size() == count_subjects(entry.path()), entry.path().string());
    for (const testing::Expectation& expected : expectations)
      testing::expect_verdicts(built, expected, {Policy::random, Policy::priority, Policy::in_order});
  }
  CHECK(has_programs);
}

}  // namespace

TEST_CASE("each rule flags its kernel and not the near twin") { try_folder("backends/cpu/detectors/rules"); }
TEST_CASE("each rule does so with -G") { try_folder("backends/cpu/detectors/rules", "-debug"); }
TEST_CASE("each rule that depends on the order of threads is flagged under every seed") {
  for (const testing::Expectation& expected :
       testing::read_expectations(SOURCE_FOLDER "backends/cpu/detectors/rules/locks.cu")) {
    for (std::uint64_t seed = 2; seed < 10 && expected.kind != "clean"; ++seed) {
      testing::expect_found(
          testing::check_on_cpu({BUILD_FOLDER "backends/cpu/detectors/locks", expected.rule}, Policy::random,
                                seed),
          expected);
    }
  }
}
TEST_CASE("each rule that a pipelined GEMM can break is found at its lines") {
  const std::string source = os::read_file(SOURCE_FOLDER "backends/cpu/detectors/ring_gemm.cu"),
                    program = BUILD_FOLDER "backends/cpu/detectors/ring_gemm";
  std::map<std::string, std::set<std::uint32_t>> lines_of_step;
  std::uint32_t number = 0;
  for (const std::string_view line : os::lines_of(source)) {
    ++number;
    constexpr std::string_view mark = "// needs ";
    if (const std::size_t at = line.find(mark); at != std::string_view::npos) {
      for (const std::string& step : os::split(line.substr(at + mark.size()), " ,"))
        lines_of_step[step].insert(number);
    }
  }
  const std::regex kept(R"(if \(KEPT\()");
  CHECK(std::ssize(lines_of_step) ==
        std::distance(std::sregex_iterator(source.begin(), source.end(), kept), {}));
  for (const Policy policy : {Policy::random, Policy::priority, Policy::in_order}) {
    testing::expect_clean(testing::check_on_cpu({program}, policy));
    for (const auto& entry : lines_of_step) {
      const auto is_at_its_line = [&](const Finding& finding) {
        // A block that exits under its store gets a warning.
        return (finding.severity == Severity::error || entry.first == "end_wait") &&
               std::ranges::any_of(finding.locations, [&](const Location& place) {
                 return place.file.ends_with("ring_gemm.cu") && entry.second.contains(place.line);
               });
      };
      CHECK_MESSAGE(
          std::ranges::any_of(testing::check_on_cpu({program, entry.first}, policy).findings, is_at_its_line),
          entry.first);
    }
  }
}
TEST_CASE("each rule that only a stale load breaks is found in several runs, and not in one") {
  const std::string program = BUILD_FOLDER "backends/cpu/detectors/stale_loads";
  const auto expectations = testing::read_expectations(SOURCE_FOLDER "backends/cpu/detectors/stale_loads.cu");
  CHECK(expectations.size() == 4);
  for (const testing::Expectation& expected : expectations) {
    testing::expect_clean(testing::check_on_cpu({program, expected.rule}));
    const Result found = testing::check_on_cpu({program, expected.rule}, Policy::random, 1, 8);
    testing::expect_found(found, expected);
    CHECK(found.findings.at(0).again.find("--memory weak") != std::string::npos);
    testing::expect_clean(testing::check_on_cpu({program, expected.rule, "fixed"}, Policy::random, 1, 8));
  }
}
TEST_CASE("each rule of waiting holds under weak memory") {
  for (const std::string name : {"locks", "progress", "time_limits"}) {
    for (const testing::Expectation& expected :
         testing::read_expectations(SOURCE_FOLDER "backends/cpu/detectors/rules/" + name + ".cu")) {
      const std::string program = BUILD_FOLDER "backends/cpu/detectors/" + name;
      testing::expect_clean(testing::check_on_cpu({program, expected.rule, "fixed"}, Policy::random, 1, 2));
      if (expected.kind != "deadlock") continue;
      const Result stuck = testing::check_on_cpu({program, expected.rule}, Policy::random, 1, 2);
      testing::expect_found(stuck, expected);
      CHECK(stuck.gaps.empty());
    }
  }
}
TEST_CASE("look-back, grid barriers and atomics are right under weak memory") {
  for (const std::string name :
       {"coop_groups", "cub_select", "cuda_atomic", "thrust_in_place", "thrust_scan"})
    testing::expect_clean(testing::check_on_cpu({BUILD_FOLDER "corpus/" + name}, Policy::random, 1, 2));
}
TEST_CASE("known bugs are found at their lines, and their fixes are clean") { try_folder("corpus/cases"); }
TEST_CASE("correct programs are clean") { try_folder("corpus/programs"); }
