// What the mirror is told of the program's calls, and how it is kept from harming the program.
#include "backends/gpu/interpose/session.hpp"

namespace heisen::gpu {

void Session::use_mirror(const std::function<void(Mirroring&)>& use) {
  if (!m_mirrors) return;
  try {
    use(*m_mirroring);
  } catch (const std::exception& error) {
    m_mirrors = false;
    m_journal.note(std::string("not mirrored: all later launches, because the mirror failed: ") +
                   error.what());
  }
}

void Session::tell_mirror(const std::function<void(Mirroring&)>& note) {
  const std::lock_guard lock(m_mutex);
  use_mirror(note);
  publish_news();
}

CUresult Session::enqueued_unknown(CUresult result, CUstream stream, bool is_blocking) {
  return enqueued(result, "", stream, is_blocking,
                  [](mirror::Mirror& mirror, const mirror::Call& call) { mirror.pass(call); });
}

void Session::before_signal(CUstream stream) {
  enqueued(CUDA_SUCCESS, "", stream, false,
           [](mirror::Mirror& mirror, const mirror::Call& call) { mirror.pass_signal(call.stream); });
}

CUresult Session::waited_for(CUresult result, CUstream stream) {
  return enqueued(result, "", stream, true,
                  [](mirror::Mirror& mirror, const mirror::Call& call) { mirror.host_waited(call.stream); });
}

CUresult Session::changed_graph(CUresult result, CUgraphExec graph) {
  return mirrored(result, [&](Mirroring& mirroring) { mirroring.changed(graph); });
}

void Session::finish_mirror(Mirroring::Pending pending, CUstream stream, CUresult result) {
  SessionLock lock(m_mutex);
  const bool was_mirrored = pending.was_mirrored;
  use_mirror([&](Mirroring& mirroring) {
    m_fault_reported |= mirroring.after_launch(lock, pending, stream, result);
  });
  const protocol::Coverage& coverage = m_journal.totals.coverage;
  if (coverage.whole + coverage.in_part != 0) m_ran_rewritten = true;
  if (was_mirrored || m_journal.has_news()) publish();
}

CUresult Session::launch_graph(CUgraphExec graph, CUstream stream,
                               const std::function<CUresult()>& original) {
  if (!m_mirrors) {
    before_transfer(Act::launch, stream);
    return original();
  }
  Mirroring::Pending pending;
  SessionLock lock(m_mutex);
  begin_work();
  use_mirror([&](Mirroring& mirroring) { pending = mirroring.before_launch(lock, graph, stream); });
  lock.unlock();
  before_transfer(Act::launch, stream);
  const CUresult result = original();
  finish_mirror(std::move(pending), stream, result);
  return result;
}

}  // namespace heisen::gpu
