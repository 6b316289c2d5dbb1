// Adding nodes to a graph by hand, and changing what they do.
#include <cstring>

#include "backends/cpu/driver/api.hpp"
#include "backends/cpu/driver/boxes.hpp"

using namespace heisen::driver;

namespace {

/// A null function is refused.
template <class Parameters>
cudaKernelNodeParams kernel_of(const Parameters* given) {
  if (given == nullptr) return {};
  return {given->func != nullptr ? static_cast<void*>(given->func) : given->kern,
          {given->gridDimX, given->gridDimY, given->gridDimZ},
          {given->blockDimX, given->blockDimY, given->blockDimZ},
          given->sharedMemBytes,
          given->kernelParams,
          given->extra};
}

/// Calls `use` with the runtime's form of the node. Only a kernel's and a copy's members differ.
template <class Use>
CUresult with_node(CUgraphNodeParams* given, Use use) {
  auto* same = same_as<cudaGraphNodeParams*>(given);
  if (given == nullptr ||
      (given->type != CU_GRAPH_NODE_TYPE_KERNEL && given->type != CU_GRAPH_NODE_TYPE_MEMCPY))
    return use(same);
  cudaGraphNodeParams node{};
  node.type = same_as<cudaGraphNodeType>(given->type);
  if (given->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    node.memcpy.copyParams = box_of(&given->memcpy.copyParams);
  } else {
    const cudaKernelNodeParams kernel = kernel_of(&given->kernel);
    std::memcpy(static_cast<void*>(&node.kernel), &kernel,
                sizeof kernel);  // It begins with the same members.
  }
  return use(&node);
}

}  // namespace

extern "C" {

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return twin(cudaGraphAddEmptyNode)(node, graph, after, count);
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                        CUcontext /*context*/, unsigned initial, unsigned flags) {
  return twin(cudaGraphConditionalHandleCreate)(handle, graph, initial, flags);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return twin(cudaGraphAddChildGraphNode)(node, graph, after, count, child);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                   CUevent event) {
  return twin(cudaGraphAddEventRecordNode)(node, graph, after, count, event);
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUevent event) {
  return twin(cudaGraphAddEventWaitNode)(node, graph, after, count, event);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  return twin(cudaGraphAddMemAllocNode)(node, graph, after, count, parameters);
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUdeviceptr address) {
  return twin(cudaGraphAddMemFreeNode)(node, graph, after, count, address);
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams kernel = kernel_of(parameters);
  return twin(cudaGraphAddKernelNode)(node, graph, after, count, &kernel);
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams kernel = kernel_of(parameters);
  return twin(cudaGraphKernelNodeSetParams)(node, &kernel);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams kernel = kernel_of(parameters);
  return twin(cudaGraphExecKernelNodeSetParams)(executable, node, &kernel);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* parameters, CUcontext /*context*/) {
  const cudaMemcpy3DParms box = box_of(parameters);
  return twin(cudaGraphAddMemcpyNode)(node, graph, after, count, &box);
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* parameters) {
  const cudaMemcpy3DParms box = box_of(parameters);
  return twin(cudaGraphMemcpyNodeSetParams)(node, &box);
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* parameters, CUcontext /*context*/) {
  const cudaMemcpy3DParms box = box_of(parameters);
  return twin(cudaGraphExecMemcpyNodeSetParams)(executable, node, &box);
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* parameters, CUcontext /*context*/) {
  return twin(cudaGraphAddMemsetNode)(node, graph, after, count, parameters);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* parameters) {
  return twin(cudaGraphMemsetNodeSetParams)(node, parameters);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* parameters, CUcontext /*context*/) {
  return twin(cudaGraphExecMemsetNodeSetParams)(executable, node, parameters);
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* parameters) {
  return twin(cudaGraphAddHostNode)(node, graph, after, count, parameters);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  return twin(cudaGraphHostNodeSetParams)(node, parameters);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* parameters) {
  return twin(cudaGraphExecHostNodeSetParams)(executable, node, parameters);
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                       const CUkernelNodeAttrValue* value) {
  return twin(cudaGraphKernelNodeSetAttribute)(node, attribute, value);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  cudaKernelNodeParams kernel{};
  const CUresult result = twin(cudaGraphKernelNodeGetParams)(node, parameters != nullptr ? &kernel : nullptr);
  if (result != CUDA_SUCCESS || parameters == nullptr) return result;
  const auto& [function, grid, block, shared_bytes, arguments, extra] = kernel;
  *parameters = {nullptr, grid.x,       grid.y,    grid.z, block.x, block.y,
                 block.z, shared_bytes, arguments, extra,  nullptr, nullptr};
  return twin(cudaGetFuncBySymbol)(&parameters->func, function);
}

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        const CUgraphEdgeData* edges, size_t count, CUgraphNodeParams* parameters) {
  auto add = twin(cudaGraphAddNode);
  return with_node(parameters,
                   [&](cudaGraphNodeParams* same) { return add(node, graph, after, edges, count, same); });
}

FIRST_FORM(cuGraphAddNode, CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
           CUgraphNodeParams* parameters) {
  return cuGraphAddNode(node, graph, after, nullptr, count, parameters);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  auto set = twin(cudaGraphNodeSetParams);
  return with_node(parameters, [&](cudaGraphNodeParams* same) { return set(node, same); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* parameters) {
  auto set = twin(cudaGraphExecNodeSetParams);
  return with_node(parameters, [&](cudaGraphNodeParams* same) { return set(executable, node, same); });
}

}  // extern "C"
