// What the 128 opaque bytes of a CUtensorMap hold here. A kernel may build one from zeros, field by field.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "backends/cpu/device/work.hpp"

namespace heisen::cpu {

struct TensorMap {
  static constexpr unsigned most_dimensions = 5, alignment = 64;
  /// By CUtensorMapDataType. The last two are tf32.
  static constexpr std::array<std::string_view, 13> types{"u8",  "u16", "u32",  "s32", "u64", "s64", "f16",
                                                          "f32", "f64", "bf16", "f32", "f32", "f32"};

  Address start = 0;
  std::uint64_t unused = 0;  ///< CUTLASS and Triton clear a bit here, to mend what some drivers encode.
  std::array<std::uint64_t, most_dimensions - 1> strides{};  ///< In bytes, from the second dimension on.
  std::array<std::uint32_t, most_dimensions> last{};         ///< The highest index in each.
  std::array<std::uint16_t, most_dimensions> box{};
  std::array<std::uint8_t, most_dimensions> steps{};
  std::uint8_t dimensions = 0, type = 0;
  std::uint8_t swizzle = 0;  ///< 0 for none, and then for 32, 64 and 128 bytes.
  std::uint8_t fills_nan = 0;
  std::array<std::uint64_t, 5> zeros{};  ///< They tell a map from garbage.

  unsigned swizzle_bytes() const { return 16U << swizzle; }
  bool flushes() const { return type == 10 || type == 12; }
  bool rounds_to_tf32() const { return type >= 11; }
};
static_assert(sizeof(TensorMap) == 128);

/// A swizzle permutes the 16-byte units within each span of 32, 64 or 128 bytes, by the number of their
/// 128-byte line.
constexpr Address swizzled(Address address, unsigned span_bytes) {
  return address ^ (address >> 3 & (span_bytes - 16));
}

}  // namespace heisen::cpu
