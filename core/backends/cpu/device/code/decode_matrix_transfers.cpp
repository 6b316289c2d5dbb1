// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store. Each lane reads or writes the elements that it
// holds, between two meetings of the warp.
#include <algorithm>
#include <array>
#include <utility>

#include "backends/cpu/device/code/fragments.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint8_t row_alignment = 16;

/// Appends the ops of one instruction that moves a matrix.
class MatrixMover {
 public:
  MatrixMover(Builder& builder, Space space, bool stores)
      : m_builder(builder), m_space(space), m_stores(stores) {
    append_meeting(builder);
    const Value lane = read_special(builder, "%laneid").value_or(Value{});
    group = with("shr.u32", lane, 2);
    part = with("and.b32", lane, 3);
  }

  Value with(std::string_view spelling, Value value, std::uint32_t constant) {
    return m_builder.compute(spelling, {value, m_builder.constant(constant, 32)});
  }

  Value from_lane(Value value, Value lane) {
    const Value result = m_builder.temporary(32);
    const std::vector<Value> sources{m_builder.constant(all_lanes, 32), value, lane,
                                     m_builder.constant(31, 32)};
    m_builder.append(Code::shuffle, {result, m_builder.temporary(1)}, sources).variant =
        static_cast<std::uint8_t>(ShuffleKind::index);
    return result;
  }

  /// Of a tile of 8 by 8 halves. Lane t of group g gets the halves at column g of rows 2t and 2t + 1.
  Value transposed(Value tile) {
    const Value upper = m_builder.compute("add.u32", {with("shl.b32", part, 3), with("shr.u32", group, 1)});
    const Value first = from_lane(tile, upper), second = from_lane(tile, with("add.u32", upper, 4));
    const Value halves = with("add.u32", with("mul.lo.u32", with("and.b32", group, 1), 0x2222), 0x5410);
    return m_builder.compute("prmt.b32", {first, second, halves});
  }

  void check(Value address, AddressCheck kind) {
    Op& op = describe(m_builder.append(Code::check_address, {}, {address}), row_alignment);
    op.variant = static_cast<std::uint8_t>(kind);
    op.target = m_stores;
  }

  /// Stores the value, or loads into a new one.
  void move(Value& value, Value address, unsigned bytes) {
    if (!m_stores) value = m_builder.temporary(bytes == 8 ? 64 : 32);
    describe(m_stores ? m_builder.append(Code::store, {}, {address, value})
                      : m_builder.append(Code::load, {value}, {address}),
             bytes);
  }

  /// The same for a word of narrow elements that lie `step` bytes apart.
  void move_scattered(Value& word, Value address, Value step, unsigned bytes) {
    std::array<Value, 4> elements;
    for (unsigned index = 0; index < 4 / bytes; ++index) {
      if (index != 0) address = m_builder.compute("add.u64", {address, step});
      if (m_stores) elements[index] = with("shr.b32", word, 8 * bytes * index);
      move(elements[index], address, bytes);
    }
    if (m_stores) return;
    for (unsigned pair = 0; bytes == 1 && pair < 2; ++pair)
      elements[pair] = m_builder.compute(
          "prmt.b32", {elements[2 * pair], elements[2 * pair + 1], m_builder.constant(0x40, 32)});
    word = pack_halves(m_builder, elements[0], elements[1]);
  }

  Value group, part;  ///< A lane's number is 4 * group + part.

 private:
  Op& describe(Op& op, unsigned bytes) const {
    op.space = m_space;
    op.element_bytes = static_cast<std::uint8_t>(bytes);
    return op;
  }

  Builder& m_builder;
  Space m_space;
  bool m_stores;
};

/// A wmma fragment. Each register holds neighbours along the inner dimension: k, or for sums the columns of
/// the product that is computed. decode_products.cpp gives the order of the registers.
struct Fragment {
  unsigned outer = 0, inner = 0, element_bytes = 0;
  unsigned run = 0;  ///< The neighbours that one lane holds of a tile. For wide sums they fill two registers.
  std::size_t registers = 0;               ///< As the text has them.
  bool is_by_columns = false;              ///< Its outer index is the matrix's column.
  bool is_sum = false, is_second = false;  ///< As a part of the product that is computed.

  unsigned in_register() const { return std::max(4 / element_bytes, 1U); }
  unsigned distinct_registers() const { return outer * inner / warp_size / in_register(); }
  /// Where lane 0's first element of that register lies: its outer and its inner index.
  std::pair<unsigned, unsigned> corner(unsigned index) const {
    const unsigned per_tile = run / in_register(), tile = index / per_tile;
    const unsigned outer_tiles = outer / 8, inner_tiles = inner / (4 * run);
    const unsigned band = is_sum ? outer_tiles : is_second ? 1 : std::min(outer_tiles, 2U);
    return {8 * (tile / (band * inner_tiles) * band + tile % band),
            4 * run * (tile / band % inner_tiles) + index % per_tile};
  }
};

