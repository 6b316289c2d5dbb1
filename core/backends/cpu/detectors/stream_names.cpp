#include "backends/cpu/detectors/stream_names.hpp"

#include <map>
#include <mutex>

#include "findings/stacks.hpp"

namespace heisen::detectors {
namespace {

struct KnownQueue {
  QueueUse use = QueueUse::created_stream;
  findings::HostStack made{};
};

struct KnownQueues {
  std::mutex mutex;
  std::map<std::uint64_t, KnownQueue> by_number;
};

KnownQueues& known_queues() {
  static auto* const queues = new KnownQueues;  // Work may be judged while the process exits.
  return *queues;
}

KnownQueue queue_of(const cpu::Task& task) {
  const std::lock_guard lock(known_queues().mutex);
  const auto known = known_queues().by_number.find(task.submission.queue);
  return known != known_queues().by_number.end() ? known->second : KnownQueue{};
}

/// `is_another` is for one that would otherwise have the name of the last.
std::string name_stream(const cpu::Task* task, bool is_another) {
  if (task == nullptr || task->is_launched_by_thread()) return "";
  if (task->submission.queue == legacy_queue) return "the default stream";
  const KnownQueue queue = queue_of(*task);
  const std::string article = is_another ? "another " : "a ";
  if (queue.use == QueueUse::threads_own_stream) return article + "thread's default stream";
  if (queue.use == QueueUse::graph_branch) return article + "branch of a graph";
  const Spot made = queue.made.spot(Act::none);
  if (made.file.empty()) return article + "stream";
  return (is_another ? article : "the ") + "stream from " + findings::name_origin(made);
}

}  // namespace

std::uint64_t note_queue(std::uint64_t queue, QueueUse use) {
  constexpr std::size_t most_known = 4096;
  const KnownQueue known{
      use, use == QueueUse::created_stream ? findings::HostStack::capture() : findings::HostStack{}};
  KnownQueues& queues = known_queues();
  const std::lock_guard lock(queues.mutex);
  // The first to be made are the likeliest to live on.
  if (queues.by_number.size() == most_known) queues.by_number.erase(std::prev(queues.by_number.end()));
  queues.by_number[queue] = known;
  return queue;
}

bool is_part_of_graph(const cpu::Task& task) { return queue_of(task).use == QueueUse::graph_branch; }

void name_streams(Diagnosis& finding, const cpu::Task* first, const cpu::Task* second) {
  const std::string one = name_stream(first, false), other = name_stream(second, false);
  const bool only_looks_equal =
      !one.empty() && one == other && first->submission.queue != second->submission.queue;
  finding.locations[0].stream = one;
  finding.locations[1].stream = only_looks_equal ? name_stream(second, true) : other;
}

}  // namespace heisen::detectors
