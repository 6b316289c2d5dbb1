// Every shape of mma and wmma is made of products of 8 by 8 tiles, laid out over a warp in one way. Lanes
// come in eight groups of four. A register of A gives row g to group g, and a register of B gives it column
// g; the four lanes hold equal parts of that row or column. Lane t of group g holds the sums at row g,
// columns 2t and 2t + 1, in two registers.
//
// A Code::tile_product computes one of those two registers, from one or two registers each of A and B. So no
// op needs more than six rows, however many operands its instruction has.
#pragma once

#include <bit>
#include <cstdint>

namespace heisen::cpu {

enum class TileElement : std::uint8_t { f16, bf16, tf32, f64, s8, u8, e4m3, e5m2 };

constexpr unsigned bytes_of(TileElement element) {
  return element == TileElement::f64    ? 8
         : element == TileElement::tf32 ? 4
         : element <= TileElement::bf16 ? 2
                                        : 1;
}
constexpr bool is_integer(TileElement element) {
  return element == TileElement::s8 || element == TileElement::u8;
}

/// What a tile product's `target` holds. The sums are s32 for integers, f64 for f64, and otherwise f32.
struct TileForm {
  TileElement a = TileElement::f16, b = TileElement::f16;
  std::uint8_t odd_columns = 0;
  /// Of integers: they saturate. Of floats: they stand for halves.
  bool is_narrowed = false;

  static TileForm from(std::uint32_t target) { return std::bit_cast<TileForm>(target); }
  std::uint32_t as_target() const { return std::bit_cast<std::uint32_t>(*this); }

  /// The first of the four lanes that hold the row of A, or the column of B, for that lane's sum.
  static constexpr unsigned row_lane(unsigned lane) { return lane / 4 * 4; }
  constexpr unsigned column_lane(unsigned lane) const { return (lane % 4 * 2 + odd_columns) * 4; }
};

}  // namespace heisen::cpu
