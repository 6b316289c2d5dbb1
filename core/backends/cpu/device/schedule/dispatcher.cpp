#include "backends/cpu/device/schedule/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/interpreter.hpp"
#include "backends/cpu/device/schedule/transfers.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint64_t turns_between_wakings = 1 << 14;
constexpr std::uint64_t turns_watched_after_stall = 1 << 20;
constexpr std::uint64_t most_steps_after_fault = 1 << 25, steps_for_a_fault = 8;
constexpr std::uint64_t task_nanoseconds = 1000;
constexpr std::size_t workspace_bytes = 64;

/// Keeps the upper `kept` bits of a priority, and draws the others.
std::uint64_t vary(std::uint64_t priority, unsigned kept, Random& random) {
  return (priority >> (64 - kept) << (64 - kept)) | random.next() >> kept;
}

LaneMask ready_lanes(const Warp& warp) {
  LaneMask ready = 0;
  for (const Strand& strand : warp.ready) ready |= strand.lanes;
  return ready;
}

bool only_polls(const Warp& warp) {
  return warp.polls.polling() != 0 && (ready_lanes(warp) & ~warp.polls.polling()) == 0;
}

bool is_still_running(const Task& task) {
  const auto* function = std::get_if<HostFunction>(&task.submission.work);
  return function != nullptr && function->has_returned && !function->has_returned();
}

}  // namespace

Dispatcher::Dispatcher(Environment& environment, const SchedulerMaker& make_scheduler, std::uint64_t seed,
                       std::function<void(Task&)> on_end)
    : m_environment(environment),
      m_random(seed),
      m_scheduler(make_scheduler(m_random.next())),
      m_nested_work(
          environment, [this](Task& child) { add(child); }, std::move(on_end)) {}

Dispatcher::~Dispatcher() {
  m_environment.released.clear();
  m_environment.watch_all = m_environment.yielding = m_environment.lingering = false;
  m_environment.resident_warps = m_environment.outlived_faults = 0;
}

void Dispatcher::add(Task& task) {
  task.priority = m_random.next() | std::uint64_t{1} << 63;
  m_scheduler->add(task, false);
}

std::uint64_t Dispatcher::start(Task& task) {
  m_environment.nanoseconds += task_nanoseconds;
  ++m_environment.changes;
  MemoryModel* const model = m_environment.memory_model;
  if (model != nullptr) model->publish_all();
  for (const auto& grid : m_grids) grid->had_company = true;
  if (!std::holds_alternative<Launch>(task.submission.work)) {
    run_transfer(m_environment, task);
    is_still_running(task) ? m_running_on_host.push_back(&task) : m_nested_work.finish(task);
    return 0;
  }
  if (std::get<Launch>(task.submission.work).is_skipped) {
    m_environment.observer->launch_lost(task, m_environment.memory);
    m_nested_work.finish(task);
    return 0;
  }
  ++m_environment.launches_started;
  const std::uint64_t seed = m_random.next();
  if (const auto steps = try_shortcut ? try_shortcut(task, seed) : std::nullopt) {
    m_time.note_launch(*steps);
    m_nested_work.finish(task);
    return *steps;
  }
  Grid& grid = *m_grids.emplace_back(std::make_unique<Grid>(task, seed));
  grid.number = m_environment.launches_started;
  grid.had_company = m_grids.size() > 1;
  if (model != nullptr && model->takes(grid)) grid.memory_model = model;
  if (grid.launch.cooperative) {
    if (const Allocation* workspace =
            m_environment.memory.allocate(MemoryKind::variable, workspace_bytes, {task.submission.call})) {
      grid.workspace = workspace->base;
    }
  }
  m_environment.observer->grid_started(grid, m_environment.memory);
  admit_blocks();
  return 0;
}

