// The GPU back end's state, one for the process. The lock is never held across a call that waits for
// the program's work, which may itself be waiting for another host thread.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>

#include "backends/common/launch_chooser.hpp"
#include "backends/common/refusals.hpp"
#include "backends/gpu/interpose/mirroring.hpp"
#include "backends/gpu/interpose/provoker.hpp"
#include "protocol/control.h"

namespace heisen::gpu {

class Session {
 public:
  /// It is never destroyed, since programs call CUDA from their own destructors.
  static Session& get();

  void with_program(const std::function<void(Program&)>& change);
  bool loads_ahead();

  void configure(const protocol::BackendSettings& settings);
  void set_phase(heisen_phase phase) {
    m_in_trial.store(phase == HEISEN_PHASE_TRIAL, std::memory_order_relaxed);
  }
  void begin_trial(std::uint64_t seed);
  void name_buffer(CUdeviceptr buffer, std::size_t element_bytes, const char* name);
  /// Returns the poison, if there is any.
  std::optional<std::uint8_t> forget_contents(CUdeviceptr buffer, std::size_t bytes, CUstream stream);
  std::string collect();
  /// As heisen_close_report.
  bool close_report();
  void report_error(const std::string& text);

  /// `original` makes the program's own call.
  template <class Original>
  CUresult launch(const Launch& launch, const Original& original) {
    if (!m_in_trial.load(std::memory_order_relaxed)) return original();
    if (m_attentive.load(std::memory_order_relaxed)) return launch_attentively(launch, std::cref(original));
    return after_launch(launch, original());
  }
  /// A launch that the runtime refused by itself.
  void refused_by_runtime(const Launch& launch, CUresult error);
  void before_transfer(Act act, CUstream stream) {
    if (m_attentive.load(std::memory_order_relaxed) && m_in_trial) hold_transfer(act, stream);
  }
  /// Work that reaches the device by a way that is not provoked.
  void uncovered_launch(CUfunction function, const void* caller, const char* because);
  /// The program must not see that a captured launch became a twin's.
  void hide_twin(CUDA_KERNEL_NODE_PARAMS& node);
  CUresult launch_graph(CUgraphExec graph, CUstream stream, const std::function<CUresult()>& original);

  // For the mirror, if there is one. Each passes the result on, and does nothing more unless it is a success.

  template <class Note>
  CUresult mirrored(CUresult result, const Note& note) {
    if (result == CUDA_SUCCESS && m_mirrors.load(std::memory_order_relaxed)) tell_mirror(std::cref(note));
    return result;
  }
  /// As Mirroring::enqueued. The name is empty for a call that no finding can name.
  template <class Note>
  CUresult enqueued(CUresult result, const char* name, CUstream stream, bool is_blocking, const Note& note) {
    return mirrored(result, [&](Mirroring& mirroring) {
      mirroring.enqueued(name, stream, is_blocking, std::cref(note));
    });
  }
  CUresult enqueued_unknown(CUresult result, CUstream stream, bool is_blocking);
  CUresult waited_for(CUresult result, CUstream stream);
  CUresult changed_graph(CUresult result, CUgraphExec graph);
  /// Before a call that has a stream wait for, or signal, something other than an event.
  void before_signal(CUstream stream);

  /// Each passes the answer on.
  CUresult after_wait(CUresult result);
  CUresult after_error_query(CUresult result, bool clears);

  /// `real` allocates the given number of bytes at `*address`.
  CUresult allocate(CUdeviceptr* address, std::size_t bytes, const void* caller,
                    const std::function<CUresult(std::size_t)>& real);
  /// An allocation that can have poison, but no bands.
  void adopt(CUdeviceptr address, std::size_t bytes, const void* caller);
  CUresult release(CUdeviceptr address);
  void after_stream_allocation(CUdeviceptr address, std::size_t bytes, const void* caller, CUstream stream);
  void before_stream_release(CUdeviceptr& address, CUstream stream);
  /// Turns a whole allocation, as the program knows it, into the one that the driver made, and back.
  void widen_to_bands(CUdeviceptr& address, std::size_t& bytes);
  void narrow_to_allocation(CUdeviceptr pointer, CUdeviceptr* start, std::size_t* bytes);
  void before_export(CUdeviceptr address);

  /// Waits for a context's work, if it has had any, and reads what that has left. Returns how it ended.
  CUresult read_context(CUcontext context);
  /// `work` is what `read_context` gave.
  void forget_context(CUcontext context, CUresult work);
  /// Call it once nothing can free memory any more.
  void end_process();

 private:
  Session();

  CUresult launch_attentively(const Launch& launch, const std::function<CUresult()>& original);
  CUresult after_launch(const Launch& launch, CUresult result);
  void hold_transfer(Act act, CUstream stream);
  void replay(const Launch& launch, const std::shared_ptr<Kernel>& kernel,
              const std::function<CUresult()>& original);

  void end_check();
  void tell_mirror(const std::function<void(Mirroring&)>& note);
  void finish_mirror(Mirroring::Pending pending, CUstream stream, CUresult result);

  // These need the lock.
  void begin_work();
  /// If the mirror fails, the program goes on without it.
  void use_mirror(const std::function<void(Mirroring&)>& use);
  void add_allocation(const Allocation& allocation);
  void observe(CUresult result);
  void report_leaks(CUcontext context);
  void require_finished(CUresult work);
  void publish_news();
  void publish();

  std::recursive_mutex m_mutex;
  Program m_program;
  Allocations m_allocations;
  common::Journal m_journal{protocol::CheckLink::from_environment(), common::Journal::Pace::on_flush};
  const bool m_under_check = m_journal.link().has_value();
  common::Refusals m_refusals{m_journal};
  Provoker m_provoker{m_journal};
  protocol::BackendSettings m_settings;
  common::LaunchChooser m_chooser;
  std::optional<Mirroring> m_mirroring;
  std::set<CUcontext> m_contexts;  ///< Those that exist and have had work. No other is ever touched.
  int m_checked_process = 0;       ///< The process whose work `check` awaits; a forked child has none.
  int m_last_checked_process = 0;
  bool m_fault_reported = false;

  std::atomic<bool> m_in_trial = true;
  std::atomic<bool> m_attentive = false;  ///< A launch needs more than counting.
  std::atomic<bool> m_mirrors = false;
  std::atomic<bool> m_has_refusals = false;
  std::atomic<bool> m_ran_rewritten = false;
  std::atomic<std::uint64_t> m_launches = 0;
};

}  // namespace heisen::gpu
