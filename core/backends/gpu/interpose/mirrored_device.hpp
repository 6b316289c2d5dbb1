// The real device, as the mirror reads it and waits for it.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "backends/gpu/interpose/allocations.hpp"
#include "backends/gpu/mirror/real_device.hpp"
#include "backends/gpu/mirror/stream.hpp"

namespace heisen::gpu {

using SessionLock = std::unique_lock<std::recursive_mutex>;

/// `stream` is null only for the legacy stream.
mirror::Stream identify(CUstream stream);

class MirroredDevice final : public mirror::RealDevice {
 public:
  explicit MirroredDevice(Allocations& allocations) : m_allocations(allocations) {}

  bool read(std::byte* to, const mirror::Range& from) override;
  std::optional<mirror::Mapping> mapping_at(mirror::Address address) override;

  /// Waits, without the lock, for all that the stream's next work would wait for; with no stream, for all of
  /// the current context's work, of which none may be in capture. Gives up with CUDA_ERROR_NOT_READY.
  static CUresult wait(SessionLock& lock, std::optional<CUstream> stream, std::chrono::milliseconds patience);

 private:
  Allocations& m_allocations;
};

}  // namespace heisen::gpu
