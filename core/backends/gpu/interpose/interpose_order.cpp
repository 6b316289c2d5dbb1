// The driver's functions that order work or let the host learn of its end, for the mirror. Those that may
// leave news for the provoker too are in interpose_streams.cpp.
#include "backends/cpu/detectors/stream_names.hpp"
#include "backends/gpu/interpose/session.hpp"

namespace {

using heisen::gpu::Mirroring;
using heisen::gpu::Session;
using heisen::mirror::Call;
using heisen::mirror::Mirror;

/// So that a finding can name it by this line.
CUresult created(CUresult result, const CUstream* stream) {
  return Session::get().mirrored(result, [&](Mirroring& /*mirroring*/) {
    heisen::detectors::note_queue(heisen::gpu::identify(*stream).id,
                                  heisen::detectors::QueueUse::created_stream);
  });
}

CUresult recorded(CUresult result, CUevent event, CUstream stream) {
  return Session::get().enqueued(result, "", stream, false, [&](Mirror& mirror, const Call& call) {
    mirror.record(event, call.stream);
  });
}

CUresult made_to_wait(CUresult result, CUstream stream, CUevent event) {
  return Session::get().enqueued(result, "", stream, false,
                                 [&](Mirror& mirror, const Call& call) { mirror.wait(call.stream, event); });
}

CUresult seen_to_end(CUresult result, CUevent event) {
  return Session::get().mirrored(result,
                                 [&](Mirroring& mirroring) { mirroring.mirror().host_waited(event); });
}

CUresult forgotten(CUresult result, CUevent event) {
  return Session::get().mirrored(result, [&](Mirroring& mirroring) { mirroring.mirror().forget(event); });
}

CUresult waited_for_all(CUresult result) {
  return Session::get().mirrored(result,
                                 [](Mirroring& mirroring) { mirroring.mirror().host_waited_for_all(); });
}

void count_captures(int change) {
  Session::get().mirrored(CUDA_SUCCESS, [&](Mirroring& mirroring) { mirroring.count_captures(change); });
}

template <class Real>
CUresult begin_capture(const Real& real) {
  count_captures(1);
  const CUresult result = real();
  if (result != CUDA_SUCCESS) count_captures(-1);
  return result;
}

/// A capture that has failed ends too.
CUresult end_capture(CUresult (*real)(CUstream, CUgraph*), CUstream stream, CUgraph* graph,
                     CUstream stream_0) {
  const auto is_open = [&] { return heisen::gpu::is_capturing(stream != nullptr ? stream : stream_0); };
  const bool was_open = is_open();
  const CUresult result = real(stream, graph);
  if (was_open && !is_open()) count_captures(-1);
  return result;
}

}  // namespace

#define ORDER_CALLS(suffix, stream_0)                                                                        \
  INTERPOSE CUresult cuEventRecord##suffix(CUevent event, CUstream stream) {                                 \
    return recorded(REAL(cuEventRecord##suffix)(event, stream), event, stream ? stream : (stream_0));        \
  }                                                                                                          \
  INTERPOSE CUresult cuEventRecordWithFlags##suffix(CUevent event, CUstream stream, unsigned flags) {        \
    return recorded(REAL(cuEventRecordWithFlags##suffix)(event, stream, flags), event,                       \
                    stream ? stream : (stream_0));                                                           \
  }                                                                                                          \
  INTERPOSE CUresult cuStreamWaitEvent##suffix(CUstream stream, CUevent event, unsigned flags) {             \
    return made_to_wait(REAL(cuStreamWaitEvent##suffix)(stream, event, flags), stream ? stream : (stream_0), \
                        event);                                                                              \
  }                                                                                                          \
  INTERPOSE CUresult cuStreamQuery##suffix(CUstream stream) {                                                \
    return Session::get().waited_for(REAL(cuStreamQuery##suffix)(stream), stream ? stream : (stream_0));     \
  }                                                                                                          \
  INTERPOSE CUresult cuStreamBeginCapture_v2##suffix(CUstream stream, CUstreamCaptureMode mode) {            \
    return begin_capture([&] { return REAL(cuStreamBeginCapture_v2##suffix)(stream, mode); });               \
  }                                                                                                          \
  INTERPOSE CUresult cuStreamBeginCaptureToGraph##suffix(                                                    \
      CUstream stream, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,  \
      CUstreamCaptureMode mode) {                                                                            \
    return begin_capture([&] {                                                                               \
      return REAL(cuStreamBeginCaptureToGraph##suffix)(stream, graph, after, edges, count, mode);            \
    });                                                                                                      \
  }                                                                                                          \
  INTERPOSE CUresult cuStreamEndCapture##suffix(CUstream stream, CUgraph* graph) {                           \
    return end_capture(REAL(cuStreamEndCapture##suffix), stream, graph, stream_0);                           \
  }

ORDER_CALLS(, nullptr)
ORDER_CALLS(_ptsz, CU_STREAM_PER_THREAD)

INTERPOSE CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return created(REAL(cuStreamCreate)(stream, flags), stream);
}

INTERPOSE CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return created(REAL(cuStreamCreateWithPriority)(stream, flags, priority), stream);
}

INTERPOSE CUresult cuEventQuery(CUevent event) { return seen_to_end(REAL(cuEventQuery)(event), event); }

INTERPOSE CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return seen_to_end(seen_to_end(REAL(cuEventElapsedTime)(milliseconds, start, end), start), end);
}

INTERPOSE CUresult first_elapsed_time(float* milliseconds, CUevent start,
                                      CUevent end) __asm__("cuEventElapsedTime");
CUresult first_elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  const CUresult result = REAL_AS(first_elapsed_time, "cuEventElapsedTime")(milliseconds, start, end);
  return seen_to_end(seen_to_end(result, start), end);
}

INTERPOSE CUresult cuEventDestroy(CUevent event) {
  forgotten(CUDA_SUCCESS, event);
  return REAL(cuEventDestroy)(event);
}

// An event that the mirror does not know stands for all work.
INTERPOSE CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return forgotten(REAL(cuCtxRecordEvent)(context, event), event);
}

INTERPOSE CUresult cuGreenCtxRecordEvent(CUgreenCtx context, CUevent event) {
  return forgotten(REAL(cuGreenCtxRecordEvent)(context, event), event);
}

// All later work follows the event, as if the host had waited for it.
INTERPOSE CUresult cuCtxWaitEvent(CUcontext context, CUevent event) {
  return seen_to_end(REAL(cuCtxWaitEvent)(context, event), event);
}

INTERPOSE CUresult cuGreenCtxWaitEvent(CUgreenCtx context, CUevent event) {
  return seen_to_end(REAL(cuGreenCtxWaitEvent)(context, event), event);
}

INTERPOSE CUresult cuMemFreeHost(void* memory) { return waited_for_all(REAL(cuMemFreeHost)(memory)); }
INTERPOSE CUresult cuMemHostUnregister(void* memory) {
  return waited_for_all(REAL(cuMemHostUnregister)(memory));
}
INTERPOSE CUresult cuArrayDestroy(CUarray array) { return waited_for_all(REAL(cuArrayDestroy)(array)); }
