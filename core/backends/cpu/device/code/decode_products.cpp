// mma and wmma.mma, as tile products. A fragment's registers run through its tiles in this order: for A, down
// a band of 16 rows, then along k, then to the next band; for B, along k and then across the columns; for the
// sums, down and then across. The PTX manual gives that for mma, and an H200 does the same for wmma.
//
// One op is one step of a tensor core, so the ops follow the steps that ptxas makes of the instruction.
#include <algorithm>
#include <utility>

#include "backends/cpu/device/code/fragments.hpp"

namespace heisen::cpu {
namespace {

struct ProductTypes {
  std::string_view result{}, addend{};
  TileForm form{};

  std::uint8_t register_bits() const { return form.a == TileElement::f64 ? 64 : 32; }
};

ProductTypes take_product_types(Decoding& decoding) {
  ProductTypes types{.result = take_matrix_type(decoding)};
  // wmma names only the types of its sums when the factors are f16.
  const bool sums_floats = types.result == "f16" || types.result == "f32";
  const bool names_factors = decoding.is("mma") || !sums_floats || decoding.instruction.has("bf16") ||
                             decoding.instruction.has("tf32");
  if (names_factors) {
    types.form.a = factor_of(take_matrix_type(decoding));
    types.form.b = factor_of(take_matrix_type(decoding));
  }
  types.addend = take_matrix_type(decoding);
  const TileElement a = types.form.a, b = types.form.b;
  const auto suits = [&](std::string_view sum) {
    return is_integer(a) ? sum == "s32" : a == TileElement::f64 ? sum == "f64" : sum == "f32" || sum == "f16";
  };
  const bool are_alike = a == b || (bytes_of(a) == 1 && bytes_of(b) == 1 && is_integer(a) == is_integer(b));
  if (!are_alike || !suits(types.result) || !suits(types.addend)) throw Unsupported();
  types.form.is_narrowed =
      is_integer(a) ? decoding.take("satfinite") : types.result == "f16" && types.addend == "f16";
  if (a == TileElement::f64) decoding.take("rn");
  return types;
}

/// One register for each sum. Halves come in pairs, and are summed as floats.
std::vector<Value> read_addends(Decoding& decoding, const ProductTypes& types, std::size_t count) {
  if (types.addend != "f16") return read_fragment(decoding, 3, count, types.register_bits());
  Builder& builder = decoding.builder;
  std::vector<Value> addends;
  for (const Value pair : read_fragment(decoding, 3, count / 2, 32)) {
    for (const Value half : {pair, high_half(builder, pair)})
      addends.push_back(builder.compute("cvt.f32.f16", {{half.slot, 16}}));
  }
  return addends;
}

void write_sums(Decoding& decoding, const ProductTypes& types, const std::vector<Value>& sums) {
  if (types.result != "f16") return write_fragment(decoding, sums, sums.size());
  Builder& builder = decoding.builder;
  std::vector<Value> pairs;
  for (std::size_t index = 0; index < sums.size(); index += 2) {
    const Value low = builder.compute("cvt.rn.f16.f32", {sums[index]});
    pairs.push_back(pack_halves(builder, low, builder.compute("cvt.rn.f16.f32", {sums[index + 1]})));
  }
  write_fragment(decoding, pairs, pairs.size());
}

/// The registers of a row of A and a column of B, in turn.
using Terms = std::vector<Value>;

Value append_step(Builder& builder, TileForm form, Value addend, std::span<const Value> terms) {
  std::vector<Value> sources{addend};
  sources.insert(sources.end(), terms.begin(), terms.end());
  const Value sum = builder.temporary(addend.bits);
  Op& op = builder.append(Code::tile_product, {sum}, sources);
  op.target = form.as_target();
  op.aligned = true;
  return sum;
}

/// 8-bit floats are made halves. The low halves of their registers are one step and the high halves another,
/// and the addend comes last.
Value append_steps_as_halves(Builder& builder, TileForm form, Value addend, const Terms& terms) {
  const TileElement elements[] = {std::exchange(form.a, TileElement::f16),
                                  std::exchange(form.b, TileElement::f16)};
  Value sum = builder.constant(0, 32);
  for (const bool high : {false, true}) {
    Terms halves;
    for (const Value word : terms) {
      const bool is_e4m3 = elements[halves.size() % 2] == TileElement::e4m3;
      halves.push_back(builder.compute(is_e4m3 ? "cvt.rn.f16x2.e4m3x2" : "cvt.rn.f16x2.e5m2x2",
                                       {{(high ? high_half(builder, word) : word).slot, 16}}));
    }
    sum = append_step(builder, form, sum, halves);
    if (form.is_narrowed) sum = builder.compute("cvt.f32.f16", {builder.compute("cvt.rn.f16.f32", {sum})});
  }
  return builder.compute("add.rn.f32", {sum, addend});
}

Value append_steps(Decoding& decoding, TileForm form, Value sum, const Terms& terms) {
  if (bytes_of(form.a) == 1 && !is_integer(form.a))
    return append_steps_as_halves(decoding.builder, form, sum, terms);
  const std::size_t in_step = decoding.is("wmma") && form.a == TileElement::tf32 ? 2 : 4;
  for (std::size_t first = 0; first < terms.size(); first += in_step)
    sum = append_step(decoding.builder, form, sum,
                      std::span(terms).subspan(first, std::min(in_step, terms.size() - first)));
  return sum;
}

}  // namespace

void decode_product(Decoding& decoding) {
  take_sync_aligned(decoding);
  const MatrixShape shape = take_shape(decoding);
  // wmma's layouts only repeat those of its loads, which leave every fragment in the one order.
  const bool a_by_rows = take_layout(decoding), b_by_rows = take_layout(decoding);
  if (decoding.is("mma") && (!a_by_rows || b_by_rows)) throw Unsupported();
  ProductTypes types = take_product_types(decoding);
  const std::uint8_t bits = types.register_bits();
  const unsigned tile_depth = 4 * (bits / 8) / bytes_of(types.form.a);
  // As for Volta's m8n8k4 on halves, which is four products in one warp.
  if (shape.k % tile_depth != 0) throw Unsupported();
  unsigned down = shape.m / 8, across = shape.n / 8;
  const unsigned deep = shape.k / tile_depth;
  const auto factor = [&](std::size_t operand, unsigned outer) {
    return read_fragment(decoding, operand,
                         decoding.is("mma") ? outer / 8 * deep : wmma_registers(types.form.a, outer, shape.k),
                         bits);
  };
  std::vector<Value> a = factor(1, shape.m), b = factor(2, shape.n);
  if (a.size() < down * deep || b.size() < across * deep) throw Unsupported();
  if (shape.is_turned()) {
    std::swap(a, b);
    std::swap(down, across);
    std::swap(types.form.a, types.form.b);
  }
  const unsigned band = std::min(down, 2U);
  std::vector<Value> sums = read_addends(decoding, types, 2 * down * across);

  for (unsigned index = 0; index < sums.size(); ++index) {
    const unsigned row = index / 2 % down, column = index / 2 / down;
    types.form.odd_columns = index % 2;
    Terms terms;
    for (unsigned step = 0; step < deep; ++step)
      terms.insert(terms.end(), {a[(row / band * deep + step) * band + row % band], b[column * deep + step]});
    sums[index] = append_steps(decoding, types.form, sums[index], terms);
  }
  write_sums(decoding, types, sums);
}

}  // namespace heisen::cpu
