// What all calls of the runtime API share: the way into the context, and the translation of handles.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/cudart/on_behalf.hpp"

namespace heisen::cudart {

// The face speaks in the context's words throughout.
using namespace heisen::context;
using cpu::address_of;
using cpu::HostCall;
using cpu::pointer_to;

/// What cudaGetLastError would return on this thread.
cudaError_t& last_error();
const char* error_name(Error error);

/// Runs the body of a call as `context::enter` does, and keeps its error for cudaGetLastError.
template <Needs needs = Needs::device, class Body>
[[gnu::always_inline]] inline cudaError_t api(Body body, const char* name = __builtin_FUNCTION()) {
  const OtherCall* other = OnBehalfOf::call();
  const Entry entry = other != nullptr ? Entry{other->name, needs, other->error_name, other->binding}
                                       : Entry{name, needs, error_name};
  const auto error = static_cast<cudaError_t>(enter(entry, body));
  if (other == nullptr && error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

/// For a code that only the runtime has.
inline Error error_of(cudaError_t code) { return static_cast<Error>(code); }

/// A handle is the context's number, so the driver API can use the same one.
template <class Handle>
struct HandleOf;
// clang-format off
template <> struct HandleOf<StreamId> { using Type = cudaStream_t; };
template <> struct HandleOf<EventId> { using Type = cudaEvent_t; };
template <> struct HandleOf<GraphId> { using Type = cudaGraph_t; };
template <> struct HandleOf<NodeId> { using Type = cudaGraphNode_t; };
template <> struct HandleOf<ExecutableId> { using Type = cudaGraphExec_t; };
template <> struct HandleOf<PoolId> { using Type = cudaMemPool_t; };
template <> struct HandleOf<FunctionId> { using Type = cudaKernel_t; };
// clang-format on

template <class Id>
auto handle_of(Id id) {
  return reinterpret_cast<typename HandleOf<Id>::Type>(static_cast<std::uintptr_t>(id));
}

/// The null stream is the legacy one, or the thread's own within a PerThreadDefault.
StreamId id_of(cudaStream_t stream);
inline EventId id_of(cudaEvent_t event) { return EventId{address_of(event)}; }
inline GraphId id_of(cudaGraph_t graph) { return GraphId{address_of(graph)}; }
inline NodeId id_of(cudaGraphNode_t node) { return NodeId{address_of(node)}; }
inline ExecutableId id_of(cudaGraphExec_t executable) { return ExecutableId{address_of(executable)}; }
inline PoolId id_of(cudaMemPool_t pool) { return PoolId{address_of(pool)}; }
inline ArrayId id_of(cudaArray_const_t array) { return ArrayId{address_of(array)}; }
inline ArrayId id_of(cudaMipmappedArray_const_t array) { return ArrayId{address_of(array)}; }

inline cpu::Extent extent_of(dim3 size) { return {size.x, size.y, size.z}; }
inline dim3 dim3_of(const cpu::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

/// Takes a host function, or a handle of a kernel.
FunctionId function_of(Context& context, const void* kernel);
/// The other way round: the host function where there is one.
const void* kernel_of(FunctionId function);
cpu::AllocationInfo variable_of(Context& context, const void* symbol);

}  // namespace heisen::cudart
