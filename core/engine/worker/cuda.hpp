// CUDA errors as exceptions, and owners for CUDA's handles.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace heisen::worker {

inline std::string describe(cudaError_t status) {
  return std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) + ")";
}

/// Throws "ERROR while DOING".
inline void require(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) throw std::runtime_error(describe(status) + " while " + doing);
}

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};

using DeviceMemory = std::unique_ptr<std::byte, Destroyer<cudaFree>>;
using PinnedMemory = std::unique_ptr<void, Destroyer<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using Graph = std::unique_ptr<CUgraph_st, Destroyer<cudaGraphDestroy>>;
using GraphExec = std::unique_ptr<CUgraphExec_st, Destroyer<cudaGraphExecDestroy>>;

inline DeviceMemory allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes), ("allocating " + std::to_string(bytes) + " bytes").c_str());
  return DeviceMemory(static_cast<std::byte*>(memory));
}

inline Stream make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, flags), "making a stream");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return Event(event);
}

}  // namespace heisen::worker
