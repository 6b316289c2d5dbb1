// CUDA 12's cudaDeviceProp has the fields of CUDA 13's in the same order, and eight more between them. Its
// layout is therefore told here as runs of CUDA 13's fields, each at its offset in the older struct.
#include "backends/cpu/cudart12/properties.hpp"

#include <array>
#include <cstddef>
#include <cstring>

namespace heisen::cudart12 {
namespace {

constexpr std::size_t properties_bytes = 1032;

struct FieldRun {
  std::size_t offset;
  std::size_t first, end;  ///< In CUDA 13's struct.
};

#define HEISEN_FIELDS(offset, first, last)                                                                 \
  FieldRun {                                                                                               \
    offset, offsetof(cudaDeviceProp, first), offsetof(cudaDeviceProp, last) + sizeof(cudaDeviceProp::last) \
  }

constexpr std::array field_runs = {
    HEISEN_FIELDS(0, name, maxGridSize),
    HEISEN_FIELDS(352, totalConstMem, texturePitchAlignment),
    HEISEN_FIELDS(388, multiProcessorCount, multiProcessorCount),
    HEISEN_FIELDS(396, integrated, canMapHostMemory),
    HEISEN_FIELDS(408, maxTexture1D, maxTexture1DMipmap),
    HEISEN_FIELDS(420, maxTexture2D, unifiedAddressing),
    HEISEN_FIELDS(612, memoryBusWidth, localL1CacheSupported),
    HEISEN_FIELDS(640, sharedMemPerMultiprocessor, hostNativeAtomicSupported),
    HEISEN_FIELDS(672, pageableMemoryAccess, cooperativeLaunch),
    HEISEN_FIELDS(696, sharedMemPerBlockOptin, unifiedFunctionPointers),
};

#undef HEISEN_FIELDS

struct DroppedField {
  std::size_t offset;
  cudaDeviceAttr attribute;
};

/// The others are 0 on the modelled device.
constexpr std::array dropped_fields = {
    DroppedField{348, cudaDevAttrClockRate},
    DroppedField{384, cudaDevAttrGpuOverlap},
    DroppedField{416, cudaDevAttrMaxTexture1DLinearWidth},
    DroppedField{608, cudaDevAttrMemoryClockRate},
    DroppedField{668, cudaDevAttrSingleToDoublePrecisionPerfRatio},
};

}  // namespace

cudaError_t get_properties(void* result, int device) {
  cudaDeviceProp is{};
  const cudaError_t error = cudaGetDeviceProperties(result != nullptr ? &is : nullptr, device);
  if (error != cudaSuccess) return error;
  auto* const bytes = static_cast<std::byte*>(std::memset(result, 0, properties_bytes));
  for (const auto& [offset, first, end] : field_runs)
    std::memcpy(bytes + offset, reinterpret_cast<const std::byte*>(&is) + first, end - first);
  for (const auto& [offset, attribute] : dropped_fields)
    cudaDeviceGetAttribute(reinterpret_cast<int*>(bytes + offset), attribute, device);
  return cudaSuccess;
}

}  // namespace heisen::cudart12
