#include "backends/cpu/context/executable.hpp"

#include <optional>
#include <set>
#include <utility>

#include "backends/cpu/detectors/stream_names.hpp"

namespace heisen::context {
namespace {

/// Adds a free of each allocation that the graph makes, and that is still there from its last launch.
void add_leftovers(std::vector<cpu::Work>& frees, const Graph& graph, Allocations& allocations) {
  if (!graph.has_memory_nodes()) return;
  for (const auto& [id, node] : graph.nodes()) {
    const Operation& operation = node.operation;
    if (operation.child) add_leftovers(frees, *operation.child, allocations);
    if (operation.memory == 0) continue;
    const bool is_alive = !required(allocations.starting_at(operation.memory)).freed;
    if (is_alive && operation.type == NodeType::allocation)
      frees.emplace_back(cpu::Release{operation.memory});
  }
}

cpu::Work reset_of(const Condition& condition) {
  if (!condition.initial)
    return cpu::Fill{.to = condition.address, .width = sizeof(std::uint32_t), .forgets = true};
  const auto value = std::make_shared<std::uint32_t>(*condition.initial);
  return cpu::Copy{.to = condition.address,
                   .from = cpu::address_of(value.get()),
                   .width = sizeof *value,
                   .staging = value};
}

void note_launch(const Graph& graph, const cpu::Ticket& before, const cpu::Ticket& launch) {
  for (const auto& [object, references] : graph.user_objects) {
    std::erase(object->last_launches, before);
    object->last_launches.push_back(launch);
  }
  for (const auto& [id, node] : graph.nodes()) {
    if (node.operation.child) note_launch(*node.operation.child, before, launch);
  }
}

}  // namespace

class Executable::Launch {
 public:
  Launch(std::vector<std::uint64_t>& queues, Streams& streams, WorkQueue& work_queue,
         Allocations& allocations)
      : m_queues(queues), m_streams(streams), m_work_queue(work_queue), m_allocations(allocations) {}

  /// Returns the work that ends the graph's branches.
  std::vector<cpu::Ticket> enqueue(const Graph& graph, const std::vector<cpu::Ticket>& start) {
    struct Done {
      cpu::Ticket ticket;
      std::optional<std::uint64_t> free_queue;  ///< The first node to follow takes it over.
      std::vector<cpu::Ticket> before;          ///< What it follows.
    };
    std::map<NodeId, Done> done;
    for (NodeId handle : graph.in_order()) {
      const Node& node = graph.nodes().at(handle);
      std::vector<cpu::Ticket> after = node.after.empty() ? start : std::vector<cpu::Ticket>{};
      std::optional<std::uint64_t> inherited;
      std::vector<std::uint64_t> overtaken;
      for (NodeId earlier : node.after) {
        const EdgeKind edge = node.edge_from(earlier);
        if (edge.is_programmatic()) {
          overtaken.push_back(cpu::Device::id_of(done[earlier].ticket));
        } else if (edge.from_port == EdgeKind::at_launch) {
          after.insert(after.end(), done[earlier].before.begin(), done[earlier].before.end());
          continue;
        }
        after.push_back(done[earlier].ticket);
        if (!inherited) inherited = std::exchange(done[earlier].free_queue, std::nullopt);
      }
      const std::uint64_t queue = inherited ? *inherited : next_queue();
      done[handle] = {enqueue(node, queue, after, std::move(overtaken)), queue, after};
    }
    std::vector<cpu::Ticket> ends = start;
    for (const auto& [handle, node] : done) {
      if (node.free_queue) ends.push_back(node.ticket);
    }
    return ends;
  }

