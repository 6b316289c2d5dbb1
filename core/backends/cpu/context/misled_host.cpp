// A host that was given stand-ins for a launch's results may wait for the true ones for ever: by launching
// and copying again and again, or by polling in silence.
#include <csignal>
#include <system_error>
#include <thread>

#include "backends/cpu/context/work_queue.hpp"

namespace heisen::context {
namespace {

constexpr std::uint64_t most_times_misled = 1000;
constexpr std::chrono::seconds longest_misled_silence{5};

void end_misled_program(Reporter& reporter) {
  reporter.add({Gap::Reason::host_awaits_unknown});
  reporter.end_program();
}

}  // namespace

void WorkQueue::limit_misled_host() {
  if (m_reporter.times_host_was_misled() > most_times_misled) end_misled_program(m_reporter);
  if (m_watches_misled_host) return;
  // The program's signals are for the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this] { watch_misled_host(); }).detach();
    m_watches_misled_host = true;
    count_helper_threads(1);
  } catch (const std::system_error&) {  // The next run tries again.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void WorkQueue::watch_misled_host() {
  const std::lock_guard lock(m_gate);
  while (m_reporter.times_host_was_misled() != 0) {
    const std::uint64_t before = m_enqueued + m_device.steps();
    {
      const Gate::Away away(m_gate);
      std::this_thread::sleep_for(longest_misled_silence);
    }
    if (before != m_enqueued + m_device.steps() || has_waiters() || m_reporter.times_host_was_misled() == 0)
      continue;
    run_until_stalled();
    end_misled_program(m_reporter);
  }
  m_watches_misled_host = false;
  count_helper_threads(-1);
}

}  // namespace heisen::context
