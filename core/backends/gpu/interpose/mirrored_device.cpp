#include "backends/gpu/interpose/mirrored_device.hpp"

#include <array>
#include <atomic>

#include "backends/cpu/detectors/stream_names.hpp"

namespace heisen::gpu {

mirror::Stream identify(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return {};
  if (stream == CU_STREAM_PER_THREAD) {
    static std::atomic<std::uint64_t> next = std::uint64_t{1} << 61;  // Beyond every handle.
    thread_local std::uint64_t own = 0;
    if (own == 0) own = detectors::note_queue(next++, detectors::QueueUse::threads_own_stream);
    return {own, true};
  }
  unsigned flags = 0;
  REAL(cuStreamGetFlags)(stream, &flags);
  return {reinterpret_cast<std::uintptr_t>(stream), (flags & CU_STREAM_NON_BLOCKING) == 0};
}

bool MirroredDevice::read(std::byte* to, const mirror::Range& from) {
  CUstream stream = m_allocations.own_stream();
  return stream != nullptr &&
         REAL(cuMemcpyAsync)(reinterpret_cast<CUdeviceptr>(to), from.start, from.bytes, stream) ==
             CUDA_SUCCESS &&
         REAL(cuStreamSynchronize)(stream) == CUDA_SUCCESS;
}

std::optional<mirror::Mapping> MirroredDevice::mapping_at(mirror::Address address) {
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0, is_managed = 0;
  mirror::Mapping mapping;
  std::array<void*, attributes.size()> values{&type, &is_managed, &mapping.start, &mapping.bytes};
  if (REAL(cuPointerGetAttributes)(attributes.size(), attributes.data(), values.data(), address) !=
          CUDA_SUCCESS ||
      type == 0)
    return std::nullopt;
  mapping.kind = is_managed != 0              ? cpu::MemoryKind::managed
                 : type == CU_MEMORYTYPE_HOST ? cpu::MemoryKind::pinned
                                              : cpu::MemoryKind::device;
  return mapping;
}

CUresult MirroredDevice::wait(SessionLock& lock, std::optional<CUstream> stream,
                              std::chrono::milliseconds patience) {
  CUevent done = nullptr;
  CUresult result = REAL(cuEventCreate)(&done, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = stream ? REAL(cuEventRecord)(done, *stream) : REAL(cuCtxRecordEvent)(current_context(), done);
  if (result == CUDA_SUCCESS) {
    lock.unlock();
    result = poll(done, patience);
    lock.lock();
  }
  REAL(cuEventDestroy)(done);
  return result;
}

}  // namespace heisen::gpu
