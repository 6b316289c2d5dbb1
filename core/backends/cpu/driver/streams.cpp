// Streams, host callbacks, stream capture and events.
#include "backends/cpu/driver/api.hpp"

using namespace heisen::driver;

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return twin_in_context(cudaStreamCreateWithFlags)(stream, flags);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return twin_in_context(cudaStreamCreateWithPriority)(stream, flags, priority);
}

CUresult cuStreamDestroy(CUstream stream) { return twin(cudaStreamDestroy)(stream); }
FIRST_FORM(cuStreamDestroy, CUstream stream) { return cuStreamDestroy(stream); }
CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return twin(cudaStreamGetPriority)(stream, priority);
}
CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return twin(cudaStreamGetFlags)(stream, flags);
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return twin(cudaStreamGetId)(stream, id); }
CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return twin(cudaStreamGetDevice)(stream, device);
}
CUresult cuStreamSynchronize(CUstream stream) { return twin(cudaStreamSynchronize)(stream); }
CUresult cuStreamQuery(CUstream stream) { return twin(cudaStreamQuery)(stream); }

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID attribute, const CUstreamAttrValue* value) {
  return twin(cudaStreamSetAttribute)(stream, attribute, value);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return twin(cudaStreamWaitEvent)(stream, event, flags);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return twin(cudaLaunchHostFunc)(stream, function, data);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data, unsigned flags) {
  return twin(cudaStreamAddCallback)(stream, reinterpret_cast<void*>(function), data, flags);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return twin(cudaStreamBeginCapture)(stream, mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* edges, size_t count, CUstreamCaptureMode mode) {
  return twin(cudaStreamBeginCaptureToGraph)(stream, graph, after, edges, count, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return twin(cudaStreamEndCapture)(stream, graph);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return twin(cudaThreadExchangeStreamCaptureMode)(mode);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return twin(cudaStreamIsCapturing)(stream, status);
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** last, const CUgraphEdgeData** edges,
                                size_t* count) {
  return twin(cudaStreamGetCaptureInfo)(stream, status, id, graph, last, edges, count);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** last, size_t* count) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, last, nullptr, count);
}

FIRST_FORM(cuStreamGetCaptureInfo, CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) {
  return cuStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* nodes, const CUgraphEdgeData* edges,
                                           size_t count, unsigned flags) {
  return twin(cudaStreamUpdateCaptureDependencies)(stream, nodes, edges, count, flags);
}

FIRST_FORM(cuStreamUpdateCaptureDependencies, CUstream stream, CUgraphNode* nodes, size_t count,
           unsigned flags) {
  return cuStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return twin_in_context(cudaEventCreateWithFlags)(event, flags);
}

CUresult cuEventDestroy(CUevent event) { return twin(cudaEventDestroy)(event); }
FIRST_FORM(cuEventDestroy, CUevent event) { return cuEventDestroy(event); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return twin(cudaEventRecord)(event, stream); }
CUresult cuEventSynchronize(CUevent event) { return twin(cudaEventSynchronize)(event); }
CUresult cuEventQuery(CUevent event) { return twin(cudaEventQuery)(event); }

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return twin(cudaEventRecordWithFlags)(event, stream, flags);
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return twin(cudaEventElapsedTime)(milliseconds, start, end);
}

FIRST_FORM(cuEventElapsedTime, float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

}  // extern "C"
