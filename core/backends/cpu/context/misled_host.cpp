// A host that was given stand-ins for a launch's results may wait for the true ones for ever: by launching
// and copying again and again, or by polling in silence.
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
  start_helper_thread(m_watches_misled_host, [this] { watch_misled_host(); });
}

void WorkQueue::watch_misled_host() {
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
}

}  // namespace heisen::context
