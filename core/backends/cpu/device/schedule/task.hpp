#pragma once

#include <vector>

#include "backends/cpu/device/attachments.hpp"
#include "backends/cpu/device/code/site.hpp"
#include "backends/cpu/device/schedule/runnable.hpp"
#include "backends/cpu/device/work.hpp"

namespace heisen::cpu {

/// The place of a task that another has made: see nested_work.hpp.
struct Nesting {
  Ticket parent{};
  Task* root = nullptr;  ///< The host's task that it descends from.
  std::uint32_t depth = 1;
  std::uint64_t round = 0, lane = 0, serial = 0;
  /// When it became ready, on a count of such moments. All of its root's tasks that did so before
  /// `alone_since` precede it.
  std::uint64_t ready_at = ~std::uint64_t{0}, alone_since = 0;
  Site site{};  ///< Where a thread made it.

  Nesting() = default;
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();
};

/// One enqueued piece of work, and its place in the order that streams, events and the host's waits give.
struct Task : Runnable, std::enable_shared_from_this<Task> {
  static constexpr std::uint64_t never = ~std::uint64_t{0};

  std::uint64_t id = 0;  ///< Rises in the order of enqueueing, from 1. A nested task has its root's.
  Submission submission{};
  /// The id that the next task was to get when the host learnt that this one had ended.
  std::uint64_t acknowledged_at = never;
  /// For other queues, the last task that this one waits for, directly or not. Sorted by queue, and
  /// without those that the host had acknowledged already. For a nested task, its siblings by lane and
  /// serial.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> follows{};

  std::uint32_t unfinished_predecessors = 0;
  std::vector<Task*> successors{};
  bool ended = false;
  bool doubted = false;  ///< See Device::doubt.
  std::uint64_t end_nanoseconds = 0;
  std::unique_ptr<Nesting> nesting{};              ///< Null for the host's own.
  std::vector<std::weak_ptr<Task>> descendants{};  ///< Of a root, until it is acknowledged.
  Attachments attachments{};

  std::uint32_t depth() const { return nesting ? nesting->depth : 0; }
  bool is_launched_by_thread() const { return nesting && nesting->site.op != nullptr; }

  /// True when every execution runs this task to its end before `later` begins. Of a parent and its own
  /// child, it speaks of the parent's threads.
  bool precedes(const Task& later) const;
  /// The same where either is nested.
  bool precedes_in_nest(const Task& later) const;
};

}  // namespace heisen::cpu
