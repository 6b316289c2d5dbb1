#include "backends/gpu/interpose/launch.hpp"

#include <algorithm>

#include "backends/common/refusals.hpp"
#include "findings/advice/gpu.hpp"

namespace heisen::gpu {
namespace {

common::LaunchLimits limits_of(const Kernel& kernel, CUresult error) {
  common::LaunchLimits limits{.threads = device_limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                              .block = {device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                                        device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                                        device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
                              .grid = {device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                                       device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                                       device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)}};
  if (!kernel.code) return limits;
  try {
    CUfunction function = kernel.function();
    // The driver gives the lesser of two limits, and only its error tells which that is.
    (error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? limits.threads_with_registers : limits.declared_threads) =
        attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    limits.registers = attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    limits.dynamic_shared_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  } catch (const NotCovered&) {
    // That it cannot be loaded is then why it was refused.
  }
  return limits;
}

}  // namespace

bool Launch::is_dependent() const {
  return std::any_of(config.attrs, config.attrs + config.numAttrs, [](const CUlaunchAttribute& attribute) {
    return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
           attribute.value.programmaticStreamSerializationAllowed != 0;
  });
}

std::uint32_t device_limit(CUdevice_attribute attribute) {
  CUdevice device = 0;
  int value = 0;
  REAL(cuCtxGetDevice)(&device);
  REAL(cuDeviceGetAttribute)(&value, attribute, device);
  return value;
}

// A launch gives a pointer to each argument, or else one buffer that holds them all.
std::optional<std::vector<void*>> arguments_of(const Launch& launch, CUfunction function, std::size_t count) {
  if (launch.arguments != nullptr || count == 0)
    return std::vector(launch.arguments, launch.arguments + count);
  std::byte* buffer = nullptr;
  for (void** entry = launch.extra; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2)
    if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(entry[1]);
  std::vector<void*> arguments;
  for (std::size_t index = 0, offset = 0, bytes = 0; index < count; ++index) {
    if (buffer == nullptr || REAL(cuFuncGetParamInfo)(function, index, &offset, &bytes) != CUDA_SUCCESS)
      return std::nullopt;
    arguments.push_back(buffer + offset);
  }
  return arguments;
}

Spot line_of(const Launch& launch, const Kernel& kernel) {
  Spot line = host_line(launch.caller.short_stack(), Act::launch, kernel.short_name);
  return line.file.empty() ? host_line(launch.caller.stack(), Act::launch, kernel.short_name) : line;
}

Diagnosis refused_launch(const Launch& launch, const Kernel& kernel, CUresult error) {
  const common::LaunchShape shape{launch.grid(), launch.block(), launch.config.sharedMemBytes};
  const common::BrokenLimit unexplained{static_cast<common::Error>(error), error_meaning(error)};
  const common::LaunchLimits limits = limits_of(kernel, error);
  return common::refused_launch(
      line_of(launch, kernel),
      limits.threads == 0 ? unexplained : broken_limit(shape, limits).value_or(unexplained),
      error_name(error), launch.caller.chevrons == nullptr);
}

std::optional<Diagnosis> device_fault(CUresult error) {
  const std::optional<Kind> kind = common::kind_of_fault(static_cast<common::Error>(error));
  if (!kind) return std::nullopt;
  return Diagnosis{.kind = *kind,
                   .message = "on the device: " + describe_error(error),
                   .advice = {GpuAdvice::fault_has_no_line}};
}

}  // namespace heisen::gpu