std::optional<unsigned> Dispatcher::find_room(const model::Footprint& block) const {
  std::optional<unsigned> emptiest;
  for (unsigned index = 0; index < model::multiprocessors; ++index) {
    const auto& [used, blocks] = m_multiprocessors[index];
    const bool fits =
        blocks == 0 || (blocks < model::resident_blocks(block) &&
                        used.threads + block.threads <= model::threads_per_multiprocessor &&
                        used.registers + block.registers <= model::registers_per_multiprocessor &&
                        used.shared + block.shared <= model::shared_per_multiprocessor);
    if (fits && (!emptiest || blocks < m_multiprocessors[*emptiest].blocks)) emptiest = index;
  }
  return emptiest;
}

void Dispatcher::occupy(unsigned multiprocessor, const model::Footprint& block) {
  auto& [used, blocks] = m_multiprocessors[multiprocessor];
  used = {used.threads + block.threads, used.registers + block.registers, used.shared + block.shared};
  ++blocks;
}

// A real device has room for the largest cluster. So an idle one takes any, and doubles up its blocks if it
// must.
bool Dispatcher::place_cluster(const Grid& grid, Places& places) {
  const std::uint64_t given_room = grid.launch.resident_blocks * grid.warps_per_block;
  if (given_room != 0 ? m_environment.resident_warps >= given_room : !find_room(grid.footprint)) return false;
  const auto before = m_multiprocessors;
  for (unsigned rank = 0; rank < grid.blocks_per_cluster; ++rank) {
    const std::optional<unsigned> room = find_room(grid.footprint);
    if (!room && given_room == 0 && m_environment.resident_warps != 0) {
      m_multiprocessors = before;
      return false;
    }
    places[rank] = room.value_or(rank % model::multiprocessors);
    occupy(places[rank], grid.footprint);
  }
  return true;
}

void Dispatcher::admit_blocks() {
  for (const auto& grid : m_grids) {
    for (Places places{}; grid->has_blocks_to_start() && place_cluster(*grid, places);) {
      for (Block* block : grid->start_cluster().blocks) {
        m_environment.resident_warps += grid->warps_per_block;
        block->multiprocessor = places[block->rank];
        m_environment.announce(*grid, [&](Observer& each) { each.block_started(*block); });
        const std::uint64_t priority = vary(grid->task.priority, 16, m_random);
        for (Warp& warp : block->warps) {
          warp.priority = vary(priority, 40, m_random);
          warp.rank = block->number * grid->warps_per_block + warp.index;
          m_scheduler->add(warp, false);
        }
      }
    }
  }
}

void Dispatcher::end_block(Block& block) {
  Grid& grid = *block.grid;
  auto& [used, blocks] = m_multiprocessors[block.multiprocessor];
  used = {used.threads - grid.footprint.threads, used.registers - grid.footprint.registers,
          used.shared - grid.footprint.shared};
  --blocks;
  m_environment.resident_warps -= grid.warps_per_block;
  if (&grid == m_faulty_grid) m_steps_after_fault = 0;
  grid.end_block(block);
  m_abandoned_waits.note_end(block);
  if (grid.has_ended()) {
    if (&grid == m_faulty_grid) m_faulty_grid = nullptr;
    if (grid.workspace != 0) m_environment.memory.release(*m_environment.memory.owner(grid.workspace), {});
    m_environment.observer->grid_ended(grid);
    if (grid.memory_model != nullptr) grid.memory_model->grid_ended(grid);
    Task& task = grid.task;
    std::erase_if(m_grids, [&](const auto& running) { return running.get() == &grid; });
    m_nested_work.finish(task);
  }
  admit_blocks();
}

// Each warp gets one more turn, in which it has nothing to run and leaves. So none stays behind in a queue.
void Dispatcher::drop(Grid& grid) {
  grid.is_dropped = true;
  grid.block_count = grid.blocks_started;
  for (Block& block : grid.blocks) {
    for (const unsigned index : EachLane(block.live_warps)) {
      block.warps[index].ready.clear();
      block.warps[index].gathering.clear();
      resume(block.warps[index]);
    }
  }
  m_environment.yielding = false;
  ++m_environment.changes;
  m_environment.observer->launch_lost(grid.task, m_environment.memory);
}

