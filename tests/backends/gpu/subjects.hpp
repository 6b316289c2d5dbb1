// What tests know about subjects.cu and hazards.cu.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "heisen/finding.hpp"
#include "support/os/files.hpp"

namespace heisen::test {

struct SightedBug {
  const char* name;
  Kind kind;
};

inline const std::vector<std::string> correct_subjects = {"variables",   "statics", "lock",
                                                          "cooperative", "graph",   "reset"};
/// Each is reported in a single run, at its marked line.
inline const std::vector<SightedBug> sighted_bugs = {{"lost-update", Kind::global_race},
                                                     {"widths", Kind::shared_race},
                                                     {"global-overrun", Kind::out_of_bounds},
                                                     {"shared-overrun", Kind::out_of_bounds},
                                                     {"refused-launch", Kind::launch_error}};
/// Poison alone makes each wrong.
inline const std::vector<std::string> poisoned_bugs = {"fresh-global", "fresh-shared", "fresh-heap",
                                                       "absent-lane", "early-read"};

/// One bug, in programs that return from main, reset the device first, or skip their exit handlers.
inline const std::vector<std::string> endings_of_missing_barrier = {
    "missing-barrier", "missing-barrier-then-reset", "missing-barrier-then-quit"};

struct SightedHazard {
  const char *name, *mark;
  Kind kind;
};
inline const std::vector<SightedHazard> sighted_hazards = {
    {"unfenced-copy", "unfenced-copy", Kind::shared_race},
    {"unfenced-product", "product", Kind::shared_race},
    {"refilled-operand", "product", Kind::shared_race},
    {"exited-block", "exited-block", Kind::use_after_free}};
inline const std::vector<std::string> hazards = {"unfenced-copy", "unfenced-product", "refilled-operand",
                                                 "exited-block",  "refilled-source",  "early-launch"};

/// Whether a location is the line that ends in "// name".
inline bool is_marked(const Location& location, const std::string& name, const char* file = SUBJECTS_SOURCE) {
  const std::string source = os::read_file(file);
  const std::size_t mark = source.find("  // " + name + "\n");
  return mark != std::string::npos &&
         location.line == 1 + std::count(source.begin(), source.begin() + mark, '\n');
}

}  // namespace heisen::test
