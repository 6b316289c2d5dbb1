// The order that the program's calls give its work. The mirror's own waits have no part in it.
//
// Where work may be ordered by something that no call shows, such as a flag in memory, it is taken to be.
// That can hide a race, and never makes one up.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "backends/cpu/device/schedule/task_graph.hpp"
#include "backends/gpu/mirror/stream.hpp"

namespace heisen::mirror {

class Order {
 public:
  /// `on_wait` gets TaskGraph::oldest_unfinished_id whenever the host has waited.
  explicit Order(std::function<void(std::uint64_t)> on_wait) : m_on_wait(std::move(on_wait)) {}

  /// Call `end` before the next.
  cpu::Ticket begin(Stream stream, cpu::Work work, const cpu::HostCall& call,
                    std::vector<cpu::Ticket> after = {});
  void end(cpu::Task& task) { m_tasks.end(task, 0); }
  /// For work whose accesses are not known.
  cpu::Ticket mark(Stream stream, std::vector<cpu::Ticket> after = {});
  bool is_last(Stream stream, const cpu::Ticket& ticket) const;

  void record(Event event, Stream stream);
  void wait(Stream stream, Event event);
  void forget(Event event) { m_events.erase(event); }
  /// For when events may have been recorded unseen.
  void forget_events() { m_events.clear(); }

  void host_waited(Stream stream);
  void host_waited(Event event);
  void host_waited_for_all();
  bool is_all_awaited() const { return !m_tasks.has_unacknowledged(); }

  /// The stream's next work may wait for others, or signal them, through memory. Until the host has waited
  /// for that very stream, all work counts as running in the order of the calls.
  void entangle(Stream stream);
  Stream new_branch();
  /// A graph's branch has ended in that stream, and passes its entanglement on.
  void join(Stream branch, Stream stream);
  bool is_entangled() const { return !m_entangled.empty(); }

 private:
  struct Place {
    cpu::Ticket ticket;
    Stream stream;
  };
  struct Entanglement {
    std::uint64_t task_id = 0;
    bool is_blocking = false;
  };

  void add_lasts(std::vector<cpu::Ticket>& after, bool only_blocking);
  void acknowledge(const Place& place);

  std::function<void(std::uint64_t)> m_on_wait;
  cpu::TaskGraph m_tasks;
  std::uint64_t m_next_branch = std::uint64_t{1} << 62;  ///< No stream has such a handle.
  std::map<std::uint64_t, Place> m_lasts;                ///< By stream.
  std::unordered_map<Event, Place> m_events;
  std::map<std::uint64_t, Entanglement> m_entangled;  ///< By stream.
};

}  // namespace heisen::mirror