void Dispatcher::resume(Warp& warp) {
  if (warp.state == Warp::State::runnable) return;
  if (warp.state == Warp::State::parked) std::erase(m_parked, &warp);
  warp.state = Warp::State::runnable;
  m_scheduler->add(warp, false);
}

// What a dropped read leaves in its register often becomes a loop's bound. A GPU may fault at such a read, so
// the launch may as well do so later.
void Dispatcher::limit_run_after_fault(const Grid& grid, std::uint32_t steps) {
  const std::uint32_t faults = std::exchange(m_environment.outlived_faults, 0);
  if (faults != 0 && std::exchange(m_faulty_grid, &grid) != &grid) m_steps_after_fault = 0;
  if (&grid != m_faulty_grid) return;
  m_steps_after_fault += steps + faults * steps_for_a_fault;
  if (m_steps_after_fault > most_steps_after_fault) throw Halted{Halt::illegal_address};
}

std::uint32_t Dispatcher::run(Warp& warp, const Turn& turn) {
  const bool polled = only_polls(warp);
  const std::uint64_t changes_before = m_environment.changes;
  if (polled && m_scheduler->empty()) m_abandoned_waits.note_stall(warp);
  m_abandoned_waits.before_turn(*warp.block);
  // What a launch outside the model does may order the threads of one within it.
  if (m_environment.memory_model != warp.block->grid->memory_model) m_environment.memory_model->publish_all();
  std::uint32_t steps = 0;
  try {
    steps = run_turn(m_environment, warp, turn);
  } catch (const Halted& halted) {
    if (halted.reason != Halt::unsupported || !m_environment.outlives_gaps) throw;
    drop(*warp.block->grid);
  }
  m_abandoned_waits.after_turn(*warp.block);
  if (polled && only_polls(warp)) {
    m_time.note_poll(m_pollers.size() + 1);
  } else {
    m_time.note_work(steps);
    m_polled_words_may_differ = true;
  }
  limit_run_after_fault(*warp.block->grid, steps);
  warp.block->grid->steps += steps;
  for (Warp* released : m_environment.released) resume(*released);
  m_environment.released.clear();

  const LaneMask ready = ready_lanes(warp);
  const bool lingers = std::exchange(m_environment.lingering, false);
  if (ready == 0) {
    warp.state = Warp::State::blocked;
    if (warp.block->grid->is_dropped) warp.block->live_warps &= ~lane_bit(warp.index);
    if (warp.block->live_warps == 0) end_block(*warp.block);
  } else if ((ready & ~warp.polls.stuck()) == 0) {
    warp.state = Warp::State::parked;
    m_parked.push_back(&warp);
  } else if (steps < turn.steps && (ready & ~warp.polls.polling()) == 0) {
    m_pollers.add_after_turn(m_environment, warp, m_turns);
    m_polled_words_may_differ |= m_environment.changes != changes_before;
  } else if (lingers) {
    m_lingering.emplace(m_turns + m_random.below(16U << m_random.below(9)), &warp);
  } else {
    m_scheduler->add(warp, true);
  }
  return steps;
}

void Dispatcher::notice_host() {
  m_time.resume();
  m_polled_words_may_differ = true;
  for (Task* task : std::exchange(m_running_on_host, {})) {
    if (is_still_running(*task)) {
      m_running_on_host.push_back(task);
    } else {
      m_nested_work.finish(*task);
    }
  }
  wake_parked();
}

void Dispatcher::wake_parked() {
  m_clock_reads_at_last_waking = m_environment.clock_reads;
  for (Warp* warp : m_parked) {
    warp->polls.reprieve();
    warp->state = Warp::State::runnable;
    m_pollers.add(*warp, m_turns);
  }
  m_parked.clear();
}

