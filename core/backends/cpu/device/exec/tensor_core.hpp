// The arithmetic of a Hopper tensor core, bit for bit, for all types but f64.
//
// A step adds up to 32 exact products to an addend. A product is not normalised: its exponent is the sum of
// its factors'. All terms are aligned to the largest exponent, and cut towards zero at 25 bits below it, or
// 13 for 8-bit floats. Their exact sum is cut to an f32, or rounded to the nearest f16. The form of this
// model is that of Fasi, Higham, Mikaitis and Pranesh, "Numerical behavior of NVIDIA tensor cores" (2021),
// and its constants follow the answers of an H200 in tests/backends/cpu/device/isa. Other generations keep
// fewer bits.
#pragma once

#include "backends/cpu/device/code/tile_form.hpp"
#include "backends/cpu/device/lanes.hpp"

namespace heisen::cpu {

/// The element that starts at that bit of each word, and its scale: the power of two that its exponent stands
/// for, or zero for zero.
void widen_tile_elements(TileElement element, const PerLane<std::uint32_t>& words, unsigned shift,
                         double* values, double* scales);

/// Eight rows of A or eight columns of B, with a line of `pitch` elements for each k.
struct FactorLines {
  const double *values, *scales;
  std::size_t pitch;
};

struct SumForm {
  TileElement factors = TileElement::f16;
  unsigned depth = 0;
  bool sums_halves = false, saturates = false;
};

/// Lane t of group g adds the products of row g and column 2t to its word, which is an s32 or an f32. A sum
/// of halves comes as an f32 too, and leaves as one that rounds to the right f16.
void add_tile_products(const SumForm& form, const FactorLines& a, const FactorLines& b,
                       PerLane<std::uint32_t>& sums);

}  // namespace heisen::cpu
