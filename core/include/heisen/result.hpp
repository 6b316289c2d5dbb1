// What running scenarios or checking a program comes to. Every report is made from this alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heisen/finding.hpp"
#include "heisen/shard.hpp"
#include "heisen/statistics.hpp"

namespace heisen {

enum class Verdict : std::uint8_t { clean, findings, inconclusive, error };

/// What was seen, and what stood in the way of seeing more.
struct Evidence {
  std::vector<Finding> findings{};    ///< Merged, first cause first.
  std::uint64_t suppressed = 0;       ///< Findings that suppression rules hid.
  std::vector<std::string> gaps{};    ///< What was not checked, and why.
  std::vector<std::string> errors{};  ///< Why the job could not be done.
  std::vector<std::string> notes{};   ///< Worth knowing, with no effect on the verdict.

  bool operator==(const Evidence&) const = default;
};

enum class Role : std::uint8_t { buggy, fixed };

enum class Outcome : std::uint8_t {
  reproduced,    ///< A buggy variant showed its bug.
  held,          ///< A fixed variant passed every trial.
  cannot_show,   ///< A buggy variant passed, as its scenario says that it must on this hardware.
  other_bug,     ///< A buggy variant showed only another kind of bug.
  failed,        ///< A fixed variant failed.
  inconclusive,  ///< A bug never showed, or something went unchecked.
  error,         ///< The variant could not be run.
  dormant,       ///< A buggy variant passed here, and showed its bug at another setting of the sweep.
  skipped,       ///< The device lacks what the variant needs, so it did not run.
};

/// How trials reached the device.
enum class TrialPath : std::uint8_t { plain, graph };

/// The first element that an oracle refused.
struct Mismatch {
  std::string buffer{};
  std::uint64_t index = 0;
  std::string expected{};
  std::string actual{};
  std::uint64_t trial = 0;

  bool operator==(const Mismatch&) const = default;
};

/// Trials number first_trial to first_trial + trials - 1 of one variant.
struct VariantResult : Evidence {
  std::string name{};
  Role role = Role::fixed;
  std::optional<Kind> bug{};          ///< What a buggy variant declares.
  std::string cannot_show_because{};  ///< Why this back end may not show that bug, or skips the variant.
  Outcome outcome = Outcome::inconclusive;
  std::uint64_t first_trial = 0;
  std::uint64_t trials = 0;
  std::uint64_t failures = 0;      ///< Trials with a wrong result, a CUDA error, or a replay that failed.
  bool cut_short = false;          ///< A fault, a gap or an error ended it: later trials do not count.
  std::optional<Rate> provoked{};  ///< Further trials, run under delays and poison.
  std::string plan{};  ///< The plan that a buggy variant's provoked trials ran under, as --provoke takes it.
  std::optional<Mismatch> first_mismatch{};
  TrialPath path = TrialPath::plain;
  std::uint32_t streams = 1;  ///< Trials in flight at once.
  double seconds = 0;  ///< Spent in trials on a GPU. The CPU back end gives 0, so as to repeat exactly.

  Rate rate() const { return {trials, failures}; }
  bool operator==(const VariantResult&) const = default;
};

struct ParameterValue {
  std::string name{};
  double value = 0;

  bool operator==(const ParameterValue&) const = default;
};

/// One scenario at one setting of its parameters. A sweep gives one of these for each setting.
struct ScenarioResult {
  std::string name{};
  std::string summary{};
  std::string file{};  ///< The plugin.
  std::vector<std::string> tags{};
  std::vector<ParameterValue> parameters{};
  std::vector<VariantResult> variants{};

  bool operator==(const ScenarioResult&) const = default;
};

/// One run of a checked program.
struct RunResult {
  std::uint64_t seed = 0;
  std::string policy{};              ///< Empty on a GPU.
  std::string plan{};                ///< How a GPU provoked it; empty for not at all.
  std::optional<int> exit_status{};  ///< Empty when a signal or Heisenlab ended the program.
  bool failed = false;               ///< By its status, a signal, or output that was expected and missing.
  std::uint64_t launches = 0;
  std::uint64_t steps = 0;  ///< Warp-instructions, on the CPU back end.

  bool operator==(const RunResult&) const = default;
};

struct QuotedLine {
  std::uint32_t line = 0;
  std::string text{};

  bool operator==(const QuotedLine&) const = default;
};

// Another name for it, unless setup.cuh came first and took that for its own.
#ifndef HEISEN_HAS_SOURCE_LINE
#define HEISEN_HAS_SOURCE_LINE
using SourceLine = QuotedLine;
#endif

/// What reports need of a file that findings name, so that they can be made on a machine without it.
struct SourceFile {
  std::string file{};               ///< As locations spell it.
  std::string repository_path{};    ///< From the root of its repository; empty when it is in none.
  std::vector<QuotedLine> lines{};  ///< Those around the locations, in order.

  bool operator==(const SourceFile&) const = default;
};

struct ShardResult : Shard {
  std::string record{};  ///< JSON for merge_reports alone.

  bool operator==(const ShardResult&) const = default;
};

/// Its own evidence is that of a checked program, or else what belongs to no single variant.
struct Result : Evidence {
  std::string backend{};  ///< "cpu" or "gpu".
  std::string device{};   ///< Known when scenarios ran.
  std::uint64_t seed = 0;
  Verdict verdict = Verdict::inconclusive;
  std::vector<std::string> command{};  ///< The checked program; empty for scenarios.
  std::vector<RunResult> runs{};
  std::vector<ScenarioResult> scenarios{};
  std::vector<SourceFile> sources{};   ///< By file.
  std::optional<ShardResult> shard{};  ///< Set when this is one of several parts.

  bool operator==(const Result&) const = default;
};

/// The spellings that reports use.
std::string_view to_string(Verdict verdict);
std::string_view to_string(Role role);
std::string_view to_string(Outcome outcome);
std::string_view to_string(TrialPath path);

/// 0, 1, 4 or 3, as scenario-runner exits.
int exit_code(Verdict verdict);

}  // namespace heisen
