// The driver's other functions that enqueue work or change an instantiated graph. The mirror needs to know
// only that it happened, and where. All their arguments are integers or pointers, so one signature forwards
// them all, in every version that a driver exports.
#include <array>
#include <tuple>

#include "backends/gpu/interpose/session.hpp"

namespace {

using Word = std::uintptr_t;
using Words = std::array<Word, 9>;
using Forwarded = CUresult (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word);

CUstream stream_at(Word word, CUstream stream_0) {
  return word != 0 ? reinterpret_cast<CUstream>(word) : stream_0;
}

CUresult writes_unseen(Forwarded real, const Words& arguments, CUstream stream, bool is_blocking) {
  return heisen::gpu::Session::get().enqueued_unknown(std::apply(real, arguments), stream, is_blocking);
}

CUresult signals(Forwarded real, const Words& arguments, CUstream stream) {
  heisen::gpu::Session::get().before_signal(stream);
  return std::apply(real, arguments);
}

CUresult changes_graph(Forwarded real, const Words& arguments) {
  return heisen::gpu::Session::get().changed_graph(std::apply(real, arguments),
                                                   reinterpret_cast<CUgraphExec>(arguments[0]));
}

}  // namespace

/// `action` may use `real` and `words`. The name is the one exported, whatever cuda.h makes of it.
#define FORWARDS(hook, spelling, action)                                                           \
  INTERPOSE CUresult hook(Word, Word, Word, Word, Word, Word, Word, Word, Word) __asm__(spelling); \
  CUresult hook(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) {          \
    const Forwarded real = REAL_AS(hook, spelling);                                                \
    const Words words{a, b, c, d, e, f, g, h, i};                                                  \
    return action;                                                                                 \
  }

#define BLOCKS(name)                                                         \
  FORWARDS(forward_##name, #name, writes_unseen(real, words, nullptr, true)) \
  FORWARDS(forward_##name##_ptds, #name "_ptds", writes_unseen(real, words, CU_STREAM_PER_THREAD, true))
/// `place` is that of its stream among its arguments.
#define ENQUEUES(name, place)                                                                          \
  FORWARDS(forward_##name, #name, writes_unseen(real, words, stream_at(words[place], nullptr), false)) \
  FORWARDS(forward_##name##_ptsz, #name "_ptsz",                                                       \
           writes_unseen(real, words, stream_at(words[place], CU_STREAM_PER_THREAD), false))
/// A copy that may have pageable memory on either side, and so may have ended when it returns.
#define MAY_BLOCK(name, place)                                                                        \
  FORWARDS(forward_##name, #name, writes_unseen(real, words, stream_at(words[place], nullptr), true)) \
  FORWARDS(forward_##name##_ptsz, #name "_ptsz",                                                      \
           writes_unseen(real, words, stream_at(words[place], CU_STREAM_PER_THREAD), true))
#define SIGNALS(name, place)                                                              \
  FORWARDS(forward_##name, #name, signals(real, words, stream_at(words[place], nullptr))) \
  FORWARDS(forward_##name##_ptsz, #name "_ptsz",                                          \
           signals(real, words, stream_at(words[place], CU_STREAM_PER_THREAD)))
#define CHANGES_GRAPH(name) FORWARDS(forward_##name, #name, changes_graph(real, words))

BLOCKS(cuMemcpyPeer)
BLOCKS(cuMemcpy2D_v2)
BLOCKS(cuMemcpy2DUnaligned_v2)
BLOCKS(cuMemcpy3D_v2)
BLOCKS(cuMemcpy3DPeer)
BLOCKS(cuMemcpyAtoA_v2)
BLOCKS(cuMemcpyAtoD_v2)
BLOCKS(cuMemcpyAtoH_v2)
BLOCKS(cuMemcpyDtoA_v2)
BLOCKS(cuMemcpyHtoA_v2)
BLOCKS(cuMemsetD2D8_v2)
BLOCKS(cuMemsetD2D16_v2)
BLOCKS(cuMemsetD2D32_v2)

ENQUEUES(cuMemcpyPeerAsync, 5)
ENQUEUES(cuMemcpyHtoAAsync_v2, 4)
ENQUEUES(cuMemcpy3DPeerAsync, 1)
ENQUEUES(cuFabricCpyBatchAsync, 3)
ENQUEUES(cuMemBatchDecompressAsync, 4)
ENQUEUES(cuMemPrefetchAsync, 3)
ENQUEUES(cuMemPrefetchAsync_v2, 4)
ENQUEUES(cuMemPrefetchBatchAsync, 7)
ENQUEUES(cuGraphUpload, 1)
ENQUEUES(cuGraphicsMapResources, 2)
ENQUEUES(cuGraphicsUnmapResources, 2)

MAY_BLOCK(cuMemcpyAtoHAsync_v2, 4)
MAY_BLOCK(cuMemcpyWithAttributesAsync, 4)
MAY_BLOCK(cuMemcpy3DWithAttributesAsync, 2)
MAY_BLOCK(cuMemcpyBatchAsync, 8)
MAY_BLOCK(cuMemcpyBatchAsync_v2, 7)
MAY_BLOCK(cuMemcpy3DBatchAsync, 4)
MAY_BLOCK(cuMemcpy3DBatchAsync_v2, 3)

SIGNALS(cuLaunchHostFunc_v2, 0)
SIGNALS(cuStreamAddCallback, 0)
SIGNALS(cuStreamWaitValue32, 0)
SIGNALS(cuStreamWaitValue32_v2, 0)
SIGNALS(cuStreamWaitValue64, 0)
SIGNALS(cuStreamWaitValue64_v2, 0)
SIGNALS(cuStreamWriteValue32, 0)
SIGNALS(cuStreamWriteValue32_v2, 0)
SIGNALS(cuStreamWriteValue64, 0)
SIGNALS(cuStreamWriteValue64_v2, 0)
SIGNALS(cuStreamBatchMemOp, 0)
SIGNALS(cuStreamBatchMemOp_v2, 0)
SIGNALS(cuSignalExternalSemaphoresAsync, 3)
SIGNALS(cuWaitExternalSemaphoresAsync, 3)

CHANGES_GRAPH(cuGraphExecUpdate)
CHANGES_GRAPH(cuGraphExecKernelNodeSetParams)
CHANGES_GRAPH(cuGraphExecMemcpyNodeSetParams)
CHANGES_GRAPH(cuGraphExecMemsetNodeSetParams)
CHANGES_GRAPH(cuGraphExecChildGraphNodeSetParams)
CHANGES_GRAPH(cuGraphNodeSetEnabled)
