#include "backends/cpu/context/graph_rules.hpp"

#include <algorithm>

#include "backends/cpu/context/conditional_nodes.hpp"
#include "backends/cpu/context/entry.hpp"

namespace heisen::context {
namespace {

bool suits_device(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [](const auto& entry) {
    const Operation& operation = entry.second.operation;
    return operation.child ? suits_device(*operation.child)
                           : is_device_work(operation.type) || operation.type == NodeType::empty;
  });
}

bool is_one_row(const Operation& copy) {
  return copy.work.size() == 1 && std::get<cpu::Copy>(copy.work.front()).rows == 1;
}

}  // namespace

Operation host_node(std::function<void()> function, const cpu::HostCall& call) {
  return {NodeType::host, {cpu::HostFunction{std::move(function)}}, call};
}

Operation event_node(Context& context, NodeType type, EventId event, const cpu::HostCall& call) {
  context.streams.events().at(event);
  return {.type = type, .call = call, .event = event};
}

Operation child_node(Context& context, GraphId child, bool moves, const cpu::HostCall& call) {
  const Graph& graph = context.graphs.at(child);
  require((moves || !graph.has_memory_nodes()) && !graph.has_conditional_nodes(), Error::not_supported);
  return {.type = NodeType::child, .call = call, .child = std::make_shared<Graph>(graph)};
}

Operation allocation_node(Context& context, GraphId graph, std::size_t bytes, const cpu::HostCall& call) {
  require(bytes != 0);
  const cpu::Address address =
      context.allocations.allocate({.bytes = bytes, .made_by = call, .graph = graph});
  require(address != 0, Error::out_of_memory);
  return {.type = NodeType::allocation, .work = {cpu::Acquire{address}}, .call = call, .memory = address};
}

Operation free_node(Context& context, GraphId graph, cpu::Address address, const cpu::HostCall& call) {
  Allocation& allocation = required(context.allocations.starting_at(address));
  std::vector<GraphId>& others = allocation.freeing_graphs;
  require(allocation.graph != GraphId{});
  // Once in a graph, and never both in its own and in another.
  require(std::ranges::none_of(others, [&](GraphId other) {
    return other == graph || other == allocation.graph || graph == allocation.graph;
  }));
  others.push_back(graph);
  return {.type = NodeType::free, .work = {cpu::Release{address}}, .call = call, .memory = address};
}

void replace_in_instance(Graph& whole, NodeId node, const Operation& operation) {
  Graph& instance = whole.holder_of(node);
  const Operation& before = instance.at(node).operation;
  require(before.type == operation.type);
  require(operation.type != NodeType::copy || (is_one_row(before) && is_one_row(operation)));
  instance.replace(node, operation);
}

void require_full_dependency(Context& context, EdgeKind edge) {
  if (edge.from_port != 0 || edge.to_port != 0 || edge.type != 0)
    give_up_on(context, "captured graph edges that are not full dependencies (cudaGraphEdgeData)");
}

ExecutableId instantiate(Context& context, GraphId id, const InstanceOptions& options) {
  Graph& graph = context.graphs.at(id);
  require(!options.for_device || (!options.frees_on_launch && !graph.nodes().empty() && suits_device(graph)));
  const bool has_one_instance = graph.has_memory_nodes() || graph.has_conditional_nodes();
  require(graph.body_of == GraphId{} &&
              (!has_one_instance || context.executables.find(graph.last_instance) == nullptr),
          Error::not_supported);
  return graph.last_instance =
             context.executables.add({with_bodies(context, graph), options.frees_on_launch, options.flags});
}

}  // namespace heisen::context
