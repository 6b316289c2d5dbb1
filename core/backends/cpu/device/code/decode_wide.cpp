// Registers of 128 bits. Each is two rows, so an access to one is an access of two elements.
//
// An atomic's rows are: old low, old high | address, [expected low], new low, new high. A seventh would not
// fit, so the expected high half of a compare-and-swap comes in through `old high`.
#include "backends/cpu/device/code/decoding.hpp"

namespace heisen::cpu {
namespace {

void move_halves(Builder& builder, const std::array<Value, 2>& to, const std::array<Value, 2>& from) {
  for (unsigned half = 0; half < 2; ++half) builder.compute_into(to[half], "mov.b64", {from[half]});
}

void describe_halves(Decoding& decoding, Op& op, const ptx::Access& access, const Pointer& pointer) {
  describe_access(decoding, op, access, pointer);
  op.element_bytes = sizeof(std::uint64_t);
  op.elements = 2;
}

void decode_wide_atomic(Decoding& decoding, const ptx::Access& access) {
  Builder& builder = decoding.builder;
  const auto kind = decoding.require<AtomicKind>({"", "exch", "cas"});
  const Pointer pointer = decoding.pointer(1);
  const std::array old{builder.temporary(64), builder.temporary(64)};
  std::array<Value, 2> value = decoding.operands.halves(decoding.operand(2));
  std::vector<Value> sources{pointer.base};
  if (kind == AtomicKind::compare_exchange) {
    sources.push_back(value[0]);
    builder.compute_into(old[1], "mov.b64", {value[1]});
    value = decoding.operands.halves(decoding.operand(3));
  }
  sources.insert(sources.end(), value.begin(), value.end());
  Op& op = builder.append(Code::atomic, {old[0], old[1]}, sources);
  describe_halves(decoding, op, access, pointer);
  op.variant = static_cast<std::uint8_t>(kind);
  move_halves(builder, decoding.operands.halves(decoding.operand(0)), old);
}

}  // namespace

void decode_wide_access(Decoding& decoding, const ptx::Access& access) {
  using Role = ptx::Access::Role;
  if (access.elements != 1 || access.role == Role::reduction) throw Unsupported();
  if (access.role == Role::atomic) return decode_wide_atomic(decoding, access);
  const bool loads = access.role == Role::load;
  const auto [low, high] = decoding.operands.halves(decoding.operand(loads ? 0 : 1));
  const Pointer pointer = decoding.pointer(loads ? 1 : 0);
  Op& op = loads ? decoding.builder.append(Code::load, {low, high}, {pointer.base})
                 : decoding.builder.append(Code::store, {}, {pointer.base, low, high});
  describe_halves(decoding, op, access, pointer);
}

void decode_wide_move(Decoding& decoding) {
  Builder& builder = decoding.builder;
  Operands& operands = decoding.operands;
  const auto to = decoding.elements(0), from = decoding.elements(1);
  if (to.size() == 1 && from.size() == 1)
    return move_halves(builder, operands.halves(*to[0]), operands.halves(*from[0]));
  if (to.size() == 1 && from.size() == 2)
    return move_halves(builder, operands.halves(*to[0]),
                       {operands.read(*from[0], {64}), operands.read(*from[1], {64})});
  if (to.size() == 2 && from.size() == 1)
    return move_halves(builder, {operands.write(*to[0], {64}), operands.write(*to[1], {64})},
                       operands.halves(*from[0]));
  if (to.size() * from.size() != 4 || to.size() == 2) throw Unsupported();
  const std::array<Value, 2> whole = operands.halves(to.size() == 1 ? *to[0] : *from[0]);
  for (std::size_t word = 0; word < 4; ++word) {
    const Value half = whole[word / 2], shift = builder.constant(word % 2 * 32, 32);
    if (to.size() == 4) {
      builder.compute_into(operands.write(*to[word], {32}), "cvt.u32.u64",
                           {builder.compute("shr.u64", {half, shift})});
    } else if (word % 2 == 0) {
      builder.compute_into(half, "cvt.u64.u32", {operands.read(*from[word], {32})});
    } else {
      const Value widened = builder.compute("cvt.u64.u32", {operands.read(*from[word], {32})});
      builder.compute_into(half, "or.b64", {half, builder.compute("shl.b64", {widened, shift})});
    }
  }
}

}  // namespace heisen::cpu
