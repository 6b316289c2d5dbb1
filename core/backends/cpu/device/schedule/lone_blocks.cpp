#include "backends/cpu/device/schedule/lone_blocks.hpp"

#include <utility>

#include "backends/cpu/device/exec/interpreter.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint64_t steps_between_reports = 1 << 16;
/// One that takes longer may be waiting for another with plain loads.
constexpr std::uint64_t most_steps_of_a_block = 1 << 27;
/// Turns in order are the quickest, and the checks judge by order anyway. But with the checks off, a race
/// within a block should still get its chance to show, so one block in this many follows the policy.
constexpr std::uint64_t policy_period = 64;

}  // namespace

LoneBlocks::LoneBlocks(const LoneLaunch& launch, Observer& observer, protocol::Policy policy, Report report)
    : m_environment{&observer, launch.memory},
      m_grid(launch.task, launch.seed),
      m_seed(launch.seed),
      m_by_policy(by_policy(policy)),
      m_in_order(by_policy(protocol::Policy::in_order)(0)),
      m_report(std::move(report)) {
  m_grid.in_parallel = true;
  observer.grid_started(m_grid, launch.memory);
}

void LoneBlocks::run(std::uint64_t number) {
  Random random(Random(m_seed + number).next());
  Block& block = m_grid.start_alone(number, random.next());
  m_environment.observer->block_started(block);
  for (Warp& warp : block.warps) warp.priority = random.next() | std::uint64_t{1} << 63;
  if (number % policy_period == 0) {
    take_turns(block, *m_by_policy(random.next()));
  } else {
    take_turns(block, *m_in_order);
  }
  if (block.live_warps != 0) throw Halted{Halt::deadlock};
  m_grid.end_block(block);
}

void LoneBlocks::take_turns(Block& block, Scheduler& scheduler) {
  for (Warp& warp : block.warps) scheduler.add(warp, false);
  for (std::uint64_t own_steps = 0; !scheduler.empty();) {
    const Turn turn = scheduler.take();
    auto& warp = static_cast<Warp&>(*turn.runnable);
    const std::uint32_t steps = run_turn(m_environment, warp, turn);
    for (Warp* released : m_environment.released) {
      if (std::exchange(released->state, Warp::State::runnable) != Warp::State::runnable)
        scheduler.add(*released, false);
    }
    m_environment.released.clear();
    if (warp.ready.empty()) {
      warp.state = Warp::State::blocked;
    } else {
      scheduler.add(warp, true);
    }
    if ((own_steps += steps) > most_steps_of_a_block) throw Halted{Halt::budget_spent};
    if ((m_steps += steps) >= steps_between_reports) m_report(std::exchange(m_steps, 0), warp);
  }
}

}  // namespace heisen::cpu
