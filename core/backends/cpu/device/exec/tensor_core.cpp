#include "backends/cpu/device/exec/tensor_core.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

constexpr unsigned lane_groups = warp_size / 4;
/// Terms are never aligned to less.
constexpr double least_alignment = 0x1p-133;

using FourDoubles [[gnu::vector_size(32)]] = double;
using FourIntegers [[gnu::vector_size(16)]] = std::int32_t;
using FourWords [[gnu::vector_size(16)]] = std::uint32_t;

// A small float's bits, put in a float's places, are too small by the difference of the biases.
[[gnu::always_inline]] inline float from_f16(std::uint32_t bits) {
  const std::uint32_t magnitude = (bits & 0x7FFF) << 13, sign = (bits & 0x8000) << 16;
  const std::uint32_t not_finite = (bits & 0x7C00) == 0x7C00 ? 0x7F800000 : 0;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F) |
                              not_finite | sign);
}

[[gnu::always_inline]] inline float from_e4m3(std::uint32_t bits) {
  const std::uint32_t magnitude = (bits & 0x7F) << 20, sign = (bits & 0x80) << 24;
  const std::uint32_t not_a_number = (bits & 0x7F) == 0x7F ? 0x7FFFFFFF : 0;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p120F) |
                              not_a_number | sign);
}

/// A subnormal number has the exponent of its format's least normal one.
[[gnu::always_inline]] inline float scale_of(float value, float least_normal) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t scale = std::max(bits & 0x7F800000, std::bit_cast<std::uint32_t>(least_normal));
  return std::bit_cast<float>(bits << 1 == 0 ? 0 : scale);
}

/// Calls `work(group, products)` for each k and each group of four lanes.
template <class Work>
[[gnu::always_inline]] inline void for_terms(unsigned depth, const double* rows, std::size_t row_pitch,
                                             const double* columns, std::size_t column_pitch, Work work) {
  for (; depth != 0; --depth, rows += row_pitch, columns += column_pitch) {
    const FourDoubles line{columns[0], columns[2], columns[4], columns[6]};
#pragma GCC unroll 8
    for (unsigned group = 0; group < lane_groups; ++group) {
      const FourDoubles products = rows[group] * line;
      work(group, products);
    }
  }
}

/// Exact for integers. For floats it tells whether the sum is infinite or no number.
[[gnu::always_inline]] inline void add_plainly(unsigned depth, const FactorLines& a, const FactorLines& b,
                                               PerLane<double>& sums) {
  FourDoubles totals[lane_groups];
  std::memcpy(totals, sums.data(), sizeof totals);
  for_terms(
      depth, a.values, a.pitch, b.values,
      b.pitch, [&](unsigned group, const FourDoubles& terms) __attribute__((always_inline)) {
        totals[group] += terms;
      });
  std::memcpy(sums.data(), totals, sizeof totals);
}

[[gnu::always_inline]] inline void raise_scales(unsigned depth, const FactorLines& a, const FactorLines& b,
                                                PerLane<double>& scales) {
  FourDoubles largest[lane_groups];
  std::memcpy(largest, scales.data(), sizeof largest);
  for_terms(
      depth, a.scales, a.pitch, b.scales,
      b.pitch, [&](unsigned group, const FourDoubles& terms) __attribute__((always_inline)) {
        largest[group] = terms > largest[group] ? terms : largest[group];
      });
  std::memcpy(scales.data(), largest, sizeof largest);
}

/// The whole units in each product, summed. Sixteen products below 2^27 units each fit in an s32.
[[gnu::always_inline]] inline PerLane<std::int32_t> count_units(unsigned depth, const FactorLines& a,
                                                                const FactorLines& b,
                                                                const PerLane<double>& units_in_one) {
  FourDoubles factors[lane_groups];
  FourWords counts[lane_groups]{};
  std::memcpy(factors, units_in_one.data(), sizeof factors);
  for_terms(
      depth, a.values, a.pitch, b.values,
      b.pitch, [&](unsigned group, const FourDoubles& terms) __attribute__((always_inline)) {
        counts[group] +=
            __builtin_convertvector(__builtin_convertvector(terms * factors[group], FourIntegers), FourWords);
      });
  return std::bit_cast<PerLane<std::int32_t>>(counts);
}

/// Clears the bits of a double that an f32 of its size lacks, which makes the conversion exact.
[[gnu::always_inline]] inline double cut_to_single(double sum, unsigned fraction_bits) {
  const auto bits = std::bit_cast<std::uint64_t>(sum);
  const std::int64_t below_normals =
      std::max<std::int64_t>(1023 - 126 - static_cast<std::int64_t>(bits >> 52 & 0x7FF), 0);
  const std::int64_t lost = 52 - fraction_bits + below_normals;
  return std::bit_cast<double>(lost > 52 ? 0 : bits >> lost << lost);
}

