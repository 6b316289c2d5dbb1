// The driver's functions that launch kernels, or put them in graphs.
#include "backends/gpu/interpose/chevrons.hpp"
#include "backends/gpu/interpose/session.hpp"

namespace {

using heisen::gpu::Launch;
using heisen::gpu::Session;

CUlaunchAttribute cooperative = {
    .id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .pad = {}, .value = {.cooperative = 1}};

template <class Original>
CUresult launch_on(CUstream stream_0, Launch launch, const Original& original) {
  if (launch.config.hStream == nullptr) launch.config.hStream = stream_0;
  launch.caller.chevrons = heisen::gpu::take_chevrons();
  return Session::get().launch(launch, original);
}

template <class Parameters>
CUresult note_kernel_node(CUresult result, const Parameters* node, const void* caller) {
  if (result == CUDA_SUCCESS)
    Session::get().uncovered_launch(
        node->func != nullptr ? node->func : reinterpret_cast<CUfunction>(node->kern), caller,
        "its node in a graph was set by hand");
  return result;
}

CUresult note_node(CUresult result, const CUgraphNodeParams* node, const void* caller) {
  return result == CUDA_SUCCESS && node->type == CU_GRAPH_NODE_TYPE_KERNEL
             ? note_kernel_node(result, &node->kernel, caller)
             : result;
}

}  // namespace

// Each launch call has a second spelling, in which stream 0 is the calling thread's own.
#define LAUNCH_CALLS(suffix, stream_0)                                                                       \
  INTERPOSE CUresult cuLaunchKernel##suffix(CUfunction function, unsigned gx, unsigned gy, unsigned gz,      \
                                            unsigned bx, unsigned by, unsigned bz, unsigned shared,          \
                                            CUstream stream, void** arguments, void** extra) {               \
    return launch_on(                                                                                        \
        stream_0,                                                                                            \
        {function, {gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0}, arguments, extra, CALLER}, [&] {    \
          return REAL(cuLaunchKernel##suffix)(function, gx, gy, gz, bx, by, bz, shared, stream, arguments,   \
                                              extra);                                                        \
        });                                                                                                  \
  }                                                                                                          \
  INTERPOSE CUresult cuLaunchCooperativeKernel##suffix(CUfunction function, unsigned gx, unsigned gy,        \
                                                       unsigned gz, unsigned bx, unsigned by, unsigned bz,   \
                                                       unsigned shared, CUstream stream, void** arguments) { \
    return launch_on(                                                                                        \
        stream_0,                                                                                            \
        {function, {gx, gy, gz, bx, by, bz, shared, stream, &cooperative, 1}, arguments, nullptr, CALLER},   \
        [&] {                                                                                                \
          return REAL(cuLaunchCooperativeKernel##suffix)(function, gx, gy, gz, bx, by, bz, shared, stream,   \
                                                         arguments);                                         \
        });                                                                                                  \
  }                                                                                                          \
  INTERPOSE CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig* config, CUfunction function,             \
                                              void** arguments, void** extra) {                              \
    const auto original = [&] {                                                                              \
      return REAL(cuLaunchKernelEx##suffix)(config, function, arguments, extra);                             \
    };                                                                                                       \
    return config == nullptr ? original()                                                                    \
                             : launch_on(stream_0, {function, *config, arguments, extra, CALLER}, original); \
  }

LAUNCH_CALLS(, nullptr)
LAUNCH_CALLS(_ptsz, CU_STREAM_PER_THREAD)

INTERPOSE CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                        size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return note_kernel_node(REAL(cuGraphAddKernelNode)(node, graph, after, count, parameters), parameters,
                          CALLER);
}

INTERPOSE CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return note_kernel_node(REAL(cuGraphKernelNodeSetParams)(node, parameters), parameters, CALLER);
}

INTERPOSE CUresult cuGraphExecKernelNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                                  const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const CUresult result =
      note_kernel_node(REAL(cuGraphExecKernelNodeSetParams)(graph, node, parameters), parameters, CALLER);
  return Session::get().mirrored(
      result, [&](heisen::gpu::Mirroring& mirroring) { mirroring.set_kernel(graph, node, *parameters); });
}

INTERPOSE CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                  const CUgraphEdgeData* edges, size_t count, CUgraphNodeParams* parameters) {
  return note_node(REAL(cuGraphAddNode)(node, graph, after, edges, count, parameters), parameters, CALLER);
}

INTERPOSE CUresult first_graph_add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                        size_t count,
                                        CUgraphNodeParams* parameters) __asm__("cuGraphAddNode");
CUresult first_graph_add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              CUgraphNodeParams* parameters) {
  return note_node(REAL_AS(first_graph_add_node, "cuGraphAddNode")(node, graph, after, count, parameters),
                   parameters, CALLER);
}

INTERPOSE CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  return note_node(REAL(cuGraphNodeSetParams)(node, parameters), parameters, CALLER);
}

INTERPOSE CUresult cuGraphExecNodeSetParams(CUgraphExec graph, CUgraphNode node,
                                            CUgraphNodeParams* parameters) {
  return Session::get().changed_graph(
      note_node(REAL(cuGraphExecNodeSetParams)(graph, node, parameters), parameters, CALLER), graph);
}

INTERPOSE CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const CUresult result = REAL(cuGraphKernelNodeGetParams)(node, parameters);
  if (result == CUDA_SUCCESS) Session::get().hide_twin(*parameters);
  return result;
}
