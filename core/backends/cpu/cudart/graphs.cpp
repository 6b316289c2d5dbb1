// A graph's shape, and instantiating and launching it.
#include <algorithm>

#include "backends/cpu/context/conditional_nodes.hpp"
#include "backends/cpu/context/graph_rules.hpp"
#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen::cudart;

namespace {

/// With no room given, only the count is wanted. Room that is left over is cleared.
void give_nodes(const Nodes& nodes, cudaGraphNode_t* room, std::size_t* count,
                cudaGraphEdgeData* edges = nullptr, const std::vector<EdgeKind>& kinds = {}) {
  require(edges == nullptr || room != nullptr);
  const std::size_t wanted = room != nullptr ? required(count) : 0;
  for (std::size_t i = 0; i < wanted; ++i) {
    room[i] = i < nodes.size() ? handle_of(nodes[i]) : nullptr;
    const EdgeKind kind = i < kinds.size() ? kinds[i] : EdgeKind{};
    if (edges != nullptr) edges[i] = {kind.from_port, kind.to_port, kind.type, {}};
  }
  required(count) = room != nullptr ? std::min(wanted, nodes.size()) : nodes.size();
}

template <class Keep>
cudaError_t give_nodes_if(cudaGraph_t graph, cudaGraphNode_t* room, std::size_t* count, Keep keep,
                          const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context) {
        Nodes nodes;
        for (const auto& [handle, node] : context.graphs.at(id_of(graph)).nodes()) {
          if (keep(node)) nodes.push_back(handle);
        }
        give_nodes(nodes, room, count);
      },
      name);
}

cudaError_t change_edges(void (Graph::*change)(NodeId, NodeId), cudaGraph_t graph,
                         const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         const cudaGraphEdgeData* edges, std::size_t count,
                         const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context) {
        const Nodes sources = nodes_of(context, from, nullptr, count),
                    targets = nodes_of(context, to, nullptr, count);
        for (std::size_t i = 0; i < count; ++i) {
          Graph& whole = context.graphs.at(id_of(graph));
          (whole.*change)(sources[i], targets[i]);
          if (change == &Graph::add_edge) whole.set_edge_kind(sources[i], targets[i], edge_at(edges, i));
        }
      },
      name);
}

cudaGraphNodeType type_of(NodeType type) {
  switch (type) {
    case NodeType::empty: break;
    case NodeType::kernel: return cudaGraphNodeTypeKernel;
    case NodeType::copy: return cudaGraphNodeTypeMemcpy;
    case NodeType::fill: return cudaGraphNodeTypeMemset;
    case NodeType::host: return cudaGraphNodeTypeHost;
    case NodeType::child: return cudaGraphNodeTypeGraph;
    case NodeType::event_wait: return cudaGraphNodeTypeWaitEvent;
    case NodeType::event_record: return cudaGraphNodeTypeEventRecord;
    case NodeType::allocation: return cudaGraphNodeTypeMemAlloc;
    case NodeType::free: return cudaGraphNodeTypeMemFree;
    case NodeType::conditional: return cudaGraphNodeTypeConditional;
  }
  return cudaGraphNodeTypeEmpty;
}

cudaGraphExecUpdateResult result_of(Update update) {
  if (update == Update::done) return cudaGraphExecUpdateSuccess;
  return update == Update::topology_changed ? cudaGraphExecUpdateErrorTopologyChanged
                                            : cudaGraphExecUpdateErrorNodeTypeChanged;
}

