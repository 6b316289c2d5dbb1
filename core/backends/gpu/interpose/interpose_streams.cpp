// The driver's functions that enqueue work other than kernels, which can be held back, and those that wait,
// after which there may be news.
#include "backends/gpu/interpose/session.hpp"

namespace {

using heisen::Act;
using heisen::gpu::Mirroring;
using heisen::gpu::Session;

heisen::mirror::Address address_in(CUdeviceptr address) { return address; }
heisen::mirror::Address address_in(const void* pointer) { return heisen::cpu::address_of(pointer); }

template <class To, class From>
CUresult copied(CUresult result, const char* name, CUstream stream, bool is_blocking, To to, From from,
                size_t bytes) {
  return Session::get().enqueued(result, name, stream, is_blocking, [&](auto& mirror, const auto& call) {
    mirror.copy(address_in(to), address_in(from), bytes, call);
  });
}

CUresult filled(CUresult result, const char* name, CUstream stream, bool is_blocking, CUdeviceptr to,
                size_t bytes) {
  return Session::get().enqueued(result, name, stream, is_blocking, [&](auto& mirror, const auto& call) {
    mirror.fill({to, bytes}, call);
  });
}

/// With pageable memory on the far side, it has ended when it returns.
template <class Copy>
CUresult copied_rows(CUresult result, const Copy* copy, CUstream stream) {
  return Session::get().enqueued_unknown(
      result, stream, result == CUDA_SUCCESS && copy->dstMemoryType != CU_MEMORYTYPE_DEVICE);
}

CUresult after_wait_for_context(CUresult result) {
  Session::get().mirrored(result, [](Mirroring& mirroring) { mirroring.mirror().host_waited_for_all(); });
  return Session::get().after_wait(result);
}

}  // namespace

// Nearly all have second spellings, in which stream 0 is the calling thread's own. In `then`, `result` is
// what the call gave, and `on` is its stream. NOLINTBEGIN(bugprone-macro-parentheses): `parameters` and
// `arguments` bring their own.
#define HELD_ON(stream, act, name, parameters, arguments, then) \
  INTERPOSE CUresult name parameters {                          \
    CUstream on = stream;                                       \
    Session::get().before_transfer(act, on);                    \
    const CUresult result = REAL(name) arguments;               \
    return then;                                                \
  }
/// A call that enqueues work on its parameter `stream`.
#define HELD(act, name, parameters, arguments, then)      \
  HELD_ON(stream, act, name, parameters, arguments, then) \
  HELD_ON(stream ? stream : CU_STREAM_PER_THREAD, act, name##_ptsz, parameters, arguments, then)
/// A call that uses stream 0, and may return before its work is done.
#define HELD_ON_0(act, name, parameters, arguments, then)  \
  HELD_ON(nullptr, act, name, parameters, arguments, then) \
  HELD_ON(CU_STREAM_PER_THREAD, act, name##_ptds, parameters, arguments, then)
#define MEMSETS(bits, Value)                                                                              \
  HELD_ON_0(Act::memset, cuMemsetD##bits##_v2, (CUdeviceptr to, Value value, size_t count),               \
            (to, value, count), filled(result, "cuMemset", on, true, to, count * sizeof value))           \
  HELD(Act::memset, cuMemsetD##bits##Async, (CUdeviceptr to, Value value, size_t count, CUstream stream), \
       (to, value, count, stream), filled(result, "cuMemsetAsync", on, false, to, count * sizeof value))  \
  HELD(Act::memset, cuMemsetD2D##bits##Async,                                                             \
       (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream),         \
       (to, pitch, value, width, height, stream), Session::get().enqueued_unknown(result, on, false))
#define COPY(name, To, From)                                                      \
  HELD_ON_0(Act::copy, name, (To to, From from, size_t bytes), (to, from, bytes), \
            copied(result, "cuMemcpy", on, true, to, from, bytes))
#define ASYNC_COPY(name, To, From)                                                                    \
  HELD(Act::copy, name, (To to, From from, size_t bytes, CUstream stream), (to, from, bytes, stream), \
       copied(result, "cuMemcpyAsync", on, false, to, from, bytes))
// NOLINTEND(bugprone-macro-parentheses)

MEMSETS(8, unsigned char)
MEMSETS(16, unsigned short)
MEMSETS(32, unsigned)
COPY(cuMemcpy, CUdeviceptr, CUdeviceptr)
COPY(cuMemcpyHtoD_v2, CUdeviceptr, const void*)
COPY(cuMemcpyDtoD_v2, CUdeviceptr, CUdeviceptr)
ASYNC_COPY(cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
ASYNC_COPY(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void*)
ASYNC_COPY(cuMemcpyDtoHAsync_v2, void*, CUdeviceptr)
ASYNC_COPY(cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr)
HELD(Act::copy, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D* copy, CUstream stream), (copy, stream),
     copied_rows(result, copy, on))
HELD(Act::copy, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D* copy, CUstream stream), (copy, stream),
     copied_rows(result, copy, on))

#define WAITING_CALLS(suffix, data_suffix, stream_0)                                                   \
  INTERPOSE CUresult cuLaunchHostFunc##suffix(CUstream stream, CUhostFn function, void* data) {        \
    Session::get().before_transfer(Act::callback, stream ? stream : (stream_0));                       \
    Session::get().before_signal(stream ? stream : (stream_0));                                        \
    return REAL(cuLaunchHostFunc##suffix)(stream, function, data);                                     \
  }                                                                                                    \
  INTERPOSE CUresult cuStreamSynchronize##suffix(CUstream stream) {                                    \
    const CUresult result = REAL(cuStreamSynchronize##suffix)(stream);                                 \
    return Session::get().after_wait(Session::get().waited_for(result, stream ? stream : (stream_0))); \
  }                                                                                                    \
  INTERPOSE CUresult cuMemcpyDtoH_v2##data_suffix(void* to, CUdeviceptr from, size_t bytes) {          \
    const CUresult result = REAL(cuMemcpyDtoH_v2##data_suffix)(to, from, bytes);                       \
    return Session::get().after_wait(copied(result, "cuMemcpy", stream_0, true, to, from, bytes));     \
  }

WAITING_CALLS(, , nullptr)
WAITING_CALLS(_ptsz, _ptds, CU_STREAM_PER_THREAD)

INTERPOSE CUresult cuCtxSynchronize() { return after_wait_for_context(REAL(cuCtxSynchronize)()); }

INTERPOSE CUresult cuCtxSynchronize_v2(CUcontext context) {
  return after_wait_for_context(REAL(cuCtxSynchronize_v2)(context));
}

INTERPOSE CUresult cuEventSynchronize(CUevent event) {
  const auto note = [&](Mirroring& mirroring) { mirroring.mirror().host_waited(event); };
  return Session::get().after_wait(Session::get().mirrored(REAL(cuEventSynchronize)(event), note));
}
