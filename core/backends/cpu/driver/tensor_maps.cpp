// Describing tensors for cp.async.bulk.tensor. What is refused follows an H200's driver, which cuda.h
// does not quite describe: the map may lie anywhere, and the box must fit in a multiprocessor.
#include <cstring>

#include "backends/cpu/device/tensor_map.hpp"
#include "backends/cpu/driver/own_call.hpp"
#include "ptx/module.hpp"

using namespace heisen::driver;
using heisen::cpu::TensorMap;

namespace {

constexpr unsigned tensor_unit = 16, most_box_bytes = 228 * 1024;

void require_places(const CUtensorMap* map, const void* tensor) {
  require(map != nullptr && address_of(tensor) % tensor_unit == 0 && address_of(tensor) >> 57 == 0);
}

}  // namespace

extern "C" {

// The promotion only steers a cache. The packed types and the other swizzles need a later device.
CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t dimensions,
                                void* tensor, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return own_call(Binding::initialized, [&](Context& context, const HostCall& call) {
    const auto within = [](auto value, auto last) {
      return static_cast<unsigned>(value) <= static_cast<unsigned>(last);
    };
    require_places(result, tensor);
    require(dimensions >= 1 && dimensions <= TensorMap::most_dimensions);
    require(sizes != nullptr && box != nullptr && steps != nullptr &&
            (strides != nullptr || dimensions == 1));
    require(within(type, TensorMap::types.size() - 1) && within(swizzle, CU_TENSOR_MAP_SWIZZLE_128B) &&
            within(interleave, CU_TENSOR_MAP_INTERLEAVE_32B) &&
            within(promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_256B) &&
            within(fill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA));
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
      give_up_on(context, "interleaved tensors: " + describe(call));
    TensorMap map{.start = address_of(tensor),
                  .dimensions = static_cast<std::uint8_t>(dimensions),
                  .type = static_cast<std::uint8_t>(type),
                  .swizzle = static_cast<std::uint8_t>(swizzle),
                  .fills_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE};
    require(map.fills_nan == 0 || type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
    map.steps.fill(1);
    const unsigned element_bytes = heisen::ptx::type_bytes(TensorMap::types[type]);
    std::uint64_t box_bytes = element_bytes;
    for (unsigned axis = 0; axis < dimensions; ++axis) {
      require(sizes[axis] - 1 <= UINT32_MAX && box[axis] - 1 < 256 && steps[axis] - 1 < 8);
      map.last[axis] = static_cast<std::uint32_t>(sizes[axis] - 1);
      map.box[axis] = static_cast<std::uint16_t>(box[axis]);
      box_bytes *= box[axis] / steps[axis];
      if (axis == 0) continue;
      map.steps[axis] = static_cast<std::uint8_t>(steps[axis]);
      map.strides[axis - 1] = strides[axis - 1];
      require(strides[axis - 1] % tensor_unit == 0 && strides[axis - 1] >> 40 == 0);
    }
    const unsigned row_bytes = box[0] * element_bytes;
    require(box_bytes <= most_box_bytes && row_bytes % tensor_unit == 0 &&
            (swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || row_bytes <= map.swizzle_bytes()));
    std::memcpy(result, &map, sizeof map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* map, void* tensor) {
  return own_call(Binding::initialized, [&](Context& /*context*/) {
    require_places(map, tensor);
    std::memcpy(reinterpret_cast<std::byte*>(map) + offsetof(TensorMap, start), &tensor, sizeof tensor);
  });
}

}  // extern "C"
