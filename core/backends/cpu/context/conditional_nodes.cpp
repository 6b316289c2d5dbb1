#include "backends/cpu/context/conditional_nodes.hpp"

#include <algorithm>
#include <utility>

namespace heisen::context {
namespace {

bool suits_body(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [](const auto& entry) {
    const Operation& operation = entry.second.operation;
    if (operation.child) return suits_body(*operation.child);
    return is_device_work(operation.type) || operation.type == NodeType::empty ||
           operation.type == NodeType::conditional;
  });
}

/// A node may read a condition of its own graph, or of one that encloses it.
Condition& condition_in_reach(Context& context, GraphId id, cpu::Address address) {
  Graph& graph = context.graphs.at(id);
  const auto found = std::ranges::find(graph.conditions, address, &Condition::address);
  return found != graph.conditions.end() ? *found : condition_in_reach(context, graph.body_of, address);
}

}  // namespace

cpu::Address create_condition(Context& context, GraphId id, std::optional<std::uint32_t> initial,
                              const cpu::HostCall& call) {
  Graph& graph = context.graphs.at(id);
  const cpu::Address address =
      context.device.allocate(cpu::MemoryKind::variable, sizeof(std::uint32_t), call);
  require(address != 0, Error::out_of_memory);
  context.device.name_allocation(address, 0, cpu::Conditional::condition_name);
  graph.conditions.push_back({address, initial});
  return address;
}

Operation conditional_node(Context& context, GraphId graph, cpu::Address condition,
                           cpu::Conditional::Kind kind, unsigned bodies, const cpu::HostCall& call) {
  using enum cpu::Conditional::Kind;
  require(bodies != 0 && (kind == cases || bodies <= (kind == if_else ? 2 : 1)));
  require(!std::exchange(condition_in_reach(context, graph, condition).has_node, true));
  Operation operation{.type = NodeType::conditional,
                      .work = {cpu::Conditional{kind, condition}},
                      .call = call,
                      .body_ids = std::make_shared<std::vector<GraphId>>()};
  Graph body;
  body.body_of = graph;
  while (operation.body_ids->size() < bodies) operation.body_ids->push_back(context.graphs.add(body));
  return operation;
}

Graph with_bodies(Context& context, const Graph& graph) {
  require(std::ranges::all_of(graph.conditions, &Condition::has_node));
  Graph copy = graph;
  for (const auto& [handle, node] : graph.nodes()) {
    if (!node.operation.body_ids) continue;
    for (const GraphId id : *node.operation.body_ids) {
      const auto body = std::make_shared<Graph>(with_bodies(context, context.graphs.at(id)));
      require(suits_body(*body));
      body->in_order();  // Refuses a cycle.
      copy.conditions.insert(copy.conditions.end(), body->conditions.begin(), body->conditions.end());
      copy.at(handle).operation.bodies.push_back(body);
    }
  }
  return copy;
}

void destroy_bodies(Context& context, const Operation& operation) {
  if (!operation.body_ids) return;
  for (const GraphId id : *operation.body_ids) {
    const Graph* body = context.graphs.find(id);
    if (body == nullptr) continue;
    for (const auto& [handle, node] : body->nodes()) destroy_bodies(context, node.operation);
    context.graphs.erase(id);
  }
}

}  // namespace heisen::context
