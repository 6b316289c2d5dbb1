#include "findings/finding_log.hpp"

#include <doctest/doctest.h>

namespace heisen::findings {

TEST_CASE("findings merge by kind, severity and their first two lines") {
  const auto race = [](std::uint32_t first, std::uint32_t second) {
    return Finding{.kind = Kind::global_race, .locations = {{"a.cu", first}, {"a.cu", second}}, .count = 2};
  };
  FindingLog log;
  CHECK(log.add(race(1, 2)));
  CHECK_FALSE(log.add(race(2, 1)));
  CHECK(log.add(race(1, 3)));
  Finding warning = race(1, 2);
  warning.severity = Severity::warning;
  CHECK(log.add(warning));
  REQUIRE(log.all().size() == 3);
  CHECK(log.all()[0].count == 4);
}

TEST_CASE("without lines, kernels and roles tell findings apart") {
  FindingLog log;
  CHECK(log.add({.message = "on a", .locations = {{.role = "read", .kernel = "k"}}}));
  CHECK_FALSE(log.add({.message = "on b", .locations = {{.role = "read", .kernel = "k"}}}));
  CHECK(log.add({.locations = {{.role = "read", .kernel = "other"}}}));
  CHECK(log.add({.message = "one"}));
  CHECK(log.add({.message = "two"}));
}

}  // namespace heisen::findings
