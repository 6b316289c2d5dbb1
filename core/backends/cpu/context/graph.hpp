// A CUDA graph as a value. An executable graph is a copy, whose nodes keep their handles.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/cpu/context/handles.hpp"
#include "backends/cpu/device/work.hpp"

namespace heisen::context {

class Graph;
using Nodes = std::vector<NodeId>;

enum class NodeType : std::uint8_t {
  empty,
  kernel,
  copy,
  fill,
  host,
  child,
  event_wait,
  event_record,
  allocation,
  free,
  conditional
};

constexpr bool is_device_work(NodeType type) {
  return type == NodeType::kernel || type == NodeType::copy || type == NodeType::fill;
}

enum class Update : std::uint8_t { done, topology_changed, node_type_changed };

/// What one call asks of a stream, and what one node of a graph does.
struct Operation {
  NodeType type = NodeType::empty;
  std::vector<cpu::Work> work{};  ///< In order. A 3-D copy may have several parts.
  cpu::HostCall call{};
  EventId event{};  ///< Of a record or wait node.
  std::shared_ptr<const Graph> child{};
  FunctionId function{};    ///< Of a kernel node.
  cpu::Address memory = 0;  ///< Of an allocation or free node.
  /// Of a conditional node. Its work has no bodies until it is launched.
  std::shared_ptr<std::vector<GraphId>> body_ids{};
  std::vector<std::shared_ptr<Graph>> bodies{};  ///< Copies of those, in an executable graph.
};

/// As CUDA's edge data, which is all zeros for a full dependency.
struct EdgeKind {
  static constexpr std::uint8_t at_trigger = 1, at_launch = 2;
  std::uint8_t from_port = 0, to_port = 0, type = 0;

  /// The later kernel may start early, and can wait for the earlier one.
  bool is_programmatic() const { return type != 0; }
  bool operator==(const EdgeKind&) const = default;
};

/// What a conditional node reads. Its address is its handle.
struct Condition {
  cpu::Address address = 0;
  std::optional<std::uint32_t> initial{};  ///< Without, each launch leaves it undefined.
  bool has_node = false;
};

struct Node {
  Operation operation{};
  Nodes after{};
  NodeId original{};  ///< What it was cloned from.
  bool enabled = true;
  std::vector<void*> arguments{};  ///< Lent to a program that asks for a kernel node's parameters.
  std::map<NodeId, EdgeKind> partial_edges{};  ///< Those of `after` that are not full dependencies.

  EdgeKind edge_from(NodeId earlier) const {
    const auto found = partial_edges.find(earlier);
    return found != partial_edges.end() ? found->second : EdgeKind{};
  }
};

/// Graphs share it: see user_objects.hpp.
struct UserObject {
  std::function<void()> destroy{};
  cpu::HostCall call{};
  std::vector<cpu::Ticket> last_launches{};  ///< One for each executable graph that has held it.
};

class Graph {
 public:
  NodeId add(Operation operation, std::span<const NodeId> after);
  void remove(NodeId node);
  void add_edge(NodeId from, NodeId to);
  void remove_edge(NodeId from, NodeId to);
  /// Only an edge between kernels can be partial.
  void set_edge_kind(NodeId from, NodeId to, EdgeKind kind);

  Node& at(NodeId node);
  /// In the order in which they were added.
  const std::map<NodeId, Node>& nodes() const { return m_nodes; }
  Nodes dependents(NodeId node) const;
  /// Each after those it depends on. A cycle is refused.
  Nodes in_order() const;
  /// True when every node is one of `last`, or comes before one.
  bool ends_in(Nodes last) const;
  /// Such a graph cannot lose a node or an edge, be cloned, or have two instances at once.
  bool has_memory_nodes() const { return m_has_memory_nodes; }
  /// Such a graph cannot be cloned, be a child, or have two instances at once.
  bool has_conditional_nodes() const;
  /// In an executable graph, this one or the body that has the node.
  Graph& holder_of(NodeId node);

  /// Gives a node another operation of the same type.
  void replace(NodeId node, const Operation& operation);
  void enable(NodeId node, bool enabled);

  /// A copy whose nodes have handles of their own.
  Graph clone() const;
  /// Takes the operations of a graph of the same shape, or changes nothing and says why.
  Update update_from(const Graph& other);

  ExecutableId last_instance{};
  GraphId body_of{};  ///< The graph of the conditional node that owns it.
  std::vector<Condition> conditions{};
  std::map<std::shared_ptr<UserObject>, std::uint64_t> user_objects{};  ///< With its number of references.

 private:
  Graph* find_holder(NodeId node);

  std::map<NodeId, Node> m_nodes;
  bool m_has_memory_nodes = false;
};

using GraphTable = HandleTable<GraphId, Graph>;

Graph& graph_holding(GraphTable& graphs, NodeId node);

}  // namespace heisen::context
