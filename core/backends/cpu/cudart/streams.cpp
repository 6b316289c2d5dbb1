// Streams, host callbacks and stream capture.
#include <utility>

#include "backends/cpu/context/graph_rules.hpp"
#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen::cudart;

namespace {

Stream& stream_at(Context& context, cudaStream_t stream) { return context.streams.at(id_of(stream)); }

cudaError_t create_stream(cudaStream_t* stream, unsigned flags, int priority,
                          const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context) {
        require(stream != nullptr);
        require_flags(flags, cudaStreamNonBlocking);
        *stream = handle_of(context.streams.create(flags == cudaStreamDefault, priority));
      },
      name);
}

CaptureMode capture_mode(cudaStreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  return static_cast<CaptureMode>(mode);
}

cudaStreamCaptureStatus status_of(const std::shared_ptr<Capture>& capture) {
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return create_stream(stream, cudaStreamDefault, least_priority);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create_stream(stream, flags, least_priority);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return create_stream(stream, flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](Context& context) { context.streams.destroy(id_of(stream)); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&](Context&) {
    give_if_wanted(least, least_priority);
    give_if_wanted(greatest, greatest_priority);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&](Context& context) { required(priority) = stream_at(context, stream).priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&](Context& context) {
    required(flags) = stream_at(context, stream).is_blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api([&](Context& context) { required(id) = stream_at(context, stream).queue; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api([&](Context& context) {
    stream_at(context, stream);
    required(device) = 0;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return api([&](Context& context) {
    apply_to_stream(context, id_of(stream), attribute_of(attribute, required(value)));
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](Context& context) { context.streams.synchronize(id_of(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&](Context& context) { return context.streams.query(id_of(stream)); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](Context& context, const HostCall& call) {
    require(function != nullptr);
    context.streams.submit(stream_at(context, stream), host_node([=] { function(data); }, call));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                  unsigned flags) {
  return api([&](Context& context, const HostCall& call) {
    require(function != nullptr && flags == 0);
    require(stream_at(context, stream).capture.expired(), Error::capture_unsupported);
    context.streams.submit(stream_at(context, stream),
                           host_node([=] { function(stream, cudaSuccess, data); }, call));
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&](Context& context) {
    context.streams.begin_capture(stream_at(context, stream), capture_mode(mode));
  });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData* edges,
                                          size_t count, cudaStreamCaptureMode mode) {
  return api([&](Context& context) {
    context.streams.begin_capture(stream_at(context, stream), capture_mode(mode), id_of(graph),
                                  nodes_of(context, after, edges, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&](Context& context) {
    give_if_wanted(graph, nullptr);
    give_if_wanted(graph, handle_of(context.streams.end_capture(stream_at(context, stream))));
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api<Needs::nothing>([&](Context&) {
    const CaptureMode before = std::exchange(Streams::thread_capture_mode(), capture_mode(required(mode)));
    *mode = static_cast<cudaStreamCaptureMode>(before);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&](Context& context) {
    required(status) = status_of(context.streams.capture_of(stream_at(context, stream)));
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** last,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return api([&](Context& context) {
    require(edges == nullptr || last != nullptr);
    const Stream& stream = stream_at(context, handle);
    const auto capture = context.streams.capture_of(stream);
    required(status) = status_of(capture);
    if (!capture) return;
    give_if_wanted(id, static_cast<unsigned long long>(capture->graph));
    give_if_wanted(graph, handle_of(capture->graph));
    give_if_wanted(last, reinterpret_cast<const cudaGraphNode_t*>(stream.captured_last.data()));
    give_if_wanted(edges, nullptr);
    give_if_wanted(count, stream.captured_last.size());
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* nodes,
                                                const cudaGraphEdgeData* edges, size_t count,
                                                unsigned flags) {
  return api([&](Context& context) {
    Stream& stream = stream_at(context, handle);
    require(!stream.capture.expired(), Error::illegal_state);
    require_flags(flags, cudaStreamSetCaptureDependencies);
    const Nodes given = nodes_of(context, nodes, edges, count);
    if (flags == cudaStreamSetCaptureDependencies) return stream.capture_only_after(given);
    stream.capture_after(given);
  });
}

}  // extern "C"
