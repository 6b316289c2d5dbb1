#pragma once

#include "backends/cpu/device/exec/environment.hpp"
#include "backends/cpu/device/schedule/scheduler.hpp"

namespace heisen::cpu {

/// Runs chosen blocks of a launch one after another, while other threads of the host run the rest. What a
/// block does depends only on the seed, its number and what it reads. The kernel must not tie its blocks.
class LoneBlocks {
 public:
  /// Is given the instructions executed since its last call, and a warp that was at work. It may throw.
  using Report = std::function<void(std::uint64_t steps, const Warp& warp)>;

  LoneBlocks(const LoneLaunch& launch, Observer& observer, protocol::Policy policy, Report report);

  /// Numbers must rise. Throws Halted, also for a block that is stuck or seems never to end.
  void run(std::uint64_t number);
  /// The instructions that no report has counted yet.
  std::uint64_t unreported_steps() const { return m_steps; }

 private:
  void take_turns(Block& block, Scheduler& scheduler);

  Environment m_environment;
  Grid m_grid;
  std::uint64_t m_seed, m_steps = 0;
  SchedulerMaker m_by_policy;
  std::unique_ptr<Scheduler> m_in_order;
  Report m_report;
};

}  // namespace heisen::cpu