 private:
  /// Appends the graph's nodes to the body, and returns the parts that end its branches.
  std::vector<std::size_t> flatten(const Graph& graph, const std::vector<std::size_t>& start,
                                   cpu::Body& body) {
    std::map<NodeId, std::size_t> last_parts;
    std::set<std::size_t> unfollowed;
    for (NodeId handle : graph.in_order()) {
      const Node& node = graph.nodes().at(handle);
      if (!node.partial_edges.empty())
        m_work_queue.note_unsupported(
            "edges that are not full dependencies, in the body of a conditional node");
      std::vector<std::size_t> after = node.after.empty() ? start : std::vector<std::size_t>{};
      std::optional<std::uint64_t> inherited;
      for (NodeId earlier : node.after) {
        after.push_back(last_parts[earlier]);
        if (unfollowed.erase(after.back()) != 0 && !inherited) inherited = body[after.back()].queue;
      }
      if (node.operation.child) after = flatten(*node.operation.child, after, body);
      const std::uint64_t queue = inherited ? *inherited : next_queue();
      std::vector<cpu::Work> parts = work_of(node);
      if (parts.empty()) parts.emplace_back(cpu::Marker{});
      for (cpu::Work& work : parts)
        body.push_back({std::move(work), queue, node.operation.call, std::exchange(after, {body.size()})});
      unfollowed.insert(last_parts[handle] = body.size() - 1);
    }
    return unfollowed.empty() ? start : std::vector<std::size_t>(unfollowed.begin(), unfollowed.end());
  }

  std::vector<cpu::Work> work_of(const Node& node) {
    if (!node.enabled) return {};
    std::vector<cpu::Work> work = node.operation.work;
    if (node.operation.type != NodeType::conditional) return work;
    const auto bodies = std::make_shared<std::vector<cpu::Body>>();
    for (const std::shared_ptr<Graph>& body : node.operation.bodies)
      flatten(*body, {}, bodies->emplace_back());
    std::get<cpu::Conditional>(work.front()).bodies = bodies;
    return work;
  }

  cpu::Ticket enqueue(const Node& node, std::uint64_t queue, std::vector<cpu::Ticket> after,
                      std::vector<std::uint64_t> overtaken) {
    const Operation& operation = node.operation;
    if (operation.child) after = enqueue(*operation.child, after);
    if (operation.type == NodeType::event_wait)
      after.push_back(m_streams.events().at(operation.event).record);
    std::vector<cpu::Work> work = work_of(node);
    if (auto* launch = work.empty() ? nullptr : std::get_if<cpu::Launch>(&work.front()))
      launch->overtakes = std::move(overtaken);
    cpu::Ticket ticket = m_work_queue.enqueue(std::move(work), queue, std::move(after), operation.call);
    if (operation.type == NodeType::event_record) {
      Event& event = m_streams.events().at(operation.event);
      event = {.is_timed = event.is_timed, .record = ticket};
    }
    if (operation.type == NodeType::allocation) m_allocations.mark_allocated(operation.memory);
    if (operation.type == NodeType::free) m_allocations.mark_freed(operation.memory, operation.call, ticket);
    return ticket;
  }

  std::uint64_t next_queue() {
    if (m_queues_used == m_queues.size())
      m_queues.push_back(note_queue(m_work_queue.new_queue(), detectors::QueueUse::graph_branch));
    return m_queues[m_queues_used++];
  }

  std::vector<std::uint64_t>& m_queues;
  Streams& m_streams;
  WorkQueue& m_work_queue;
  Allocations& m_allocations;
  std::size_t m_queues_used = 0;
};

Executable::Executable(Graph graph, bool frees_on_launch, unsigned long long flags)
    : m_graph(std::move(graph)), m_frees_on_launch(frees_on_launch), m_flags(flags) {
  m_graph.in_order();  // Refuses a cycle.
}

void Executable::launch(Stream& stream, Streams& streams, WorkQueue& work_queue, Allocations& allocations,
                        const cpu::HostCall& call) {
  require(stream.capture.expired(), Error::capture_unsupported);
  std::vector<cpu::Work> preparations;
  add_leftovers(preparations, m_graph, allocations);
  require(preparations.empty() || m_frees_on_launch);
  for (const Condition& condition : m_graph.conditions) preparations.push_back(reset_of(condition));
  const cpu::Ticket start = streams.submit(stream, {.work = std::move(preparations), .call = call}, {m_last});
  const cpu::Ticket before = m_last;
  m_last = streams.submit(stream, {.call = call},
                          Launch(m_queues, streams, work_queue, allocations).enqueue(m_graph, {start}));
  note_launch(m_graph, before, m_last);
}

}  // namespace heisen::context
