#include "backends/gpu/interpose/tensor_maps.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "backends/gpu/interpose/session.hpp"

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

mirror::TensorMaps::Bytes bytes_of(const CUtensorMap* map) {
  mirror::TensorMaps::Bytes bytes{};
  if (map != nullptr) std::memcpy(bytes.data(), map, bytes.size());
  return bytes;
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

  if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || swizzle > CU_TENSOR_MAP_SWIZZLE_128B ||
      type >= cpu::TensorMap::types.size() || dimensions > cpu::TensorMap::most_dimensions)
    return result;
  return Session::get().mirrored(result, [&](Mirroring& mirroring) {
    cpu::TensorMap meaning{.start = cpu::address_of(tensor),
                           .dimensions = static_cast<std::uint8_t>(dimensions),
                           .type = static_cast<std::uint8_t>(type),
                           .swizzle = static_cast<std::uint8_t>(swizzle),
                           .fills_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE};
    meaning.steps.fill(1);
    for (unsigned axis = 0; axis < dimensions; ++axis) {
      meaning.last[axis] = static_cast<std::uint32_t>(sizes[axis] - 1);
      meaning.box[axis] = static_cast<std::uint16_t>(box[axis]);
      if (axis == 0) continue;
      meaning.steps[axis] = static_cast<std::uint8_t>(steps[axis]);
      meaning.strides[axis - 1] = strides[axis - 1];
    }
    mirroring.mirror().tensor_maps().add(bytes_of(map), meaning);
  });
}

INTERPOSE CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* tensor) {
  const mirror::TensorMaps::Bytes before = bytes_of(map);
  return Session::get().mirrored(REAL(cuTensorMapReplaceAddress)(map, tensor), [&](Mirroring& mirroring) {
    mirroring.mirror().tensor_maps().readdress(before, bytes_of(map), cpu::address_of(tensor));
  });
}

}  // namespace heisen::gpu