[[gnu::always_inline]] inline void add_integers(const SumForm& form, const FactorLines& a,
                                                const FactorLines& b, PerLane<std::uint32_t>& words) {
  using Limits = std::numeric_limits<std::int32_t>;
  alignas(32) PerLane<double> sums;
  for_lanes(all_lanes, [&](unsigned lane) { sums[lane] = static_cast<std::int32_t>(words[lane]); });
  add_plainly(form.depth, a, b, sums);
  for_lanes(all_lanes, [&](unsigned lane) {
    const auto whole = static_cast<std::int64_t>(sums[lane]);
    words[lane] = static_cast<std::uint32_t>(
        form.saturates ? std::clamp<std::int64_t>(whole, Limits::min(), Limits::max()) : whole);
  });
}

[[gnu::always_inline]] inline void add_floats(const SumForm& form, const FactorLines& a, const FactorLines& b,
                                              PerLane<std::uint32_t>& words) {
  const bool is_narrow = bytes_of(form.factors) == 1;
  const double units_in_scale = is_narrow ? 0x1p13 : 0x1p25;
  const unsigned fraction_bits = is_narrow && !form.sums_halves ? 13 : 23;
  const float least_normal = form.sums_halves ? 0x1p-14F : 0x1p-126F;
  alignas(32) PerLane<double> addends, plain, scales, units_in_one;
  for_lanes(all_lanes, [&](unsigned lane) {
    const auto addend = std::bit_cast<float>(words[lane]);
    plain[lane] = addends[lane] = addend;
    scales[lane] = std::max<double>(scale_of(addend, least_normal), least_alignment);
  });
  add_plainly(form.depth, a, b, plain);
  raise_scales(form.depth, a, b, scales);
  for_lanes(all_lanes, [&](unsigned lane) { units_in_one[lane] = units_in_scale / scales[lane]; });
  const PerLane<std::int32_t> units = count_units(form.depth, a, b, units_in_one);
  for_lanes(all_lanes, [&](unsigned lane) {
    const double sum = (units[lane] + std::trunc(addends[lane] * units_in_one[lane])) / units_in_one[lane];
    const double cut = cut_to_single(sum, fraction_bits);
    // With its last bit set for what was cut off, an f32 rounds as the exact sum would.
    const std::uint32_t inexact = form.sums_halves && cut != sum ? 1 : 0;
    const bool vanishes = form.sums_halves && std::abs(sum) <= 0x1p-25;  // No zero has a sign.
    const std::uint32_t finite =
        vanishes ? 0 : std::bit_cast<std::uint32_t>(static_cast<float>(cut)) | inexact;
    const auto endless = std::bit_cast<std::uint32_t>(static_cast<float>(plain[lane]));
    words[lane] = std::isnan(plain[lane]) ? 0x7FFFFFFF : std::isinf(plain[lane]) ? endless : finite;
  });
}

}  // namespace

HEISEN_VECTORIZED void widen_tile_elements(TileElement element, const PerLane<std::uint32_t>& words,
                                           unsigned shift, double* __restrict values,
                                           double* __restrict scales) {
  const auto fill = [&](float least_normal, auto convert) __attribute__((always_inline)) {
    for_lanes(all_lanes, [&](unsigned lane) {
      const auto value = static_cast<float>(convert(words[lane] >> shift));
      values[lane] = value;
      scales[lane] = scale_of(value, least_normal);
    });
  };
  using Word = std::uint32_t;
  switch (element) {
    case TileElement::f16: return fill(0x1p-14F, [](Word bits) { return from_f16(bits); });
    case TileElement::bf16:
      return fill(0x1p-126F, [](Word bits) { return std::bit_cast<float>(bits << 16); });
    case TileElement::tf32:
      return fill(0x1p-126F, [](Word bits) { return std::bit_cast<float>(bits & 0xFFFFE000); });
    case TileElement::s8:
      return fill(1, [](Word bits) { return static_cast<std::int32_t>(bits << 24) >> 24; });
    case TileElement::u8: return fill(1, [](Word bits) { return static_cast<std::int32_t>(bits & 0xFF); });
    case TileElement::e4m3: return fill(0x1p-6F, [](Word bits) { return from_e4m3(bits); });
    default: return fill(0x1p-14F, [](Word bits) { return from_f16(bits << 8); });
  }
}

HEISEN_VECTORIZED void add_tile_products(const SumForm& form, const FactorLines& a, const FactorLines& b,
                                         PerLane<std::uint32_t>& sums) {
  if (is_integer(form.factors)) return add_integers(form, a, b, sums);
  add_floats(form, a, b, sums);
}

}  // namespace heisen::cpu
