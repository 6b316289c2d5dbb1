// What the engine or `check` tells a back end, and what a back end says of itself.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "heisen/policy.hpp"

namespace heisen::protocol {

using heisen::Policy;
inline constexpr std::array<std::string_view, 3> policy_names = {"random", "priority", "in-order"};

/// How many of a program's launches the GPU back end also executes on the CPU.
enum class Mirroring : std::uint8_t { none, sample, all };
inline constexpr std::array<std::string_view, 3> mirroring_names = {"none", "sample", "all"};

/// Which launches are checked; the others only run. Each test counts those that have passed the ones above
/// it.
struct LaunchFilter {
  std::vector<std::string> excluded{};  ///< Globs of kernels.
  std::uint64_t skip = 0;
  std::uint64_t count = 0;   ///< 0 for all.
  std::uint64_t sample = 0;  ///< The first so many of each kernel and shape; 0 for all.

  bool operator==(const LaunchFilter&) const = default;
};

struct BackendSettings {
  std::uint64_t seed = 1;
  Policy policy = Policy::random;
  bool checks = true;                  ///< Off: execute only. Faults and deadlocks are still reported.
  std::uint64_t step_budget = 0;       ///< Warp-instructions for a run or a trial; 0 for no limit.
  std::uint32_t replay_passes = 0;     ///< How often each launch runs; 0 or 1 for no replay.
  bool leaks = false;                  ///< Device memory that is still allocated at the end is a finding.
  bool replay_must_hold = false;       ///< A result that replay changes is an error, not a warning.
  std::vector<std::string> kernels{};  ///< Globs of the kernels to check; empty for all.
  std::string plan{};  ///< How the GPU back end provokes trials, as protocol::Plan::text() gives it; empty
                       ///< for not at all.
  Mirroring mirror = Mirroring::none;
  LaunchFilter filter{};     ///< Of the launches of `kernels`.
  unsigned cores = 0;        ///< For the blocks of one launch; 0 for all.
  std::string terminal{};    ///< The file on which to show a long launch's progress; empty for none.
  bool weak_memory = false;  ///< Loads may be served stale values, where PTX allows it.
  bool remedies = false;     ///< Edits that might end a race are tried.

  bool operator==(const BackendSettings&) const = default;
};

struct BackendInfo {
  std::string name{};    ///< "cpu" or "gpu".
  std::string device{};  ///< Empty when there is none; `problem` then says why.
  std::string problem{};
  bool fast_graphs = false;   ///< Batches gain from capture and from several streams.
  bool names_causes = false;  ///< A run with the right result still yields the bug's finding.

  bool operator==(const BackendInfo&) const = default;
};

std::string encode(const BackendSettings& settings);
std::string encode(const BackendInfo& info);
/// These throw std::runtime_error on text that is not such a message.
BackendSettings decode_settings(std::string_view text);
BackendInfo decode_info(std::string_view text);

}  // namespace heisen::protocol
