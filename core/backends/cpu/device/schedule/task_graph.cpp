#include "backends/cpu/device/schedule/task_graph.hpp"

#include <algorithm>
#include <utility>

namespace heisen::cpu {

bool Task::precedes(const Task& later) const {
  if (nesting || later.nesting) [[unlikely]] {
    return precedes_in_nest(later);
  }
  if (id >= later.id) return false;
  if (acknowledged_at <= later.id || submission.queue == later.submission.queue) return true;
  const auto entry = std::ranges::lower_bound(later.follows, std::pair{submission.queue, id});
  return entry != later.follows.end() && entry->first == submission.queue;
}

Ticket TaskGraph::add(Submission submission) {
  if (m_next_id >= m_next_sweep) drop_unheld();
  auto task = std::make_shared<Task>();
  task->id = m_next_id++;
  std::vector<Ticket> predecessors = std::exchange(submission.after, {});
  task->submission = std::move(submission);
  std::deque<Ticket>& queue = m_queues[task->submission.queue];
  if (!queue.empty()) predecessors.push_back(queue.back());
  queue.push_back(task);
  m_unfinished[task->id] = task.get();
  if (const auto* launch = std::get_if<Launch>(&task->submission.work))
    m_early_starts += launch->starts_early || !launch->overtakes.empty();

  std::map<std::uint64_t, std::uint64_t> follows;
  const auto follow = [&](std::uint64_t other, std::uint64_t id) {
    const auto pending = m_queues.find(other);
    if (other == task->submission.queue || pending == m_queues.end() || pending->second.front()->id > id)
      return;
    follows[other] = std::max(follows[other], id);
  };
  for (const Ticket& predecessor : predecessors) {
    if (!predecessor || predecessor->acknowledged_at != Task::never) continue;
    follow(predecessor->submission.queue, predecessor->id);
    for (const auto& [other, id] : predecessor->follows) follow(other, id);
    if (predecessor->ended) continue;
    predecessor->successors.push_back(task.get());
    ++task->unfinished_predecessors;
  }
  task->follows.assign(follows.begin(), follows.end());
  return task;
}

/// Nobody can ask about an ended task that only its queue holds, so a program that never waits need not keep
/// them all. The last of a queue stays, for the next to follow.
void TaskGraph::drop_unheld() {
  constexpr std::uint64_t fewest_between_sweeps = 1024;
  m_next_sweep = m_next_id + fewest_between_sweeps;
  for (auto& [queue, tasks] : m_queues) {
    const Task* last = tasks.back().get();
    std::erase_if(tasks, [&](const Ticket& task) {
      return task.use_count() == 1 && task->ended && task.get() != last;
    });
    m_next_sweep += tasks.size();
  }
}

std::vector<Task*> TaskGraph::end(Task& task, std::uint64_t nanoseconds) {
  task.ended = true;
  task.end_nanoseconds = nanoseconds;
  m_unfinished.erase(task.id);
  // The kind of work stays, for findings to name; what it held on to goes.
  if (auto* copy = std::get_if<Copy>(&task.submission.work)) copy->staging.reset();
  if (auto* launch = std::get_if<Launch>(&task.submission.work)) {
    launch->parameters = std::vector<std::byte>();
    m_early_starts -= launch->starts_early || !launch->overtakes.empty();
  }
  if (auto* function = std::get_if<HostFunction>(&task.submission.work)) *function = {};
  std::vector<Task*> ready = std::exchange(task.successors, {});
  std::erase_if(ready, [](Task* successor) { return --successor->unfinished_predecessors != 0; });
  return ready;
}

void TaskGraph::acknowledge(const Task* task) {
  if (task == nullptr) {
    for (auto queue = m_queues.begin(); queue != m_queues.end();)
      acknowledge_queue((queue++)->first, Task::never);
  } else if (task->ended && task->acknowledged_at == Task::never) {
    for (const auto& [queue, id] : task->follows) acknowledge_queue(queue, id);
    acknowledge_queue(task->submission.queue, task->id);
  }
}

void TaskGraph::acknowledge_queue(std::uint64_t queue, std::uint64_t last_id) {
  const auto found = m_queues.find(queue);
  if (found == m_queues.end()) return;
  std::deque<Ticket>& tasks = found->second;
  for (; !tasks.empty() && tasks.front()->id <= last_id && tasks.front()->ended; tasks.pop_front()) {
    tasks.front()->acknowledged_at = m_next_id;
    for (const std::weak_ptr<Task>& descendant : std::exchange(tasks.front()->descendants, {})) {
      if (const Ticket held = descendant.lock()) held->acknowledged_at = m_next_id;
    }
  }
  if (tasks.empty()) m_queues.erase(found);
}

bool TaskGraph::has_work_beside(const Task& task) const {
  return std::ranges::any_of(m_queues, [&](const auto& queue) {
    const auto first = std::ranges::partition_point(
        queue.second, [&](const Ticket& other) { return other->precedes(task); });
    return first != queue.second.end() && first->get() != &task && !task.precedes(**first);
  });
}

bool TaskGraph::doubt(const Task& task) {
  bool is_new = doubt_queue(task.submission.queue, task.id);
  for (const auto& [queue, id] : task.follows) is_new |= doubt_queue(queue, id);
  return is_new;
}

// The oldest stands for all, so that a host which adds work between its queries still gets a yes.
bool TaskGraph::doubt_queue(std::uint64_t queue, std::uint64_t last_id) {
  const auto found = m_queues.find(queue);
  if (found == m_queues.end()) return false;
  for (const Ticket& task : found->second) {
    if (task->id > last_id) break;
    if (!std::holds_alternative<Marker>(task->submission.work)) return !std::exchange(task->doubted, true);
  }
  return false;
}

void TaskGraph::abandon() {
  while (has_unfinished()) end(*m_unfinished.begin()->second, 0);
  acknowledge(nullptr);
}

}  // namespace heisen::cpu
