#include "backends/cpu/context/background_runner.hpp"

#include <thread>

#include "backends/cpu/host_watch/sleeps.hpp"

namespace heisen::context {
namespace {

using namespace std::chrono_literals;

constexpr auto silence = 250ms;
/// A program that has once waited for a callback depends on the clock anyway, and will wait again.
constexpr auto silence_before_next_callback = 1ms;
constexpr std::uint64_t background_steps = 1 << 16;

void pause(Gate& gate, std::chrono::microseconds length) {
  const Gate::Away away(gate);
  std::this_thread::sleep_for(length);
}

}  // namespace

bool BackgroundRunner::is_needed() const {
  return has_work() && (m_callbacks.any_pending() || m_guard.has_unseen_reads());
}

void BackgroundRunner::start_if_needed() {
  m_guard.settle();
  if (is_needed()) m_work_queue.start_helper_thread(m_started, [this] { watch(); });
}

// A host that waits for a callback may make calls meanwhile, as long as they get nothing done.
std::uint64_t BackgroundRunner::activity() const {
  if (!m_callbacks.any_pending()) return m_calls;
  return m_work_queue.enqueued() + m_device.steps() + host_watch::first_sleeps_ended();
}

void BackgroundRunner::watch() {
  while (is_needed()) {
    const std::uint64_t before = activity();
    const bool expects_wait = m_host_awaits_callbacks && m_callbacks.any_pending();
    pause(m_gate, expects_wait ? silence_before_next_callback : silence);
    if (before != activity() || host_watch::is_any_in_first_sleep() || !is_needed() ||
        m_work_queue.has_waiters())
      continue;
    m_host_awaits_callbacks |= m_callbacks.any_pending();
    run_until_next_call();
  }
}

void BackgroundRunner::run_until_next_call() {
  const std::uint64_t calls = m_calls;
  m_callbacks.release(nullptr);
  do {
    const bool stalled = m_work_queue.advance(nullptr, background_steps) == cpu::Progress::stalled;
    pause(m_gate, stalled ? 1ms : 0ms);
  } while (calls == m_calls && has_work() && !m_work_queue.has_waiters());
}

}  // namespace heisen::context
