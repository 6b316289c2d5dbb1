#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/common/replay.hpp"
#include "backends/gpu/interpose/driver.hpp"
#include "backends/gpu/passes/diagnose.hpp"
#include "findings/host_stack.hpp"

namespace heisen::gpu {

struct Allocation {
  /// A multiple of cudaMalloc's alignment, so that the program's pointer keeps it.
  static constexpr std::size_t band_bytes = 1024;

  CUdeviceptr address = 0;  ///< What the program was given.
  std::size_t bytes = 0;
  CUcontext context = nullptr;
  bool guarded = false;  ///< It has a band on either side.
  const char* call = "cuMemAlloc";
  findings::HostStack made_at{};
  std::string name{};
  std::size_t element_bytes = 1;

  std::size_t band() const { return guarded ? band_bytes : 0; }
  BufferView view() const;
};

/// The program's device allocations, with their poison and their guard bands.
class Allocations {
 public:
  /// Notes the context and the caller. Fills the bands and, given a poison, the contents. Both are done when
  /// it returns.
  void add(const Allocation& allocation, std::optional<std::uint8_t> poison);
  void remove(CUdeviceptr address) { m_live.erase(address); }
  /// By the address that the program was given; null when unknown.
  Allocation* find(CUdeviceptr address);
  /// The allocation that holds an address, its bands included, or null.
  const Allocation* around(CUdeviceptr address) const;

  /// Reports a write to a band, and mends the band. The context must be idle.
  std::optional<Diagnosis> check_bands(const Allocation& allocation);
  std::vector<Diagnosis> check_all_bands(CUcontext context);

  std::vector<common::ReplayBuffer> replay_buffers() const;
  /// For those of one context, or with null of all.
  std::vector<Diagnosis> leaks(CUcontext context) const;
  bool are_all_in(CUcontext context) const;
  void forget_context(CUcontext context);
  /// Of the current context.
  CUstream own_stream();

 private:
  std::map<CUdeviceptr, Allocation> m_live;
  std::map<CUcontext, CUstream> m_streams;  ///< They wait for none of the program's work.
};

}  // namespace heisen::gpu
