// Adding nodes to a graph by hand, and changing what they do.
#include "backends/cpu/context/computations.hpp"
#include "backends/cpu/context/conditional_nodes.hpp"
#include "backends/cpu/context/graph_rules.hpp"
#include "backends/cpu/cudart/node_recipes.hpp"
#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen::cudart;
using namespace heisen::cudart::recipes;
namespace cpu = heisen::cpu;

namespace {

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                const Recipe& recipe, const cudaGraphEdgeData* edges = nullptr,
                const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context, const HostCall& call) {
        require(node != nullptr);
        Graph& parent = context.graphs.at(id_of(graph));
        const Nodes earlier = nodes_of(context, after, nullptr, count);
        const NodeId added = parent.add(recipe(context, call), earlier);
        *node = handle_of(added);
        for (std::size_t i = 0; i < count; ++i) parent.set_edge_kind(earlier[i], added, edge_at(edges, i));
      },
      name);
}

/// Changes the node in the executable graph, or without one in the graph that holds it.
cudaError_t set(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t node, const Recipe& recipe,
                const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context, const HostCall& call) {
        const NodeId id = id_of(node);
        if (!executable) return graph_holding(context.graphs, id).replace(id, recipe(context, call));
        replace_in_instance(context.executables.at(id_of(*executable)).graph(), id, recipe(context, call));
      },
      name);
}

Node& kernel_node_at(Context& context, cudaGraphNode_t handle) {
  Node& node = graph_holding(context.graphs, id_of(handle)).at(id_of(handle));
  require(node.operation.type == NodeType::kernel);
  return node;
}

}  // namespace

extern "C" {

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add(node, graph, after, count, nothing());
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
  return add(node, graph, after, count, any_node(graph, parameters), edges);
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial, unsigned flags) {
  return api([&](Context& context, const HostCall& call) {
    require(handle != nullptr);
    require_flags(flags, cudaGraphCondAssignDefault);
    *handle =
        create_condition(context, id_of(graph), flags != 0 ? std::optional(initial) : std::nullopt, call);
  });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
  return add(node, graph, after, count, allocation(graph, parameters));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return add(node, graph, after, count, release(graph, pointer));
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaKernelNodeParams* parameters) {
  return add(node, graph, after, count, kernel(parameters));
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemcpy3DParms* parameters) {
  return add(node, graph, after, count, copy(parameters));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes,
                                     cudaMemcpyKind kind) {
  return add(node, graph, after, count, copy(to, from, bytes, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count, const void* symbol,
                                           const void* from, size_t bytes, size_t offset,
                                           cudaMemcpyKind kind) {
  return add(node, graph, after, count, [&](Context& context, const HostCall& call) {
    return plan_copy_to_variable(context, variable_of(context, symbol), offset, address_of(from), bytes,
                                 direction_of(kind), call)
        .operation;
  });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* after, size_t count, void* to,
                                             const void* symbol, size_t bytes, size_t offset,
                                             cudaMemcpyKind kind) {
  return add(node, graph, after, count, [&](Context& context, const HostCall& call) {
    return plan_copy_from_variable(context, address_of(to), variable_of(context, symbol), offset, bytes,
                                   direction_of(kind), call)
        .operation;
  });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemsetParams* parameters) {
  return add(node, graph, after, count, fill(parameters));
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                 size_t count, const cudaHostNodeParams* parameters) {
  return add(node, graph, after, count, host(parameters));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return add(node, graph, after, count, nested(child, false));
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count, cudaEvent_t event) {
  return add(node, graph, after, count, on_event(NodeType::event_record, event));
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return add(node, graph, after, count, on_event(NodeType::event_wait, event));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* parameters) {
  return api([&](Context& context) {
    Node& node = kernel_node_at(context, handle);
    auto& launch = launch_in(node.operation);
    node.arguments.clear();
    for (const auto& parameter : cpu::Device::describe(*launch.kernel).parameters)
      node.arguments.push_back(launch.parameters.data() + parameter.offset);
    required(parameters) = {const_cast<void*>(kernel_of(node.operation.function)),
                            dim3_of(shape_of(launch).grid),
                            dim3_of(launch.block),
                            launch.dynamic_shared_bytes,
                            node.arguments.data(),
                            nullptr};
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID attribute,
                                            const cudaKernelNodeAttrValue* value) {
  return api([&](Context& context) {
    apply_to_node(context, kernel_node_at(context, node).operation, attribute_of(attribute, required(value)));
  });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return set({}, node, any_node(nullptr, parameters));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return set(executable, node, any_node(nullptr, parameters));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return set({}, node, kernel(parameters));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return set({}, node, copy(parameters));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                           cudaMemcpyKind kind) {
  return set({}, node, copy(to, from, bytes, kind));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return set({}, node, fill(parameters));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return set({}, node, host(parameters));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return set(executable, node, kernel(parameters));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return set(executable, node, copy(parameters));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return set(executable, node, copy(to, from, bytes, kind));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return set(executable, node, fill(parameters));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return set(executable, node, host(parameters));
}

}  // extern "C"
