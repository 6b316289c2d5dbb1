// The driver's functions that make, launch and end an executable graph.
#include "backends/gpu/interpose/session.hpp"

namespace {

using heisen::gpu::Mirroring;
using heisen::gpu::Session;

CUresult instantiated(CUresult result, const CUgraphExec* executable, CUgraph graph) {
  return Session::get().mirrored(result,
                                 [&](Mirroring& mirroring) { mirroring.instantiated(*executable, graph); });
}

}  // namespace

INTERPOSE CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                               unsigned long long flags) {
  return instantiated(REAL(cuGraphInstantiateWithFlags)(executable, graph, flags), executable, graph);
}

#define GRAPH_CALLS(suffix, stream_0)                                                                    \
  INTERPOSE CUresult cuGraphInstantiateWithParams##suffix(CUgraphExec* executable, CUgraph graph,        \
                                                          CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {   \
    return instantiated(REAL(cuGraphInstantiateWithParams##suffix)(executable, graph, parameters),       \
                        executable, graph);                                                              \
  }                                                                                                      \
  INTERPOSE CUresult cuGraphLaunch##suffix(CUgraphExec executable, CUstream stream) {                    \
    return Session::get().launch_graph(executable, stream ? stream : (stream_0),                         \
                                       [&] { return REAL(cuGraphLaunch##suffix)(executable, stream); }); \
  }

GRAPH_CALLS(, nullptr)
GRAPH_CALLS(_ptsz, CU_STREAM_PER_THREAD)

INTERPOSE CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                                     CUgraphExecUpdateResultInfo* info) {
  return Session::get().mirrored(REAL(cuGraphExecUpdate)(executable, graph, info),
                                 [&](Mirroring& mirroring) { mirroring.updated(executable, graph); });
}

INTERPOSE CUresult cuGraphExecDestroy(CUgraphExec executable) {
  Session::get().mirrored(CUDA_SUCCESS, [&](Mirroring& mirroring) { mirroring.destroyed(executable); });
  return REAL(cuGraphExecDestroy)(executable);
}
