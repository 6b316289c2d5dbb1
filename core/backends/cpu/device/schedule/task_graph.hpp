#pragma once

#include <deque>
#include <map>
#include <vector>

#include "backends/cpu/device/schedule/task.hpp"

namespace heisen::cpu {

/// The tasks that the host has not yet acknowledged, and what waits for what.
class TaskGraph {
 public:
  TaskGraph() = default;
  TaskGraph(const TaskGraph&) = delete;
  TaskGraph& operator=(const TaskGraph&) = delete;

  Ticket add(Submission submission);
  /// Returns the tasks that can begin now.
  std::vector<Task*> end(Task& task, std::uint64_t nanoseconds);
  /// An ended task and all that precede it; with null, every ended task.
  void acknowledge(const Task* task);
  /// Ends and acknowledges every task without running it.
  void abandon();

  /// See Device for these two.
  bool has_work_beside(const Task& task) const;
  bool doubt(const Task& task);

  bool has_unfinished() const { return !m_unfinished.empty(); }
  /// Whether some unfinished launch may begin before the one ahead of it has ended.
  bool has_early_starts() const { return m_early_starts != 0; }
  bool has_unacknowledged() const { return !m_queues.empty(); }
  std::uint64_t next_id() const { return m_next_id; }
  /// A task acknowledged at or before this id precedes all that has yet to run.
  std::uint64_t oldest_unfinished_id() const {
    return has_unfinished() ? m_unfinished.begin()->first : m_next_id;
  }

 private:
  bool doubt_queue(std::uint64_t queue, std::uint64_t last_id);
  void acknowledge_queue(std::uint64_t queue, std::uint64_t last_id);
  void drop_unheld();

  std::uint64_t m_next_id = 1;
  std::map<std::uint64_t, std::deque<Ticket>> m_queues;  ///< None is empty.
  std::map<std::uint64_t, Task*> m_unfinished;
  std::uint64_t m_early_starts = 0;
  std::uint64_t m_next_sweep = 0;  ///< An id.
};

}  // namespace heisen::cpu
