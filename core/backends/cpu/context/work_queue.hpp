#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "backends/cpu/context/allocations.hpp"
#include "backends/cpu/context/callbacks.hpp"
#include "backends/cpu/context/doubts.hpp"
#include "backends/cpu/context/gate.hpp"

namespace heisen::context {

/// Hands work to the device and runs it when the host waits. Every wait may leave the gate for a while,
/// so its caller must hold on to nothing that another thread could destroy.
class WorkQueue {
 public:
  WorkQueue(cpu::Device& device, Gate& gate, host_watch::PageGuard& guard, Allocations& allocations,
            Callbacks& callbacks, Reporter& reporter)
      : m_device(device),
        m_gate(gate),
        m_guard(guard),
        m_allocations(allocations),
        m_callbacks(callbacks),
        m_reporter(reporter) {}

  void set_scrutiny(cpu::Scrutiny scrutiny) { m_scrutiny = scrutiny; }
  /// Returns the ticket of the last part, or of a marker when there is none. Never leaves the gate.
  cpu::Ticket enqueue(std::vector<cpu::Work> parts, std::uint64_t queue, std::vector<cpu::Ticket> after,
                      const cpu::HostCall& call);
  std::uint64_t new_queue() { return ++m_queues; }
  void note_unsupported(const std::string& what) { m_reporter.note_unsupported(what); }
  std::uint64_t enqueued() const { return m_enqueued; }

  /// Runs until `ticket` has ended, or all work when it is null. That alone orders nothing.
  void wait(const cpu::Ticket& ticket) { wait(ticket, false); }
  /// Waits, and orders the host after the work.
  void synchronize(const cpu::Ticket& ticket);
  /// Runs a little, and more each time that the answer is no, as the first few about any work are. A yes
  /// orders the host after the work, unless the program throws it away.
  bool query(std::span<const cpu::Ticket> tickets);
  /// Runs at most `steps`, and neither leaves the gate nor throws. Callbacks that are held back stay so.
  cpu::Progress advance(const cpu::Ticket& ticket, std::uint64_t steps, bool will_acknowledge = false);
  /// The same for a host that keeps looking: once nothing else can run, the callbacks do.
  cpu::Progress serve_poll(const cpu::Ticket& ticket, std::uint64_t steps);
  /// Runs as far as the work gets without the host, and neither leaves the gate nor throws.
  cpu::Progress run_until_stalled();
  /// Runs older work once much has piled up, as a real device's full queue makes the host wait.
  void limit_backlog();
  bool has_waiters() const { return m_waiters != 0; }

  /// Throws the sticky error, if there is one.
  void require_health() const;
  void forget_work();

  /// Unless `is_running` is set, runs `work` inside the gate on a thread of the back end's own, which cannot
  /// end a stall. It stays set as long as that runs, and unset if no thread can be had.
  void start_helper_thread(bool& is_running, std::function<void()> work);
  bool has_other_threads() const;

 private:
  using Clock = std::chrono::steady_clock;
  /// How long the device has been stalled with no sign of life from the host.
  struct Stall {
    std::uint64_t host_activity = 0;
    Clock::time_point since{};
  };

  void wait(const cpu::Ticket& ticket, bool will_acknowledge);
  cpu::Progress run_in_turns(const cpu::Ticket& ticket, bool will_acknowledge);
  cpu::Ticket enqueue(cpu::Submission submission);
  cpu::Ticket enqueue_and_replay(cpu::Submission submission);
  std::uint64_t host_activity() const { return m_enqueued + m_guard.writes_seen(); }
  Clock::duration age(Stall& stall) const;
  bool wait_for_other_threads(Stall& stall);
  void let_other_threads_enqueue();
  void give_up();
  // In misled_host.cpp.
  void limit_misled_host();
  void watch_misled_host();

  cpu::Device& m_device;
  Gate& m_gate;
  host_watch::PageGuard& m_guard;
  Allocations& m_allocations;
  Callbacks& m_callbacks;
  Reporter& m_reporter;
  unsigned m_pauses = 0;
  bool m_watches_misled_host = false;
  cpu::Scrutiny m_scrutiny = cpu::Scrutiny::full;
  std::uint64_t m_queues = 0, m_enqueued = 0;
  int m_waiters = 0, m_helper_threads = 0;
  unsigned m_failed_queries = 0;
  Doubts m_doubts{m_device};
  Stall m_query_stall;
  std::size_t m_backlog_bytes = 0;  ///< Held by work since `m_backlog_mark`, roughly.
  cpu::Ticket m_backlog_mark, m_newest;
};

}  // namespace heisen::context
