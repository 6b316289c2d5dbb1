// cp.async.bulk and cp.reduce.async.bulk, with a tensor map or without, and st.async.
#include <algorithm>

#include "backends/cpu/device/code/bulk_form.hpp"
#include "backends/cpu/device/code/decoding.hpp"

namespace heisen::cpu {
namespace {

Value join_words(Builder& builder, Value low, Value high) {
  const Value upper =
      builder.compute("shl.b64", {builder.compute("cvt.u64.u32", {high}), builder.constant(32, 32)});
  return builder.compute("or.b64", {builder.compute("cvt.u64.u32", {low}), upper});
}

/// Takes the first space of the text, where the target's comes before the source's.
bool take_shared_or_global(Decoding& decoding) {
  const auto& words = decoding.modifiers.left();
  const auto found = std::ranges::find_if(words, [](std::string_view word) {
    return word == "global" || word == "shared::cta" || word == "shared::cluster";
  });
  if (found == words.end()) throw Unsupported();
  const std::string_view space = *found;
  decoding.take(space);
  return space != "global";
}

std::uint8_t take_dimensions(Decoding& decoding) {
  decoding.take("tile");
  return decoding.require({"1d", "2d", "3d", "4d", "5d"}) + 1;
}

/// Reads [map, {coordinates}], and returns the map's address.
Value read_box(Decoding& decoding, std::size_t index, unsigned dimensions,
               std::array<Value, 5>& coordinates) {
  ptx::Operand map = decoding.operand(index);
  if (map.elements.size() != 1) throw Unsupported();
  const ptx::Operand list = std::move(map.elements.front());
  map.elements.clear();
  if (list.elements.size() != dimensions) throw Unsupported("it has the wrong number of coordinates");
  for (unsigned axis = 0; axis < coordinates.size(); ++axis) {
    coordinates[axis] = axis < dimensions ? decoding.operands.read(list.elements[axis], {32})
                                          : decoding.builder.constant(0, 32);
  }
  return decoding.operands.address(map);
}

Op& append_bulk(Decoding& decoding, const BulkForm& form, bool signals, const std::vector<Value>& sources) {
  Op& op = decoding.builder.append(Code::copy_bulk, {}, sources);
  op.variant = static_cast<std::uint8_t>(signals ? AsyncKind::bulk_to_mbarrier : AsyncKind::bulk);
  op.offset = form.as_offset();
  op.space = Space::global;
  decoding.routine.features.bulk_copies = decoding.routine.features.fine_order = true;
  return op;
}

/// It only warms a cache.
void decode_bulk_prefetch(Decoding& decoding, bool is_tensor) {
  decoding.require({"L2"});
  decoding.require({"global"});
  decoding.operand(0);
  if (is_tensor) {
    take_dimensions(decoding);
  } else {
    decoding.operand(1);
  }
}

}  // namespace

void decode_bulk_copy(Decoding& decoding, bool reduces) {
  const bool is_tensor = decoding.take("tensor");
  if (!reduces && decoding.take("prefetch")) return decode_bulk_prefetch(decoding, is_tensor);
  const bool to_shared = take_shared_or_global(decoding);
  BulkForm form{.reads_shared = take_shared_or_global(decoding)};
  decoding.require({to_shared ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  const bool stays_in_shared = to_shared && form.reads_shared;
  if ((!to_shared && !form.reads_shared) || (is_tensor && stays_in_shared) || (reduces && to_shared))
    throw Unsupported();
  if (reduces) form.reduction = decoding.require({"add", "min", "max", "and", "or", "xor", "inc", "dec"});
  form.multicasts = !form.reads_shared && decoding.take("multicast::cluster");

  Builder& builder = decoding.builder;
  const std::size_t mbarrier = is_tensor ? 2 : 3;
  std::vector<Value> sources(BulkForm::pairs, builder.constant(0, 64));
  Value size;
  if (is_tensor) {
    form.shape = BulkForm::Shape::box;
    form.dimensions = take_dimensions(decoding);
    std::array<Value, 5> corner;
    sources[BulkForm::target] = generic_address(decoding, to_shared ? 0 : 1, true);
    sources[BulkForm::origin] = read_box(decoding, to_shared ? 1 : 0, form.dimensions, corner);
    sources.push_back(join_words(builder, corner[0], corner[1]));
    sources.push_back(join_words(builder, corner[2], corner[3]));
    size = corner[4];
  } else {
    sources[BulkForm::target] = generic_address(decoding, 0, to_shared);
    sources[BulkForm::origin] = generic_address(decoding, 1, form.reads_shared);
    size = decoding.read(2, 32);
  }
  if (to_shared) sources[BulkForm::mbarrier] = generic_address(decoding, mbarrier, true);
  const Value mask = form.multicasts ? builder.compute("cvt.u32.u16", {decoding.read(mbarrier + 1, 16)})
                                     : builder.constant(0, 32);
  sources[BulkForm::size_and_mask] = join_words(builder, size, mask);

  Op& op = append_bulk(decoding, form, to_shared, sources);
  op.is_reduction = reduces;
  if (!reduces || is_tensor) return;
  const std::string_view type = decoding.modifiers.take_type();
  if (type.ends_with("f16") && form.reduction == 0) decoding.require({"noftz"});
  op.element_bytes = static_cast<std::uint8_t>(ptx::type_bytes(type));
  op.run = find_bulk_reduction(form.reduction, type, false);
  if (!op.run) throw Unsupported();
}

void decode_async_store(Decoding& decoding) {
  decoding.require({"mbarrier::complete_tx::bytes"});
  decoding.take("weak");
  const bool is_shared = decoding.take("shared::cluster");
  const std::uint32_t bytes = ptx::type_bytes(decoding.modifiers.take_type());
  const auto width = decoding.modifiers.take_one_of({"v2", "v4"});
  const auto values = decoding.elements(1);
  if ((bytes != 4 && bytes != 8) || values.size() != (width ? 2U << *width : 1) || values.size() * bytes > 16)
    throw Unsupported();
  Builder& builder = decoding.builder;
  std::vector<Value> sources{generic_address(decoding, 0, is_shared), builder.constant(0, 64),
                             generic_address(decoding, 2, is_shared),
                             builder.constant(values.size() * bytes, 64)};
  const ValueType type = value_type(type_of(decoding.instruction));
  const auto value = [&](std::size_t index) {
    return decoding.operands.read(*values[index % values.size()], type);
  };
  for (std::size_t pair = 0; pair < 2; ++pair)
    sources.push_back(bytes == 8 ? value(pair) : join_words(builder, value(2 * pair), value(2 * pair + 1)));
  append_bulk(decoding, {.shape = BulkForm::Shape::values}, true, sources);
}

}  // namespace heisen::cpu
