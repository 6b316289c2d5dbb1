#include <algorithm>
#include <set>

#include "running.hpp"

namespace {

using namespace heisen;
using namespace heisen::running;

/// Tries every number, some that no release has yet among them. Those that are not listed must be refused by
/// the call, or end the run as a gap that names them.
void expect_only(const std::string& name, const std::set<int>& accepted, const std::set<int>& refused) {
  for (int number = 0; number < 24; ++number) {
    const Ending ending = run({"requests", name, "", std::to_string(number)});
    INFO(name, " ", number, text_of(ending.report));
    CHECK((ending.output == "ok\n") == accepted.contains(number));
    CHECK(any_contains(ending.report.gaps, "attribute " + std::to_string(number) + ")") ==
          (!accepted.contains(number) && !refused.contains(number)));
  }
}

}  // namespace

TEST_CASE("every attribute is consumed, known to change nothing, refused or a gap") {
  expect_only("launch_attribute", {0, 1, 2, 3, 4, 5, 6, 8, 14, 16}, {7, 12});
  expect_only("node_attribute", {0, 1, 2, 3, 4, 5, 8, 14, 16}, {6});
  expect_only("stream_attribute", {1, 3, 8, 16}, {0, 2, 4, 5, 6, 7, 11, 12, 13, 14});
  expect_only("function_attribute", {8, 9, 11, 12, 13, 14, 15}, {0, 1, 2, 3, 4, 5, 6, 7, 10});
}

TEST_CASE("a kernel that may start early is clean only if it waits") {
  expect_clean(run({"requests", "dependent_launch", "fixed"}));
  const Report report = run({"requests", "dependent_launch"}).report;
  CHECK(report.findings.size() + report.gaps.size() > 0);
}

TEST_CASE("a cluster must divide its grid, and be small enough") {
  expect_clean(run({"requests", "refused_clusters", "fixed"}));
  const Ending ending = run({"requests", "refused_clusters"});
  CHECK(ending.output == "ok\n");
  CHECK(std::ranges::count(ending.report.findings, Kind::launch_error, &Finding::kind) >= 1);
}

TEST_CASE("a call of a newer runtime is a gap by name") {
  CHECK(any_contains(run({"requests", "newer_call"}).report.gaps, "cudaFuncGetParamCount at"));
}

TEST_CASE("the PTX that runs is what the device would run, or a note says otherwise") {
  const Ending specific = run({"requests", "image_of_the_device"});
  expect_clean(specific, "1\nok\n");
  CHECK(specific.report.notes.empty());
  const Ending older = run({"older-ptx", "compute"});
  expect_clean(older);
  CHECK(any_contains(older.report.notes, "__CUDA_ARCH__"));
}

TEST_CASE("what the manual says must fail does") {
  for (const char* name : {"refused_limits", "refused_memory", "refused_in_capture", "refused_graphs"}) {
    CAPTURE(name);
    expect_clean(run({"requests", name}));
  }
}
