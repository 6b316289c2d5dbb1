// Which launches are mirrored, and how much each may cost. Choices go by counts and steps, so a seed repeats
// them. The clock steps in only when the mirror has taken seconds.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <set>

#include "backends/cpu/device/work.hpp"

namespace heisen::mirror {

using Clock = std::chrono::steady_clock;

struct Limit {
  std::uint64_t steps = 0;  ///< Warp-instructions.
  std::size_t pages = 0;
  Clock::duration time{};
};

struct Allowance {
  Limit for_new_blocks{};  ///< Beyond it, no more blocks start.
  Limit for_sample{};      ///< Beyond it, the mirror ends.
  Limit for_waiting{};     ///< The same, for a launch whose blocks wait for each other.
  Limit for_whole{};       ///< The same, for one whose last block sums up.
};

/// What one kernel has had so far.
struct Share {
  std::map<std::array<std::uint32_t, 7>, std::uint64_t> launches{};  ///< By shape.
  std::set<std::uint64_t> settings{};                                ///< The first few; see Sampler::choose.
  std::uint64_t due = 0, mirrors = 0, steps = 0;
  bool has_had_much = false;
  bool has_lacked_time = false;  ///< At its last launch that was due.
};

/// The first, the second, and each power of eight.
bool is_milestone(std::uint64_t count);

class Sampler {
 public:
  /// `step_budget` bounds a launch when all are mirrored; 0 for no bound.
  Sampler(bool takes_all, std::uint64_t step_budget) : m_takes_all(takes_all), m_step_budget(step_budget) {}

  bool takes_all() const { return m_takes_all; }
  /// Counts the launch. Empty when it is not to be mirrored. `setting` stands for its line, its stream and
  /// the state of its pointers: a new one is worth a look, however late it comes.
  std::optional<Allowance> choose(Share& share, const cpu::Launch& launch, std::uint64_t setting);
  void charge(Share& share, std::uint64_t steps, Clock::duration time);
  /// For a launch that was chosen in vain.
  static void charge_for_nothing(Share& share);

 private:
  bool m_takes_all;
  std::uint64_t m_step_budget;
  Clock::time_point m_start = Clock::now();
  Clock::duration m_spent{};
};

}  // namespace heisen::mirror
