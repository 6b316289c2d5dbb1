#include "running.hpp"

using namespace heisen;
using namespace heisen::running;

TEST_CASE("what does not depend on a launch that could not be executed is still checked") {
  for (const char* name : {"race_on_its_input_and_output", "race_after_the_host_has_looked"}) {
    const Report report = run({"gaps", name}).report;
    INFO(name, text_of(report));
    CHECK(any_contains(report.gaps, "%pm0"));
    REQUIRE_FALSE(report.findings.empty());
    CHECK(report.findings[0].kind == Kind::global_race);
    CHECK(report.findings[0].locations.at(0).line == Hazards{"gaps", "gaps.cu"}.marked_line("the race"));
  }
}

TEST_CASE("what does depend on it is no finding, and excuses the program's status") {
  for (const char* name : {"addresses", "addresses_behind_a_pointer", "addresses_through_the_host",
                           "addresses_in_managed_memory", "sizes", "polling_kernel", "polling_host"}) {
    const Report report = run({"gaps", name}).report;
    INFO(name, text_of(report));
    CHECK(report.findings.empty());
    CHECK(report.errors.empty());
    CHECK(report.gaps.size() > 1);
    CHECK(report.ended_program);
  }
}
