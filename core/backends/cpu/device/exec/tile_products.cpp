// One op of an mma or a wmma: a step of a tensor core, or for f64 a chain of fused multiply-adds.
#include <cmath>

#include "backends/cpu/device/code/tile_form.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/tensor_core.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

/// A source of the op. Lanes that came by different calls have it in different frames.
template <class T>
[[gnu::always_inline]] inline PerLane<T> collect_source(std::span<const Strand> strands, unsigned index) {
  PerLane<T> values{};
  for (const Strand& strand : strands) {
    const auto* row = static_cast<const T*>(strand.frame->row(strand.op->source(index)));
    for_lanes(strand.lanes, [&](unsigned lane) { values[lane] = row[lane]; });
  }
  return values;
}

template <class T>
[[gnu::always_inline]] inline void deliver_sums(std::span<const Strand> strands, const PerLane<T>& sums) {
  for (const Strand& strand : strands) {
    auto* row = static_cast<T*>(strand.frame->row(strand.op->rows[0]));
    for_lanes(strand.lanes, [&](unsigned lane) { row[lane] = sums[lane]; });
  }
}

/// Up to two registers of A or of B. The order of k does not matter within a step.
struct TileLines {
  static constexpr unsigned pitch = 8, most_depth = 32;

  [[gnu::always_inline]] void append(TileElement element, const PerLane<std::uint32_t>& words) {
    PerLane<std::uint32_t> by_lines;
    for_lanes(all_lanes, [&](unsigned at) { by_lines[at] = words[at % pitch * 4 + at / pitch]; });
    for (unsigned shift = 0; shift < 32; shift += 8 * bytes_of(element), depth += 4)
      widen_tile_elements(element, by_lines, shift, &values[depth * pitch], &scales[depth * pitch]);
  }
  FactorLines from(unsigned first) const { return {&values[first], &scales[first], pitch}; }

  unsigned depth = 0;
  alignas(32) std::array<double, most_depth * pitch> values, scales;
};

HEISEN_VECTORIZED void multiply_narrow_tiles(const TileForm& form, std::span<const Strand> strands) {
  TileLines a, b;
  for (unsigned source = 1; source + 1 < strands.front().op->row_count; source += 2) {
    a.append(form.a, collect_source<std::uint32_t>(strands, source));
    b.append(form.b, collect_source<std::uint32_t>(strands, source + 1));
  }
  PerLane<std::uint32_t> sums = collect_source<std::uint32_t>(strands, 0);
  add_tile_products({form.a, a.depth, form.is_narrowed, form.is_narrowed}, a.from(0),
                    b.from(form.odd_columns), sums);
  deliver_sums(strands, sums);
}

/// A NaN of B is passed on first, then one of the addend, and then one of A.
[[gnu::always_inline]] inline double add_wide_product(double a, double b, double addend) {
  constexpr std::uint64_t quiet = 0x0008'0000'0000'0000, invalid = 0xFFF8'0000'0000'0000;
  const double sum = std::fma(a, b, addend);
  if (!std::isnan(sum)) return sum;
  const double first = std::isnan(b) ? b : std::isnan(addend) ? addend : a;
  return std::bit_cast<double>(std::isnan(first) ? std::bit_cast<std::uint64_t>(first) | quiet : invalid);
}

HEISEN_VECTORIZED void multiply_wide_tiles(const TileForm& form, std::span<const Strand> strands) {
  PerLane<double> sums = collect_source<double>(strands, 0);
  for (unsigned source = 1; source + 1 < strands.front().op->row_count; source += 2) {
    const auto a = collect_source<double>(strands, source), b = collect_source<double>(strands, source + 1);
    for (unsigned part = 0; part < 4; ++part) {
      for_lanes(all_lanes, [&](unsigned lane) {
        sums[lane] = add_wide_product(a[TileForm::row_lane(lane) + part], b[form.column_lane(lane) + part],
                                      sums[lane]);
      });
    }
  }
  deliver_sums(strands, sums);
}

}  // namespace

void multiply_tiles(std::span<const Strand> strands) {
  const TileForm form = TileForm::from(strands.front().op->target);
  if (form.a == TileElement::f64) return multiply_wide_tiles(form, strands);
  multiply_narrow_tiles(form, strands);
}

}  // namespace heisen::cpu
