#include "backends/cpu/device/exec/warpgroup_sums.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/builder.hpp"
#include "backends/cpu/device/exec/tensor_core.hpp"

namespace heisen::cpu {
namespace {

struct WideElements {
  WideElements(TileElement element, const PerLane<std::uint32_t>& words, unsigned shift) {
    widen_tile_elements(element, words, shift, values.data(), scales.data());
  }

  alignas(32) PerLane<double> values, scales;
};

/// A or B, with a line for each k.
struct Factor {
  Factor(unsigned outer_count, unsigned depth)
      : pitch(outer_count), values(std::size_t{outer_count} * depth), scales(values.size()) {}

  void set(unsigned outer, unsigned k, const WideElements& wide, unsigned lane) {
    values[k * pitch + outer] = wide.values[lane];
    scales[k * pitch + outer] = wide.scales[lane];
  }
  FactorLines from(unsigned outer) const { return {&values[outer], &scales[outer], pitch}; }

  std::size_t pitch;
  std::vector<double> values, scales;
};

void read_chunks(std::span<const OperandChunk> chunks, TileElement element, bool is_transposed,
                 Factor& factor) {
  constexpr std::size_t chunk_words = 4, batch = warp_size / chunk_words;
  const unsigned in_word = 4 / bytes_of(element);
  alignas(32) PerLane<std::uint32_t> words{};
  for (; !chunks.empty(); chunks = chunks.subspan(std::min(batch, chunks.size()))) {
    const std::size_t count = std::min(batch, chunks.size());
    for (std::size_t index = 0; index < count; ++index)
      std::memcpy(&words[index * chunk_words], chunks[index].bytes.data(), 4 * chunk_words);
    for (unsigned part = 0; part < in_word; ++part) {
      const WideElements wide(element, words, part * 32 / in_word);
      for (unsigned word = 0; word < count * chunk_words; ++word) {
        const OperandChunk& chunk = chunks[word / chunk_words];
        const unsigned further = word % chunk_words * in_word + part;
        factor.set(chunk.outer + (is_transposed ? further : 0), chunk.k + (is_transposed ? 0 : further), wide,
                   word);
      }
    }
  }
}

PerLane<std::uint32_t> row_in(const Frame& frame, Slot slot) {
  PerLane<std::uint32_t> words;
  std::memcpy(words.data(), frame.row(slot), sizeof words);
  return words;
}

void read_registers_of_a(const WarpgroupProduct& product, const Arrival& arrival, Factor& a) {
  const unsigned in_word = 4 / bytes_of(product.form.a);
  for (unsigned index = 0; index < product.a_registers().size(); ++index) {
    for (unsigned part = 0; part < in_word; ++part) {
      const WideElements wide(product.form.a,
                              row_in(*arrival.strand.frame, product.a_registers()[index].slot),
                              part * 32 / in_word);
      for (const unsigned lane : EachLane(arrival.strand.lanes))
        a.set(ProductForm::row_of_a(arrival.warp->index, lane, index),
              (index / 2 * 4 + lane % 4) * in_word + part, wide, lane);
    }
  }
}

PerLane<std::uint32_t> read_addend(const WarpgroupProduct& product, PerLane<std::uint32_t> words,
                                   unsigned part) {
  if (!product.adds) return {};
  if (!product.form.sums_halves) return words;
  const WideElements halves(TileElement::f16, words, 16 * part);
  for_lanes(all_lanes, [&](unsigned lane) {
    words[lane] = std::bit_cast<std::uint32_t>(static_cast<float>(halves.values[lane]));
  });
  return words;
}

void sum_for_lanes(const WarpgroupProduct& product, const Arrival& arrival, const Factor& a,
                   const Factor& b) {
  static const RowFunction pack = Builder::operation("cvt.rn.f16x2.f32", 2).run;
  const ProductForm& form = product.form;
  const Strand& strand = arrival.strand;
  unsigned sum = 0;
  for (const Passed& result : product.fragments.results) {
    alignas(32) std::array<PerLane<std::uint32_t>, 2> words;
    for (unsigned part = 0; part < form.sums_in_register(); ++part, ++sum) {
      words[part] = read_addend(product, row_in(*strand.frame, result.slot), part);
      add_tile_products({form.a, form.depth(), form.sums_halves, form.saturates},
                        a.from(ProductForm::row_of_sum(arrival.warp->index, 0, sum)),
                        b.from(ProductForm::column_of_sum(0, sum)), words[part]);
    }
    std::uint32_t* row = strand.frame->words(result.slot);
    if (form.sums_halves) {
      pack({row, words[1].data(), words[0].data()}, strand.lanes);
    } else {
      for_lanes(strand.lanes, [&](unsigned lane) { row[lane] = words[0][lane]; });
    }
  }
}

}  // namespace

void compute_sums(const WarpgroupProduct& product) {
  const ProductForm& form = product.form;
  Factor a(ProductForm::rows, form.depth()), b(form.columns(), form.depth());
  read_chunks(product.a, form.a, form.transposes_a, a);
  read_chunks(product.b, form.b, form.transposes_b, b);
  for (const Arrival& arrival : product.arrivals) read_registers_of_a(product, arrival, a);
  if (form.negates) {
    for (double& value : a.values) value = -value;
  }
  for (const Arrival& arrival : product.arrivals) sum_for_lanes(product, arrival, a, b);
}

}  // namespace heisen::cpu
