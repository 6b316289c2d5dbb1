// Settings in, records out: through the control interface for a worker, and through files for `check`.
#include "backends/gpu/interpose/session.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace heisen::gpu {

static constinit std::atomic<Session*> the_session = nullptr;

Session& Session::get() {
  static auto* const session = the_session = new Session;
  return *session;
}

Session::Session() {
  if (!m_under_check) return;
  configure(m_journal.link()->settings());
  if (m_settings.mirror == protocol::Mirroring::none) return;
  m_mirroring.emplace(m_journal, m_program, m_allocations, m_provoker, m_settings);
  m_mirrors = m_provoker.has_mirror_beside = true;
}

void Session::with_program(const std::function<void(Program&)>& change) {
  const std::lock_guard lock(m_mutex);
  change(m_program);
}

bool Session::loads_ahead() {
  const std::lock_guard lock(m_mutex);
  return m_under_check && !m_provoker.plan().features.empty();
}

void Session::configure(const protocol::BackendSettings& settings) {
  const std::lock_guard lock(m_mutex);
  m_settings = settings;
  m_provoker.set_plan(settings.plan.empty() ? protocol::Plan{} : protocol::Plan::parse(settings.plan));
  m_provoker.begin_trial(settings.seed);
  m_attentive = m_under_check || !m_provoker.plan().features.empty() || settings.replay_passes > 1 ||
                !settings.kernels.empty();
}

void Session::begin_trial(std::uint64_t seed) {
  if (!m_attentive.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(m_mutex);
  m_provoker.begin_trial(seed);
}

void Session::report_error(const std::string& text) {
  const std::lock_guard lock(m_mutex);
  m_journal.error(text);
}

std::string Session::collect() {
  const std::lock_guard lock(m_mutex);
  m_provoker.read_records(m_allocations);
  m_provoker.end_batch();
  m_journal.totals.launches = m_launches.exchange(0);
  m_refusals.forget_all();
  m_has_refusals = false;
  return m_journal.take();
}

bool Session::close_report() {
  end_check();
  const std::lock_guard lock(m_mutex);
  if (m_journal.is_open() || m_journal.has_news()) publish();
  m_journal.close();
  use_mirror([](Mirroring& mirroring) { mirroring.start_anew(); });
  m_launches = 0;
  m_refusals.forget_all();
  m_has_refusals = false;
  return !m_fault_reported;
}

void Session::begin_work() {
  CUcontext context = m_under_check ? current_context() : nullptr;
  if (context == nullptr) return;
  m_contexts.insert(context);
  if (m_checked_process == 0) {
    m_checked_process = m_last_checked_process = getpid();
    // Handlers run in reverse order, and the runtime and the driver have registered theirs by now, so this
    // one runs while the device can still be reached. Work that a later handler starts registers it anew.
    std::atexit([] { get().end_check(); });
    publish();
  }
  if (loads_ahead()) m_provoker.load_ahead(m_program.take_new_kernels());
}

void Session::publish_news() {
  if (m_journal.has_news()) publish();
}

void Session::publish() {
  m_journal.totals.launches = m_launches;
  m_journal.totals.work_pending = m_checked_process != 0;
  m_journal.totals.ran_rewritten = m_ran_rewritten;
  m_journal.flush();
}

void Session::observe(CUresult result) {
  m_provoker.read_records(m_allocations);
  if (auto fault = device_fault(result); fault && m_under_check && !std::exchange(m_fault_reported, true))
    m_journal.add(std::move(*fault));
  publish_news();
}

CUresult Session::after_wait(CUresult result) {
  if (!m_under_check) return result;
  const std::lock_guard lock(m_mutex);
  observe(result);
  return result;
}

CUresult Session::read_context(CUcontext context) {
  std::unique_lock lock(m_mutex);
  if (m_checked_process != getpid() || !m_contexts.contains(context)) return CUDA_SUCCESS;
  lock.unlock();
  const CUresult work = wait_for_context(context);
  lock.lock();
  observe(work);
  if (work == CUDA_SUCCESS)
    for (Diagnosis& damage : m_allocations.check_all_bands(context))
      m_provoker.add_band_damage(std::move(damage));
  return work;
}

void Session::require_finished(CUresult work) {
  if (work != CUDA_SUCCESS && !device_fault(work)) m_journal.add({Gap::Reason::work_never_finished});
}

void Session::report_leaks(CUcontext context) {
  // After a fault nothing can be freed.
  if (!m_settings.leaks || m_fault_reported) return;
  for (Diagnosis& leak : m_allocations.leaks(context)) m_journal.add(std::move(leak));
}

void Session::forget_context(CUcontext context, CUresult work) {
  const std::lock_guard lock(m_mutex);
  require_finished(work);
  if (context != nullptr) report_leaks(context);
  if (m_contexts.contains(context)) use_mirror([](Mirroring& mirroring) { mirroring.forget_context(); });
  m_program.forget_context(context);
  m_provoker.forget_context(context);
  m_allocations.forget_context(context);
  m_contexts.erase(context);
  publish_news();
}

void Session::end_check() {
  // In a forked child, the lock may belong to a thread that is not there.
  if (m_checked_process != getpid()) return;
  std::unique_lock lock(m_mutex);
  for (CUcontext context : std::set(m_contexts)) {
    lock.unlock();
    const CUresult work = read_context(context);
    lock.lock();
    require_finished(work);
  }
  m_provoker.end_batch();
  m_checked_process = 0;
  publish();
}

void Session::end_process() {
  if (m_last_checked_process != getpid()) return;
  const std::lock_guard lock(m_mutex);
  report_leaks(nullptr);
  publish_news();
}

// This library is loaded before the program's, so it is finished after them.
[[gnu::destructor]] static void at_unload() {
  if (Session* session = the_session.load()) session->end_process();
}

}  // namespace heisen::gpu