Fragment take_fragment(Decoding& decoding, bool stores) {
  const unsigned which = stores ? decoding.require({"", "", "d"}) : decoding.require({"a", "b", "c"});
  const MatrixShape shape = take_shape(decoding);
  const std::string_view type = take_matrix_type(decoding);
  const bool is_by_columns = which == 1 || (which == 2 && shape.is_turned());
  Fragment fragment{.outer = is_by_columns ? shape.n : shape.m,
                    .is_by_columns = is_by_columns,
                    .is_sum = which == 2,
                    .is_second = which == (shape.is_turned() ? 0 : 1)};
  if (which == 2) {
    fragment.inner = is_by_columns ? shape.m : shape.n;
    fragment.element_bytes = ptx::type_bytes(type);
    if (fragment.element_bytes < 2) throw Unsupported();
    fragment.run = 2;
    fragment.registers = fragment.distinct_registers();
  } else {
    fragment.inner = shape.k;
    fragment.element_bytes = bytes_of(factor_of(type));
    fragment.run = fragment.in_register();
    fragment.registers = wmma_registers(factor_of(type), fragment.outer, shape.k);
  }
  if (fragment.inner % (4 * fragment.run) != 0) throw Unsupported();
  return fragment;
}

}  // namespace

void decode_matrix_transpose(Decoding& decoding) {
  take_sync_aligned(decoding);
  for (const std::string_view word : {"m8n8", "trans", "b16"}) decoding.require({word});
  const Value tile = decoding.read(1, 32);
  write_fragment(decoding, {MatrixMover(decoding.builder, Space::generic, false).transposed(tile)}, 1);
}

void decode_matrix_transfer(Decoding& decoding, bool stores) {
  take_sync_aligned(decoding);
  for (const std::string_view word : {"m8n8", "b16"}) decoding.require({word});
  const unsigned count = 1U << decoding.require({"x1", "x2", "x4"});
  const bool transposes = decoding.take("trans");
  Builder& builder = decoding.builder;
  Value given = decoding.operands.address(decoding.operand(stores ? 0 : 1));
  if (!decoding.modifiers.take_one_of({"shared", "shared::cta"})) given = to_shared_address(builder, given);
  given = builder.compute("cvt.u32.u64", {given});
  std::vector<Value> tiles = stores ? read_fragment(decoding, 1, count, 32) : std::vector<Value>(count);

  // Lane 8i + g gives the address of row g of tile i.
  MatrixMover mover(builder, Space::shared, stores);
  const Value within_row = mover.with("shl.b32", mover.part, 2);
  for (unsigned index = 0; index < count; ++index) {
    const Value row = mover.from_lane(given, mover.with("add.u32", mover.group, 8 * index));
    mover.check(row, AddressCheck::row);
    if (transposes && stores) tiles[index] = mover.transposed(tiles[index]);
    mover.move(tiles[index], builder.compute("add.u32", {row, within_row}), 4);
    if (transposes && !stores) tiles[index] = mover.transposed(tiles[index]);
  }
  append_meeting(builder);
  if (!stores) write_fragment(decoding, tiles, count);
}

void decode_wmma_transfer(Decoding& decoding, bool stores) {
  take_sync_aligned(decoding);
  const Fragment fragment = take_fragment(decoding, stores);
  const bool inner_is_dense = take_layout(decoding) != fragment.is_by_columns;
  const Space space = decoding.take_space();
  if (space != Space::generic && space != Space::global && space != Space::shared) throw Unsupported();
  Builder& builder = decoding.builder;
  const unsigned bytes = fragment.element_bytes;
  const Value start = decoding.operands.address(decoding.operand(stores ? 0 : 1));
  const Value stride = decoding.count() > 2
                           ? decoding.read(2, 32)
                           : builder.constant(inner_is_dense ? fragment.inner : fragment.outer, 32);
  std::vector<Value> values = stores ? read_fragment(decoding, 1, fragment.registers, bytes == 8 ? 64 : 32)
                                     : std::vector<Value>(fragment.distinct_registers());

  MatrixMover mover(builder, space, stores);
  const Value pitch = mover.with("mul.wide.u32", stride, bytes), element = builder.constant(bytes, 64);
  mover.check(start, AddressCheck::same_in_all_lanes);
  mover.check(builder.compute("add.u64", {start, pitch}), AddressCheck::same_in_all_lanes);
  const Value outer_step = inner_is_dense ? pitch : element, inner_step = inner_is_dense ? element : pitch;
  const auto advance = [&](Value address, Value outer, Value inner) {
    return builder.compute("mad.lo.u64",
                           {inner, inner_step, builder.compute("mad.lo.u64", {outer, outer_step, address})});
  };
  const Value own = advance(start, mover.with("mul.wide.u32", mover.group, 1),
                            mover.with("mul.wide.u32", mover.part, fragment.run));
  for (unsigned index = 0; index < values.size(); ++index) {
    const auto [outer, inner] = fragment.corner(index);
    const Value address = advance(own, builder.constant(outer, 64), builder.constant(inner, 64));
    if (inner_is_dense || bytes >= 4) {
      mover.move(values[index], address, std::max(bytes, 4U));
    } else {
      mover.move_scattered(values[index], address, pitch, bytes);
    }
  }
  append_meeting(builder);
  if (!stores) write_fragment(decoding, values, fragment.registers);
}

}  // namespace heisen::cpu