// Uploading and priorities change how soon work runs, and promise no order.
cudaError_t make_instance(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags,
                          const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context) {
        require(executable != nullptr);
        require_flags(flags, cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                                 cudaGraphInstantiateFlagDeviceLaunch |
                                 cudaGraphInstantiateFlagUseNodePriority);
        *executable = handle_of(instantiate(context, id_of(graph),
                                            {(flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0,
                                             (flags & cudaGraphInstantiateFlagDeviceLaunch) != 0, flags}));
      },
      name);
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return api([&](Context& context) {
    require(graph != nullptr && flags == 0);
    *graph = handle_of(context.graphs.add({}));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Context& context) {
    for (const auto& [handle, node] : context.graphs.at(id_of(graph)).nodes())
      destroy_bodies(context, node.operation);
    context.graphs.erase(id_of(graph));
    context.user_objects.destroy_unreferenced();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Context& context) {
    required(clone) = handle_of(context.graphs.add(context.graphs.at(id_of(graph)).clone()));
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t original, cudaGraph_t clone) {
  return api([&](Context& context) {
    const auto& nodes = context.graphs.at(id_of(clone)).nodes();
    const auto found =
        std::ranges::find(nodes, id_of(original), [](const auto& entry) { return entry.second.original; });
    require(original != nullptr && found != nodes.end());
    required(twin) = handle_of(found->first);
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&](Context& context) {
    Graph& graph = graph_holding(context.graphs, id_of(node));
    const Operation operation = graph.at(id_of(node)).operation;
    graph.remove(id_of(node));
    destroy_bodies(context, operation);
    context.user_objects.destroy_unreferenced();
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count) {
  return change_edges(&Graph::add_edge, graph, from, to, edges, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                        size_t count) {
  return change_edges(&Graph::remove_edge, graph, from, to, edges, count);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return give_nodes_if(graph, nodes, count, [](const Node&) { return true; });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return give_nodes_if(graph, nodes, count, [](const Node& node) { return node.after.empty(); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& context) {
    Nodes sources, targets;
    std::vector<EdgeKind> kinds;
    for (const auto& [handle, node] : context.graphs.at(id_of(graph)).nodes()) {
      sources.insert(sources.end(), node.after.begin(), node.after.end());
      targets.insert(targets.end(), node.after.size(), handle);
      for (NodeId earlier : node.after) kinds.push_back(node.edge_from(earlier));
    }
    std::size_t room = required(count);
    give_nodes(sources, from, &room);
    give_nodes(targets, to, count, edges, kinds);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& context) {
    const Node& later = graph_holding(context.graphs, id_of(node)).at(id_of(node));
    std::vector<EdgeKind> kinds;
    for (NodeId earlier : later.after) kinds.push_back(later.edge_from(earlier));
    give_nodes(later.after, nodes, count, edges, kinds);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           cudaGraphEdgeData* edges, size_t* count) {
  return api([&](Context& context) {
    Graph& graph = graph_holding(context.graphs, id_of(node));
    const Nodes dependents = graph.dependents(id_of(node));
    std::vector<EdgeKind> kinds;
    for (NodeId later : dependents) kinds.push_back(graph.at(later).edge_from(id_of(node)));
    give_nodes(dependents, nodes, count, edges, kinds);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&](Context& context) {
    required(type) = type_of(graph_holding(context.graphs, id_of(node)).at(id_of(node)).operation.type);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return make_instance(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return make_instance(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  if (parameters == nullptr) return last_error() = cudaErrorInvalidValue;
  const cudaError_t error = make_instance(executable, graph, parameters->flags);
  parameters->errNode_out = nullptr;
  parameters->result_out = error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return error;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](Context& context) {
    context.executables.erase(id_of(executable));
    context.user_objects.destroy_unreferenced();
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return api([&](Context& context) { required(flags) = context.executables.at(id_of(executable)).flags(); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return api([&](Context& context) {
    require(info != nullptr);
    const Update update = context.executables.at(id_of(executable))
                              .graph()
                              .update_from(with_bodies(context, context.graphs.at(id_of(graph))));
    *info = {result_of(update), nullptr, nullptr};
    require(update == Update::done, Error::graph_update_failure);
    context.user_objects.destroy_unreferenced();
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return api([&](Context& context) {
    context.executables.at(id_of(executable))
        .graph()
        .holder_of(id_of(node))
        .enable(id_of(node), enabled != 0);
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return api([&](Context& context) {
    required(enabled) =
        context.executables.at(id_of(executable)).graph().holder_of(id_of(node)).at(id_of(node)).enabled ? 1
                                                                                                         : 0;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Context& context) {
    context.executables.at(id_of(executable));
    context.streams.at(id_of(stream));
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Context& context, const HostCall& call) {
    context.executables.at(id_of(executable))
        .launch(context.streams.at(id_of(stream)), context.streams, context.work_queue, context.allocations,
                call);
  });
}

}  // extern "C"
