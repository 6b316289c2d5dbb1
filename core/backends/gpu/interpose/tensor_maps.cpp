#include "backends/gpu/interpose/tensor_maps.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "backends/gpu/interpose/driver.hpp"

namespace heisen::gpu {
namespace {

constexpr std::uint32_t smallest_box = 16;
/// By CUtensorMapDataType, as far as elements are whole bytes.
constexpr std::array<std::uint32_t, 13> tensor_element_bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

std::atomic<std::uint32_t> least_box_seen = 0;  ///< 0 before the first.

void note_box(std::uint32_t bytes) {
  std::uint32_t least = least_box_seen;
  while ((least == 0 || bytes < least) && !least_box_seen.compare_exchange_weak(least, bytes)) {
  }
}

}  // namespace

std::uint32_t least_box_bytes() { return std::max(least_box_seen.load(), smallest_box); }

void allow_any_box() { note_box(smallest_box); }

INTERPOSE CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t dimensions,
                                          void* tensor, const cuuint64_t* sizes, const cuuint64_t* strides,
                                          const cuuint32_t* box, const cuuint32_t* steps,
                                          CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                          CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const CUresult result = REAL(cuTensorMapEncodeTiled)(map, type, dimensions, tensor, sizes, strides, box,
                                                       steps, interleave, swizzle, promotion, fill);
  if (result != CUDA_SUCCESS) return result;
  std::uint32_t bytes = 0;
  if (type < tensor_element_bytes.size() && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE) {
    bytes = tensor_element_bytes[type];
    for (unsigned axis = 0; axis < dimensions; ++axis) bytes *= box[axis] / steps[axis];
  }
  note_box(std::max(bytes, smallest_box));
  return result;
}

}  // namespace heisen::gpu
