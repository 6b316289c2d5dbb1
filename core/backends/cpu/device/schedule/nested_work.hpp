// Work that other work makes: a kernel's child grids, and the bodies of a conditional node.
//
// A task ends only once all its children have, so to the host and to other streams a whole tree is one task.
// A parent's children run in rounds, and a round begins when all before it has ended. The parent's own
// threads, and the children that run beside them, are round 0. Each tail launch is a round of its own, and so
// is each test and each pass of a conditional. Within a round, children are ordered as the host's tasks are,
// by lanes and waits.
//
// That orders whole tasks (Task::precedes). What a child knows of its parent's threads is the race detector's
// business.
//
// Source. The CUDA programming guide, "CUDA Dynamic Parallelism", in its second version, and "Conditional
// Graph Nodes".
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

/// The device runtime's state for one grid.
struct RuntimeState {
  struct Stream {
    std::uint64_t lane = 0;
    Ticket last{};
  };
  /// By handle and 0; an implicit stream by its kind and its block or thread.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Stream> streams;
  std::map<std::uint64_t, Ticket> events;
  std::map<Address, Launch> configured;                ///< By parameter buffer.
  std::map<std::uint64_t, std::uint32_t> last_errors;  ///< By thread.
  std::size_t launches = 0;
};

class NestedWork {
 public:
  using Callback = std::function<void(Task&)>;

  /// `on_end` hears only of the host's tasks.
  NestedWork(Environment& environment, Callback on_ready, Callback on_end);
  ~NestedWork() { m_environment.nested_work = nullptr; }
  NestedWork(const NestedWork&) = delete;
  NestedWork& operator=(const NestedWork&) = delete;

  /// The task has done its own work.
  void finish(Task& task);

  RuntimeState& state_of(Task& parent) { return m_families[&parent].runtime; }
  /// For lanes and handles.
  std::uint64_t new_number() { return ++m_numbers; }
  std::size_t pending_launches() const { return m_pending_launches; }
  /// A thread's child, in round 0. Null tickets are ignored.
  Ticket add_child(const Step& thread, Work work, std::uint64_t lane, const std::vector<Ticket>& after);
  void add_tail(const Step& thread, Work work);

 private:
  struct Family {
    std::size_t unfinished = 0;  ///< In the current round.
    bool has_own_work = true;
    std::uint64_t round = 0;
    std::deque<Ticket> tails{};
    RuntimeState runtime{};
    /// A conditional's last test, until its body has been run.
    std::optional<std::uint32_t> condition{};
  };

  Ticket make_child(Task& parent, Submission submission, std::uint64_t lane);
  Ticket make_child(const Step& thread, Work work, std::uint64_t lane, const std::vector<Ticket>& after);
  void admit(const Ticket& child, Family& family, const std::vector<Ticket>& after);
  void make_ready(Task& child);
  /// Returns false when there is none.
  bool begin_round(Task& parent, Family& family);
  bool continue_conditional(Task& node, const Conditional& conditional, Family& family);

  Environment& m_environment;
  Callback m_on_ready, m_on_end;
  std::unordered_map<Task*, Family> m_families;
  std::unordered_map<Task*, Ticket> m_unfinished;
  std::uint64_t m_numbers = 16, m_moments = 0;
  std::size_t m_pending_launches = 0;
};

}  // namespace heisen::cpu
