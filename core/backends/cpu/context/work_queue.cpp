#include "backends/cpu/context/work_queue.hpp"

#include <sys/single_threaded.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "backends/common/replay.hpp"
#include "backends/cpu/host_watch/machine_code.hpp"
#include "findings/source_names.hpp"

namespace heisen::context {
namespace {

using namespace std::chrono_literals;
using cpu::Progress;

/// Between slices, other host threads get their turn and device output is passed on.
constexpr std::uint64_t slice_steps = 1 << 18;
constexpr std::uint64_t first_query_steps = 1 << 12;
constexpr unsigned query_doublings = 8;
/// How long a stalled device waits for a silent host before that is a deadlock.
constexpr auto patience = 5s;
constexpr std::size_t request_bytes = 4096, backlog_limit_bytes = std::size_t{64} << 20;
constexpr std::size_t most_bytes_replayed = std::size_t{4} << 30;
constexpr auto pause_for_other_threads = 20ms;
constexpr unsigned pauses_for_a_thread = 2, pauses_in_all = 16;

/// Since its last wait.
thread_local bool thread_has_launched = false;

Error error_of(cpu::Halt halt) {
  switch (halt) {
    case cpu::Halt::illegal_address: return Error::illegal_address;
    case cpu::Halt::invalid_address_space: return Error::invalid_address_space;
    case cpu::Halt::misaligned_address: return Error::misaligned_address;
    case cpu::Halt::illegal_instruction: return Error::illegal_instruction;
    case cpu::Halt::failed_assertion: return Error::failed_assertion;
    case cpu::Halt::trap: return Error::launch_failure;
    case cpu::Halt::unsupported: return Error::not_supported;
    case cpu::Halt::deadlock:
    case cpu::Halt::budget_spent: return Error::launch_timeout;
  }
  return Error::unknown;
}

/// A real device would not have come back with an error here, so the program cannot be let go on.
bool ends_run(cpu::Halt halt) {
  return halt == cpu::Halt::deadlock || halt == cpu::Halt::unsupported || halt == cpu::Halt::budget_spent;
}

/// Empty when the system does not say. The folder has a link for each thread, and two more.
std::optional<int> threads_in_process() {
  struct stat folder {};
  if (stat("/proc/self/task", &folder) != 0 || folder.st_nlink < 3) return std::nullopt;
  return static_cast<int>(folder.st_nlink) - 2;
}

class Counted {
 public:
  explicit Counted(int& count) : m_count(count) { ++m_count; }
  ~Counted() { --m_count; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

 private:
  int& m_count;
};

}  // namespace

cpu::Ticket WorkQueue::enqueue(std::vector<cpu::Work> parts, std::uint64_t queue,
                               std::vector<cpu::Ticket> after, const cpu::HostCall& call) {
  if (parts.empty()) parts.emplace_back(cpu::Marker{});
  for (cpu::Work& work : parts) {
    m_newest = enqueue({std::move(work), queue, std::exchange(after, {}), call, m_scrutiny});
  }
  return m_newest;
}

cpu::Ticket WorkQueue::enqueue(cpu::Submission submission) {
  ++m_enqueued;
  m_backlog_bytes += request_bytes;
  m_guard.expect_new_work();
  m_reporter.expect_work();
  if (const auto* copy = std::get_if<cpu::Copy>(&submission.work); copy != nullptr && copy->staging) {
    m_backlog_bytes += copy->width * copy->rows;
  }
  m_callbacks.notice_busy_host();
  if (std::holds_alternative<cpu::HostFunction>(submission.work))
    return m_callbacks.enqueue(std::move(submission));
  const auto* computation = std::get_if<cpu::Computation>(&submission.work);
  if (computation != nullptr && computation->counts_as_launch && m_scrutiny == cpu::Scrutiny::full &&
      m_reporter.settings().kernels.empty())
    m_reporter.count_launch();
  const auto* launch = std::get_if<cpu::Launch>(&submission.work);
  thread_has_launched |= launch != nullptr;
  if (launch != nullptr && !launch->is_skipped && m_scrutiny == cpu::Scrutiny::full) {
    if (!m_reporter.admit(*launch)) {
      submission.scrutiny = cpu::Scrutiny::none;
    } else if (m_reporter.settings().replay_passes > 1) {
      return enqueue_and_replay(std::move(submission));
    }
  }
  return m_device.enqueue(std::move(submission));
}

// A profiler runs one kernel at a time. Nothing is acknowledged, so races between streams still show.
cpu::Ticket WorkQueue::enqueue_and_replay(cpu::Submission submission) {
  const cpu::Launch launch = std::get<cpu::Launch>(submission.work);
  const cpu::HostCall call = submission.call;
  const std::string kernel = findings::short_name(cpu::Device::describe(*launch.kernel).name);
  run_until_stalled();
  cpu::Ticket ticket = m_device.enqueue(std::move(submission));
  const Progress progress = run_until_stalled();
  if (progress == Progress::stalled) {
    m_reporter.add({Gap::Reason::replay_stalled, kernel});
  }
  if (progress != Progress::done || m_reporter.has_lost_launches()) return ticket;
  if (m_device.bytes_allocated() > most_bytes_replayed) {
    m_reporter.add({Gap::Reason::replay_too_large, kernel});
    return ticket;
  }

  common::ReplayTarget target;
  for (const cpu::AllocationInfo& info : m_device.allocations()) {
    target.buffers.push_back(
        {cpu::pointer_to(info.address), info.bytes, info.element_bytes, m_allocations.label(info)});
  }
  target.run_pass = [&] { return m_device.rehearse(launch); };
  target.copy = [&](void* to, const void* from, std::size_t bytes) {
    m_device.copy_unobserved(cpu::address_of(to), cpu::address_of(from), bytes);
  };
  target.launch = [&] { return call.stack.spot(Act::launch, kernel); };
  const protocol::BackendSettings& settings = m_reporter.settings();
  if (auto finding = common::replay_launch(target, settings.replay_passes, settings.replay_must_hold)) {
    m_reporter.add(std::move(*finding));
  }
  return ticket;
}

Progress WorkQueue::advance(const cpu::Ticket& ticket, std::uint64_t steps, bool will_acknowledge) {
  m_guard.open();
  const Progress progress = m_device.run(ticket, steps, will_acknowledge);
  if (m_waiters == 0) m_reporter.end_wait();
  m_reporter.run_reruns();
  if (m_reporter.times_host_was_misled() != 0) limit_misled_host();
  if (const auto halt = m_device.halt(); halt && ends_run(*halt)) {
    m_reporter.end_program();
  } else if (halt && m_reporter.is_linked()) {
    m_reporter.add({Gap::Reason::after_fault});
  }
  m_callbacks.acknowledge_ended();
  return progress;
}

Progress WorkQueue::serve_poll(const cpu::Ticket& ticket, std::uint64_t steps) {
  m_callbacks.notice_busy_host();
  const Progress progress = advance(ticket, steps);
  return progress == Progress::stalled && m_callbacks.release(nullptr) ? advance(ticket, steps) : progress;
}

Progress WorkQueue::run_until_stalled() {
  m_callbacks.release(nullptr);
  return advance(nullptr, 0);
}

Progress WorkQueue::run_in_turns(const cpu::Ticket& ticket, bool will_acknowledge) {
  const Counted waiting(m_waiters);
  if (m_device.has_unfinished_work()) m_reporter.begin_wait();
  m_callbacks.release(ticket);
  for (;;) {
    const Progress progress = advance(ticket, slice_steps, will_acknowledge);
    // A kernel may be polling for what a callback writes.
    if (progress == Progress::stalled && m_callbacks.release(nullptr)) continue;
    const bool is_over = progress != Progress::unfinished;
    if (!is_over && !m_gate.flush_output() && !m_gate.has_queue()) continue;
    m_reporter.end_wait();
    if (is_over) return progress;
    const Gate::Away away(m_gate);
    m_reporter.begin_wait();
  }
}

void WorkQueue::wait(const cpu::Ticket& ticket, bool will_acknowledge) {
  const Counted waiting(m_waiters);
  Stall stall;
  while (run_in_turns(ticket, will_acknowledge) == Progress::stalled) {
    if (!wait_for_other_threads(stall)) give_up();
  }
  m_gate.flush_output();
  require_health();
}

void WorkQueue::start_helper_thread(bool& is_running, std::function<void()> work) {
  if (is_running) return;
  // The program's signals are for the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this, &is_running, work = std::move(work)] {
      const std::lock_guard lock(m_gate);
      work();
      is_running = false;
      --m_helper_threads;
    }).detach();
    is_running = true;
    ++m_helper_threads;
  } catch (const std::system_error&) {  // The next call tries again.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool WorkQueue::has_other_threads() const {
  return __libc_single_threaded == 0 && threads_in_process() != m_helper_threads + 1;
}

