// Reads the verdict that a test program's comments call for, and holds a check of it against that.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "heisen/check.hpp"

namespace heisen::testing {

struct Expectation {
  std::string file{};
  std::string rule{};  ///< The program's first argument; empty when the whole file is one case.
  std::string kind = "clean";
  std::string severity = "error";
  std::set<std::uint32_t> lines{};  ///< Those that end in a BUG comment.
};

/// One for each "rule NAME: KIND [SEVERITY]" comment, or else one for the file, by its "expect: KIND".
std::vector<Expectation> read_expectations(const std::string& file);

/// Checks the program on the CPU back end. Unless it prints "ok", its run counts as failed. The second of
/// several runs has weak memory.
Result check_on_cpu(std::vector<std::string> command, Policy policy = Policy::random, std::uint64_t seed = 1,
                    std::uint32_t runs = 1);

void expect_clean(const Result& result);
void expect_found(const Result& result, const Expectation& expected);

/// The buggy form must be found, and the fixed one be clean, under each of the policies.
void expect_verdicts(const std::string& program, const Expectation& expected,
                     const std::vector<Policy>& policies);

}  // namespace heisen::testing
