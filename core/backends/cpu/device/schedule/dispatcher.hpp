// Moves tasks that are ready through the device: makes blocks resident as room appears, and hands out
// turns as the Scheduler chooses.
//
// Algorithm. One warp runs at a time, for a turn of some instructions, so an execution is an interleaving,
// and the seed decides which. A block stays until it ends, as on a GPU. A warp is in one of five places:
// - with the Scheduler, while any of its lanes works;
// - blocked, while all wait at barriers or for other lanes;
// - lingering after a fence, for some turns or until nothing else can run, if a MemoryModel asks for that;
// - among the Pollers, while all repeat a read of unchanged memory. These get at most one turn in eight until
//   nothing else can run, which lets the awaited thread run under every policy;
// - parked, once the state of their loops repeats too (PollHistory), so that they would go on for ever.
// When only parked warps are left, they go round once more while every access and loop is watched. If nothing
// new happens, the device has stalled. The host may still end that. If it will not, and a thread reads the
// clock, time leaps ahead (Timekeeper). A stall that outlasts this is a deadlock.
//
// Sources. The priority policy follows PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010).
// Putting a waiting thread behind the others is the idea of Musuvathi and Qadeer, "Fair Stateless Model
// Checking" (PLDI 2008).
//
// Deviations. That paper needs the program to yield; here a repeated read stands for it. PCT's bound on the
// chance of finding a bug does not hold, since priorities drop all through a run and pollers are set aside.
//
// Blind spots. Schedules are sampled, never enumerated. A loop that keeps changing memory, polls with plain
// loads, or carries a state that never repeats is not parked, and only a budget ends it. Every try of a count
// is executed. docs/kinds/deadlock.md has the list for users.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backends/cpu/device/exec/environment.hpp"
#include "backends/cpu/device/schedule/abandoned_waits.hpp"
#include "backends/cpu/device/schedule/nested_work.hpp"
#include "backends/cpu/device/schedule/pollers.hpp"
#include "backends/cpu/device/schedule/scheduler.hpp"
#include "backends/cpu/device/schedule/timekeeper.hpp"

namespace heisen::cpu {

class Dispatcher {
 public:
  /// `on_end` is called with each task as it ends.
  Dispatcher(Environment& environment, const SchedulerMaker& make_scheduler, std::uint64_t seed,
             std::function<void(Task&)> on_end);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  void add(Task& task);
  /// The host may have written what parked warps poll, or have finished a host function.
  void notice_host();
  /// Gives one turn and returns the instructions executed; empty when nothing can run. Throws Halted.
  /// The count is wide because GCC returns a narrower optional through memory, which stalls.
  std::optional<std::uint64_t> take_turn();
  /// After a stall; see Device::let_time_pass.
  bool let_time_pass();
  /// Of the oldest launch that is running.
  std::optional<Activity> activity() const;
  void report_deadlock();
  void report_budget_spent(std::uint64_t steps) { m_environment.observer->budget_spent(steps, m_grids); }

  /// If set, it is offered each launch, with a seed, and answers as a Shortcut does.
  std::function<std::optional<std::uint64_t>(Task&, std::uint64_t)> try_shortcut;

 private:
  /// A multiprocessor for each block of a cluster.
  using Places = std::array<unsigned, model::cluster_blocks>;

  /// Returns the instructions executed, which are none unless the shortcut was taken.
  std::uint64_t start(Task& task);
  void occupy(unsigned multiprocessor, const model::Footprint& block);
  /// Takes room for all the blocks, or for none.
  bool place_cluster(const Grid& grid, Places& places);
  void admit_blocks();
  std::optional<unsigned> find_room(const model::Footprint& block) const;
  std::uint32_t run(Warp& warp, const Turn& turn);
  void end_block(Block& block);
  void drop(Grid& grid);
  void resume(Warp& warp);
  void wake_parked();
  LoopState parked_circles() const;
  bool unstick();
  void end_lingering();
  Warp* choose_poller();
  void limit_run_after_fault(const Grid& grid, std::uint32_t steps);

  struct Multiprocessor {
    model::Footprint used{};
    unsigned blocks = 0;
  };

  Environment& m_environment;
  Random m_random;
  std::unique_ptr<Scheduler> m_scheduler;
  NestedWork m_nested_work;
  std::vector<std::unique_ptr<Grid>> m_grids;
  std::array<Multiprocessor, model::multiprocessors> m_multiprocessors{};
  Timekeeper m_time{m_environment};
  Pollers m_pollers;
  AbandonedWaits m_abandoned_waits{m_environment};
  bool m_polled_words_may_differ = false;
  std::vector<Warp*> m_parked;
  std::multimap<std::uint64_t, Warp*> m_lingering;  ///< By the turn at which they go on.
  std::vector<Task*> m_running_on_host;
  std::uint64_t m_turns = 0;
  std::uint64_t m_changes_at_last_stall = 0, m_turn_of_last_stall = 0, m_clock_reads_at_last_waking = 0;
  LoopState m_circles_at_last_stall;
  /// The latest launch to outlive a bad access, and its steps since then or since a block of it ended.
  const Grid* m_faulty_grid = nullptr;
  std::uint64_t m_steps_after_fault = 0;
};

}  // namespace heisen::cpu