// One thread's wait orders all threads. So that this does not hide a race between their streams, a thread
// first gives the others a moment to enqueue theirs.
void WorkQueue::let_other_threads_enqueue() {
  thread_local unsigned own_pauses = 0;
  if (!std::exchange(thread_has_launched, false) || own_pauses == pauses_for_a_thread ||
      m_pauses == pauses_in_all || !m_reporter.is_linked() || !has_other_threads())
    return;
  ++own_pauses;
  ++m_pauses;
  const Counted waiting(m_waiters);
  const Gate::Away away(m_gate);
  std::this_thread::sleep_for(pause_for_other_threads);
}

void WorkQueue::synchronize(const cpu::Ticket& ticket) {
  let_other_threads_enqueue();
  wait(ticket, true);
  m_callbacks.note_rivals();
  m_device.acknowledge(ticket);
}

WorkQueue::Clock::duration WorkQueue::age(Stall& stall) const {
  if (stall.host_activity != host_activity() || m_callbacks.any_overdue())
    stall = {host_activity(), Clock::now()};
  return Clock::now() - stall.since;
}

// Each retry lets a polling kernel use up more of its own limit on polls, so retries grow rarer.
bool WorkQueue::wait_for_other_threads(Stall& stall) {
  const Clock::duration waited = age(stall);
  const bool is_alone = !m_callbacks.any_overdue() && !has_other_threads();
  if (is_alone || waited >= patience) return false;
  const auto retry = stall.since + std::min<Clock::duration>(4 * waited + 1ms, patience);
  do {
    {
      m_gate.flush_output();
      const Gate::Away away(m_gate);
      std::this_thread::sleep_for(1ms);
    }
    m_guard.catch_up();
  } while (stall.host_activity == host_activity() && Clock::now() < retry && m_device.has_unfinished_work());
  return true;
}

