#include "backends/cpu/cudart/node_recipes.hpp"

#include "backends/cpu/context/conditional_nodes.hpp"
#include "backends/cpu/context/graph_rules.hpp"
#include "backends/cpu/cudart/parameters.hpp"

namespace heisen::cudart::recipes {
namespace {

// Each of these structs has a second version, which begins with the same members and grows with the releases.
// What it adds names an execution context, which no call here makes, or the type of a handle, or how a thread
// waits.

template <class Parameters>
Operation kernel_from(Context& context, const Parameters& given, const HostCall& call) {
  const FunctionId function = function_of(context, given.func);
  std::vector<void*> unpacked;
  if (given.extra != nullptr) unpacked = unpack_arguments(context, function, given.kernelParams, given.extra);
  const LaunchShape shape{extent_of(given.gridDim), extent_of(given.blockDim), given.sharedMemBytes};
  return kernel_node(context, function, shape, given.extra != nullptr ? unpacked.data() : given.kernelParams,
                     call.stack);
}

template <class Parameters>
Operation fill_from(Context& context, const Parameters& given, const HostCall& call) {
  return plan_fill_of_elements(context, {address_of(given.dst), given.pitch}, {given.width, given.height},
                               given.value, given.elementSize, call)
      .operation;
}

template <class Parameters>
Operation host_from(const Parameters& given, const HostCall& call) {
  require(given.fn != nullptr);
  return host_node([function = given.fn, data = given.userData] { function(data); }, call);
}

template <class Parameters>
Operation allocation_from(Context& context, cudaGraph_t graph, Parameters& given, const HostCall& call) {
  require(graph != nullptr);
  require_device_pool(context, given.poolProps);
  require_device_access(context, given.accessDescs, given.accessDescCount);
  Operation operation = allocation_node(context, id_of(graph), given.bytesize, call);
  given.dptr = pointer_to(operation.memory);
  return operation;
}

Operation conditional_from(Context& context, cudaGraph_t graph, cudaConditionalNodeParams& given,
                           const HostCall& call) {
  require(static_cast<unsigned>(given.type) <= cudaGraphCondTypeSwitch);
  Operation operation = conditional_node(context, id_of(graph), given.handle,
                                         static_cast<cpu::Conditional::Kind>(given.type), given.size, call);
  given.phGraph_out = reinterpret_cast<cudaGraph_t*>(operation.body_ids->data());
  return operation;
}

}  // namespace

Recipe nothing() {
  return [](Context&, const HostCall& call) { return Operation{.call = call}; };
}

Recipe kernel(const cudaKernelNodeParams* parameters) {
  return [=](Context& context, const HostCall& call) {
    return kernel_from(context, required(parameters), call);
  };
}

Recipe copy(const cudaMemcpy3DParms* parameters) {
  return [=](Context& context, const HostCall& call) {
    return plan_copy_3d(context, required(parameters), call).operation;
  };
}

Recipe copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return [=](Context& context, const HostCall& call) {
    return plan_copy(context, {address_of(to)}, {address_of(from)}, {bytes}, direction_of(kind), call)
        .operation;
  };
}

Recipe fill(const cudaMemsetParams* parameters) {
  return
      [=](Context& context, const HostCall& call) { return fill_from(context, required(parameters), call); };
}

Recipe host(const cudaHostNodeParams* parameters) {
  return [=](Context&, const HostCall& call) { return host_from(required(parameters), call); };
}

Recipe on_event(NodeType type, cudaEvent_t event) {
  return
      [=](Context& context, const HostCall& call) { return event_node(context, type, id_of(event), call); };
}

Recipe nested(cudaGraph_t child, bool moves) {
  return
      [=](Context& context, const HostCall& call) { return child_node(context, id_of(child), moves, call); };
}

Recipe allocation(cudaGraph_t graph, cudaMemAllocNodeParams* parameters) {
  return [=](Context& context, const HostCall& call) {
    return allocation_from(context, graph, required(parameters), call);
  };
}

Recipe release(cudaGraph_t graph, void* pointer) {
  return [=](Context& context, const HostCall& call) {
    require(graph != nullptr);
    return free_node(context, id_of(graph), address_of(pointer), call);
  };
}

Recipe any_node(cudaGraph_t graph, cudaGraphNodeParams* parameters) {
  return [=](Context& context, const HostCall& call) {
    const auto make = [&](const Recipe& recipe) { return recipe(context, call); };
    cudaGraphNodeParams& given = required(parameters);
    switch (given.type) {
      case cudaGraphNodeTypeEmpty: return make(nothing());
      case cudaGraphNodeTypeKernel: return kernel_from(context, given.kernel, call);
      case cudaGraphNodeTypeMemcpy: return make(copy(&given.memcpy.copyParams));
      case cudaGraphNodeTypeMemset: return fill_from(context, given.memset, call);
      case cudaGraphNodeTypeHost: return host_from(given.host, call);
      case cudaGraphNodeTypeGraph:
        return make(nested(given.graph.graph, given.graph.ownership == cudaGraphChildGraphOwnershipMove));
      case cudaGraphNodeTypeWaitEvent: return make(on_event(NodeType::event_wait, given.eventWait.event));
      case cudaGraphNodeTypeEventRecord:
        return make(on_event(NodeType::event_record, given.eventRecord.event));
      case cudaGraphNodeTypeMemAlloc: return allocation_from(context, graph, given.alloc, call);
      case cudaGraphNodeTypeMemFree: return make(release(graph, given.free.dptr));
      case cudaGraphNodeTypeConditional: return conditional_from(context, graph, given.conditional, call);
      default: give_up_on(context, "semaphore nodes: " + describe(call));
    }
  };
}

}  // namespace heisen::cudart::recipes
