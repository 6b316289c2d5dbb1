#include "backends/cpu/context/graph.hpp"

#include <algorithm>
#include <set>

namespace heisen::context {
namespace {

cpu::Launch* launch_if_any(Operation& operation) {
  return operation.work.empty() ? nullptr : std::get_if<cpu::Launch>(&operation.work.front());
}

}  // namespace

NodeId Graph::add(Operation operation, std::span<const NodeId> after) {
  for (NodeId earlier : after) {
    require(m_nodes.contains(earlier) && std::ranges::count(after, earlier) == 1);
  }
  m_has_memory_nodes |= operation.memory != 0 || (operation.child && operation.child->has_memory_nodes());
  const auto node = new_handle<NodeId>();
  m_nodes[node] = {std::move(operation), {after.begin(), after.end()}};
  return node;
}

void Graph::remove(NodeId node) {
  require(!m_has_memory_nodes);
  m_nodes.erase(node);
  for (auto& [handle, other] : m_nodes) std::erase(other.after, node);
}

void Graph::add_edge(NodeId from, NodeId to) {
  Nodes& after = at(to).after;
  require(m_nodes.contains(from) && from != to && std::ranges::count(after, from) == 0);
  after.push_back(from);
}

void Graph::remove_edge(NodeId from, NodeId to) {
  require(!m_has_memory_nodes && std::erase(at(to).after, from) == 1);
  at(to).partial_edges.erase(from);
}

void Graph::set_edge_kind(NodeId from, NodeId to, EdgeKind kind) {
  if (kind == EdgeKind{}) return;
  require(launch_if_any(at(from).operation) != nullptr && kind.to_port == 0 && kind.type <= 1 &&
          kind.from_port <= EdgeKind::at_launch);
  require(kind.is_programmatic() ? launch_if_any(at(to).operation) != nullptr
                                 : kind.from_port == EdgeKind::at_launch);
  at(to).partial_edges[from] = kind;
}

bool Graph::has_conditional_nodes() const {
  return std::ranges::any_of(
      m_nodes, [](const auto& entry) { return entry.second.operation.type == NodeType::conditional; });
}

Graph* Graph::find_holder(NodeId node) {
  if (m_nodes.contains(node)) return this;
  for (const auto& [handle, other] : m_nodes) {
    for (const std::shared_ptr<Graph>& body : other.operation.bodies) {
      if (Graph* holder = body->find_holder(node)) return holder;
    }
  }
  return nullptr;
}

Graph& Graph::holder_of(NodeId node) { return required(find_holder(node)); }

Node& Graph::at(NodeId node) {
  const auto found = m_nodes.find(node);
  require(found != m_nodes.end());
  return found->second;
}

Nodes Graph::dependents(NodeId node) const {
  Nodes found;
  for (const auto& [handle, other] : m_nodes) {
    if (std::ranges::count(other.after, node) != 0) found.push_back(handle);
  }
  return found;
}

Nodes Graph::in_order() const {
  Nodes order;
  std::map<NodeId, std::size_t> waits_for;
  std::map<NodeId, Nodes> followers;
  for (const auto& [handle, node] : m_nodes) {
    waits_for[handle] = node.after.size();
    if (node.after.empty()) order.push_back(handle);
    for (NodeId earlier : node.after) followers[earlier].push_back(handle);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (NodeId follower : followers[order[i]]) {
      if (--waits_for[follower] == 0) order.push_back(follower);
    }
  }
  require(order.size() == m_nodes.size());
  return order;
}

bool Graph::ends_in(Nodes last) const {
  std::set<NodeId> reached;
  while (!last.empty()) {
    const auto node = m_nodes.find(last.back());
    last.pop_back();
    if (node == m_nodes.end() || !reached.insert(node->first).second) continue;
    last.insert(last.end(), node->second.after.begin(), node->second.after.end());
  }
  return reached.size() == m_nodes.size();
}

void Graph::replace(NodeId node, const Operation& operation) {
  require(operation.type == at(node).operation.type && operation.memory == 0);
  const cpu::Launch* before = launch_if_any(at(node).operation);
  const bool cooperative = before != nullptr && before->cooperative,
             starts_early = before != nullptr && before->starts_early;
  const auto* after = operation.work.empty() ? nullptr : std::get_if<cpu::Launch>(&operation.work.front());
  const bool keeps_cluster =
      before != nullptr && after != nullptr && before->names_cluster && !after->names_cluster;
  const cpu::Extent cluster = keeps_cluster ? before->cluster : cpu::Extent{};
  for (std::size_t axis = 0; keeps_cluster && axis < cluster.size(); ++axis)
    require(after->grid[axis] % cluster[axis] == 0, Error::invalid_cluster_size);
  // A copy leaves the bytes where they are, for a program that holds the node's own arguments.
  at(node).operation = operation;
  if (cpu::Launch* launch =
          launch_if_any(at(node).operation)) {  // A node's attributes are not among its parameters.
    launch->cooperative = cooperative;
    launch->starts_early = starts_early;
    if (keeps_cluster) launch->cluster = cluster;
    launch->names_cluster |= keeps_cluster;
  }
}

void Graph::enable(NodeId node, bool enabled) {
  require(is_device_work(at(node).operation.type));
  at(node).enabled = enabled;
}

Graph Graph::clone() const {
  require(!m_has_memory_nodes && !has_conditional_nodes(), Error::not_supported);
  std::map<NodeId, NodeId> renamed;
  for (const auto& [handle, node] : m_nodes) renamed[handle] = new_handle<NodeId>();
  Graph copy;
  copy.user_objects = user_objects;
  for (const auto& [handle, node] : m_nodes) {
    Node& twin = copy.m_nodes[renamed[handle]] = node;
    twin.original = handle;
    for (NodeId& earlier : twin.after) earlier = renamed[earlier];
    twin.partial_edges.clear();
    for (const auto& [earlier, kind] : node.partial_edges) twin.partial_edges[renamed[earlier]] = kind;
  }
  return copy;
}

Update Graph::update_from(const Graph& other) {
  if (other.m_nodes.size() != m_nodes.size()) return Update::topology_changed;
  std::map<NodeId, NodeId> counterpart;
  auto mine = m_nodes.begin();
  for (const auto& [handle, node] : other.m_nodes) counterpart[handle] = (mine++)->first;
  const auto to_mine = [&](NodeId theirs) { return counterpart[theirs]; };
  for (const auto& [handle, node] : other.m_nodes) {
    const Node& twin = at(counterpart[handle]);
    if (!std::ranges::equal(node.after, twin.after, {}, to_mine)) return Update::topology_changed;
    if (node.operation.type != twin.operation.type) return Update::node_type_changed;
    if (node.operation.bodies.size() != twin.operation.bodies.size()) return Update::topology_changed;
    for (NodeId earlier : node.after) {
      if (node.edge_from(earlier) != twin.edge_from(counterpart[earlier])) return Update::topology_changed;
    }
  }
  for (const auto& [handle, node] : other.m_nodes) at(counterpart[handle]).operation = node.operation;
  user_objects = other.user_objects;
  conditions = other.conditions;
  return Update::done;
}

Graph& graph_holding(GraphTable& graphs, NodeId node) {
  for (auto& [handle, graph] : graphs) {
    if (graph.nodes().contains(node)) return graph;
  }
  throw Refusal{Error::invalid_value};
}

}  // namespace heisen::context