void WorkQueue::give_up() {
  if (m_device.let_time_pass()) return;
  m_device.give_up();
  m_reporter.end_program();
}

bool WorkQueue::query(std::span<const cpu::Ticket> tickets) {
  if (m_doubts.is_too_early(tickets)) return false;
  const std::uint64_t steps = first_query_steps << std::min(m_failed_queries, query_doublings);
  Progress progress = Progress::done;
  for (const cpu::Ticket& ticket : tickets) {
    if (progress != Progress::done) break;
    m_callbacks.release(ticket);
    progress = serve_poll(ticket, steps);
  }
  if (progress != Progress::stalled) {
    m_query_stall = {};
  } else if (age(m_query_stall) >= patience) {
    give_up();
  }
  m_gate.flush_output();
  require_health();
  m_failed_queries = progress == Progress::done ? 0 : m_failed_queries + 1;
  if (progress != Progress::done) return false;
  if (!m_device.has_unacknowledged_work() || host_watch::discards_result(findings::HostStack::capture()))
    return true;
  m_callbacks.note_rivals();
  for (const cpu::Ticket& ticket : tickets) m_device.acknowledge(ticket);
  return true;
}

void WorkQueue::limit_backlog() {
  if (m_backlog_bytes < backlog_limit_bytes) return;
  m_backlog_bytes = 0;
  if (const cpu::Ticket older = std::exchange(m_backlog_mark, m_newest)) run_in_turns(older, false);
}

void WorkQueue::require_health() const {
  if (const Error sticky = m_reporter.sticky_error(); sticky != Error::none) throw Refusal{sticky, true};
  if (const auto halt = m_device.halt()) throw Refusal{error_of(*halt), true};
}

void WorkQueue::forget_work() {
  m_callbacks.forget_all();
  m_backlog_bytes = m_failed_queries = 0;
  m_backlog_mark = m_newest = nullptr;
}

}  // namespace heisen::context