LoopState Dispatcher::parked_circles() const {
  LoopState sum;
  for (Warp* warp : m_parked) {
    const LoopState circles = warp->polls.loops().circles(warp->polls.stuck());
    sum = {sum.registers + circles.registers, sum.stack + circles.stack};
  }
  return sum;
}

bool Dispatcher::unstick() {
  const bool progressed =
      std::exchange(m_changes_at_last_stall, m_environment.changes) != m_environment.changes;
  if (progressed) m_time.note_progress();
  // Threads that hand a flag to and fro meet no new fingerprint, but one of them counts.
  const LoopState circles = parked_circles();
  const bool moved = std::exchange(m_circles_at_last_stall, circles) != circles;
  if (!m_parked.empty() && (progressed || moved || !m_environment.watch_all)) {
    m_environment.watch_all = true;
    m_turn_of_last_stall = m_turns;
    wake_parked();
    return true;
  }
  for (const auto& grid : m_grids) {
    for (Block& block : grid->blocks) {
      for (Warp& warp : block.warps) {
        // Lanes that a poller keeps waiting are part of a deadlock, and not at fault.
        if (warp.gathering.empty() || warp.state == Warp::State::parked) continue;
        break_gathering(m_environment, warp);
        resume(warp);
        return true;
      }
    }
  }
  if (!m_parked.empty() && m_environment.clock_reads != m_clock_reads_at_last_waking) m_time.pause();
  return false;
}

bool Dispatcher::let_time_pass() {
  if (!m_time.leap(parked_circles().registers)) return false;
  wake_parked();
  return true;
}

void Dispatcher::end_lingering() {
  while (!m_lingering.empty() && (m_lingering.begin()->first <= m_turns || m_scheduler->empty()))
    m_scheduler->add(*m_lingering.extract(m_lingering.begin()).mapped(), false);
}

Warp* Dispatcher::choose_poller() {
  const bool nothing_else = m_scheduler->empty();
  if (m_pollers.empty() || (!nothing_else && m_turns % 8 != 0)) return nullptr;
  // Not always, or words that keep changing would starve the others.
  if (m_polled_words_may_differ && m_turns % 64 != 0) {
    if (Warp* warp = m_pollers.take_changed(m_environment)) return warp;
    m_polled_words_may_differ = false;
  }
  return nothing_else ? m_pollers.take_oldest() : m_pollers.take_due(m_turns);
}

std::optional<std::uint64_t> Dispatcher::take_turn() {
  if (++m_turns % turns_between_wakings == 0) {
    notice_host();
    if (m_turns - m_turn_of_last_stall > turns_watched_after_stall) m_environment.watch_all = false;
  }
  end_lingering();
  if (m_scheduler->empty() && m_pollers.empty() && !unstick()) return std::nullopt;
  if (Warp* poller = choose_poller()) return run(*poller, {poller, 256});
  const Turn turn = m_scheduler->take();
  if (turn.runnable->is_warp) return run(static_cast<Warp&>(*turn.runnable), turn);
  return start(static_cast<Task&>(*turn.runnable));
}

std::optional<Activity> Dispatcher::activity() const {
  if (m_grids.empty()) return std::nullopt;
  const Grid& grid = *m_grids.front();
  Activity activity{&grid.launch, grid.number, {}, grid.blocks_ended, grid.block_count};
  for (const Block& block : grid.blocks) {
    for (const Warp& warp : block.warps) {
      if (warp.ready.empty()) continue;
      activity.site = warp.ready.front().site();
      return activity;
    }
  }
  return activity;
}

void Dispatcher::report_deadlock() {
  m_environment.observer->deadlock(
      {m_grids, [this](Warp& warp, Address address) { return region_near(m_environment, warp, address); }});
}

}  // namespace heisen::cpu
