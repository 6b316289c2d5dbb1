// The runtime's functions that allocate, transfer and wait.
#include "runtime/gpu/session.hpp"

using heisen::gpu::Session;

INTERPOSE cudaError_t cudaMalloc(void** address, size_t bytes) {
  return Session::get().allocate(address, bytes,
                                 [&](size_t total) { return REAL(cudaMalloc)(address, total); });
}

INTERPOSE cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned flags) {
  const auto real = [&](size_t total) { return REAL(cudaMallocManaged)(address, total, flags); };
  // The device may not touch memory that is attached to the host.
  return flags == cudaMemAttachGlobal ? Session::get().allocate(address, bytes, real) : real(bytes);
}

INTERPOSE cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  const cudaError_t result = REAL(cudaMallocPitch)(address, pitch, width, height);
  if (result == cudaSuccess) Session::get().adopt(*address, *pitch * height);
  return result;
}

INTERPOSE cudaError_t cudaFree(void* address) { return Session::get().release(address); }

INTERPOSE cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* address) {
  Session::get().before_export(address);
  return REAL(cudaIpcGetMemHandle)(handle, address);
}

INTERPOSE cudaError_t cudaDeviceReset() {
  Session::get().before_reset();
  return REAL(cudaDeviceReset)();
}

INTERPOSE cudaError_t cudaDeviceSynchronize() {
  return Session::get().after_wait(REAL(cudaDeviceSynchronize)());
}

INTERPOSE cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return Session::get().after_wait(REAL(cudaEventSynchronize)(event));
}

// These calls have second spellings, in which stream 0 is the calling thread's own.
#define SPELLED(name, suffix) REAL_AS(name, #name #suffix)
#define HOLD_BACK(what, stream) Session::get().before_transfer(what, __builtin_return_address(0), stream)
#define STREAM_CALLS(suffix, blocking_suffix, stream_0)                                                     \
  INTERPOSE cudaError_t cudaMallocAsync##suffix(void** address, size_t bytes, cudaStream_t stream) {        \
    const cudaError_t result = SPELLED(cudaMallocAsync, suffix)(address, bytes, stream);                    \
    if (result == cudaSuccess)                                                                              \
      Session::get().after_stream_allocation(*address, bytes, stream ? stream : (stream_0));                \
    return result;                                                                                          \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaFreeAsync##suffix(void* address, cudaStream_t stream) {                         \
    Session::get().before_stream_release(address, stream ? stream : (stream_0));                            \
    return SPELLED(cudaFreeAsync, suffix)(address, stream);                                                 \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemcpyAsync##suffix(void* to, const void* from, size_t bytes,                   \
                                                cudaMemcpyKind kind, cudaStream_t stream) {                 \
    HOLD_BACK("copy", stream ? stream : (stream_0));                                                        \
    return SPELLED(cudaMemcpyAsync, suffix)(to, from, bytes, kind, stream);                                 \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemcpy2DAsync##suffix(void* to, size_t to_pitch, const void* from,              \
                                                  size_t from_pitch, size_t width, size_t height,           \
                                                  cudaMemcpyKind kind, cudaStream_t stream) {               \
    HOLD_BACK("copy", stream ? stream : (stream_0));                                                        \
    return SPELLED(cudaMemcpy2DAsync, suffix)(to, to_pitch, from, from_pitch, width, height, kind, stream); \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemcpyToSymbolAsync##suffix(const void* symbol, const void* from, size_t bytes, \
                                                        size_t offset, cudaMemcpyKind kind,                 \
                                                        cudaStream_t stream) {                              \
    HOLD_BACK("copy", stream ? stream : (stream_0));                                                        \
    return SPELLED(cudaMemcpyToSymbolAsync, suffix)(symbol, from, bytes, offset, kind, stream);             \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemsetAsync##suffix(void* to, int value, size_t bytes, cudaStream_t stream) {   \
    HOLD_BACK("memset", stream ? stream : (stream_0));                                                      \
    return SPELLED(cudaMemsetAsync, suffix)(to, value, bytes, stream);                                      \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemset##blocking_suffix(void* to, int value, size_t bytes) {                    \
    HOLD_BACK("memset", stream_0);                                                                          \
    return SPELLED(cudaMemset, blocking_suffix)(to, value, bytes);                                          \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaMemcpy##blocking_suffix(void* to, const void* from, size_t bytes,               \
                                                    cudaMemcpyKind kind) {                                  \
    if (kind != cudaMemcpyDeviceToHost) HOLD_BACK("copy", stream_0);                                        \
    return Session::get().after_wait(SPELLED(cudaMemcpy, blocking_suffix)(to, from, bytes, kind));          \
  }                                                                                                         \
  INTERPOSE cudaError_t cudaStreamSynchronize##suffix(cudaStream_t stream) {                                \
    return Session::get().after_wait(SPELLED(cudaStreamSynchronize, suffix)(stream));                       \
  }
STREAM_CALLS(, , nullptr)
STREAM_CALLS(_ptsz, _ptds, cudaStreamPerThread)
