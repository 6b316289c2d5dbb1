#pragma once

#include <span>

#include <optional>

#include "backends/common/launch_limits.hpp"
#include "backends/gpu/interpose/caller.hpp"
#include "backends/gpu/interpose/program.hpp"

namespace heisen::gpu {

/// A launch, whichever of the driver's calls asked for it.
struct Launch {
  CUfunction function = nullptr;  ///< It may be a library's kernel.
  CUlaunchConfig config{};        ///< Its stream is null only for the legacy stream.
  void** arguments = nullptr;
  void** extra = nullptr;
  const void* return_address = nullptr;
  Caller caller{};

  common::Extent grid() const { return {config.gridDimX, config.gridDimY, config.gridDimZ}; }
  common::Extent block() const { return {config.blockDimX, config.blockDimY, config.blockDimZ}; }
  /// Whether it may start before the kernel ahead of it in its stream has ended.
  bool is_dependent() const;
  std::span<const CUlaunchAttribute> attributes() const {
    return {config.attrs, config.attrs != nullptr ? config.numAttrs : 0};
  }
};

/// Where each of the kernel's `count` arguments lies. Empty when the launch does not say.
std::optional<std::vector<void*>> arguments_of(const Launch& launch, CUfunction function, std::size_t count);

/// Of the current device.
std::uint32_t device_limit(CUdevice_attribute attribute);

/// The host line of the launch that is being made.
Spot line_of(const Launch& launch, const Kernel& kernel);

/// The finding for a refused launch, with the limit that it broke.
Diagnosis refused_launch(const Launch& launch, const Kernel& kernel, CUresult error);

/// The finding for an error that a kernel's fault leaves; nothing for any other error.
std::optional<Diagnosis> device_fault(CUresult error);

}  // namespace heisen::gpu
