// Loads, stores, atomics, discards, address conversions and the stack.
#include "backends/cpu/device/code/decoding.hpp"

namespace heisen::cpu {
namespace {

using Role = ptx::Access::Role;

ValueType element_type(const ptx::Access& access) {
  const ValueType type = value_type(access.type);
  if (type.bits < 8 || type.bits > 64 || access.elements > 4) throw Unsupported();
  return type;
}

std::vector<const ptx::Operand*> vector_at(Decoding& decoding, std::size_t index, const ptx::Access& access) {
  auto parts = decoding.elements(index);
  if (parts.size() != access.elements) throw Unsupported();
  return parts;
}

/// A scalar parameter is a row, so ld.param and st.param only move it, or cut and extend it.
void move_scalar(Builder& builder, Value to, Value from, ValueType type) {
  if (from.type() != to.type()) {
    builder.compute_into(to, to.bits > 32 ? "cvt.u64.u32" : "cvt.u32.u64", {from});
  } else if (type.bits >= 32) {
    builder.compute_into(to, to.bits > 32 ? "mov.b64" : "mov.b32", {from});
  } else {
    const std::string sign = type.form == ValueType::Form::signed_integer ? "s" : "u";
    builder.compute_into(to, "cvt." + sign + "32." + sign + std::to_string(type.bits),
                         {{from.slot, type.bits}});
  }
}

void decode_load(Decoding& decoding, const ptx::Access& access) {
  const ValueType type = element_type(access);
  std::vector<Value> results;
  for (const ptx::Operand* part : vector_at(decoding, 0, access))
    results.push_back(decoding.operands.write(*part, type));
  const ptx::Operand& address = decoding.operand(1);
  if (const auto scalar = decoding.operands.scalar_parameter(address)) {
    if (results.size() != 1) throw Unsupported();
    return move_scalar(decoding.builder, results[0], *scalar, type);
  }
  const auto parameter = decoding.operands.kernel_parameter(address);
  const Pointer pointer = parameter ? Pointer{{}, *parameter} : decoding.pointer(1);
  Op& op = parameter ? decoding.builder.append(Code::load_parameter, results)
                     : decoding.builder.append(Code::load, results, {pointer.base});
  describe_access(decoding, op, access, pointer);
  op.elements = op.results;
  op.used_bytes = decoding.used_bytes;
}

void decode_store(Decoding& decoding, const ptx::Access& access) {
  const ValueType type = element_type(access);
  std::vector<Value> sources;
  for (const ptx::Operand* part : vector_at(decoding, 1, access))
    sources.push_back(decoding.operands.read(*part, type));
  if (const auto scalar = decoding.operands.scalar_parameter(decoding.operand(0))) {
    if (sources.size() != 1) throw Unsupported();
    return move_scalar(decoding.builder, *scalar, sources[0], type);
  }
  const Pointer pointer = decoding.pointer(0);
  sources.insert(sources.begin(), pointer.base);
  Op& op = decoding.builder.append(Code::store, {}, sources);
  describe_access(decoding, op, access, pointer);
  op.elements = op.row_count - 1;
}

struct Update {
  AtomicKind kind = AtomicKind::combine;
  RowFunction combine{};
};

Update take_update(Decoding& decoding, std::string_view type) {
  if (const auto kind =
          decoding.modifiers.take_one_of<AtomicKind>({"", "exch", "cas", "inc", "dec", "and", "or"}))
    return {*kind};
  for (const std::string_view name : {"add", "min", "max", "xor"}) {
    if (!decoding.take(name)) continue;
    const bool is_float = type == "f32" || type == "f64";
    if (is_float && name != "add") break;
    return {is_float ? AtomicKind::add_float : AtomicKind::combine,
            Builder::operation(std::string(name).append(".").append(type), 2).run};
  }
  throw Unsupported();
}

/// Each element of a vector atomic is atomic on its own, and becomes an op of its own.
void decode_atomic(Decoding& decoding, const ptx::Access& access) {
  const ValueType type = element_type(access);
  // Here .noftz would change the result, and only PTX newer than the model has it.
  if (type.bits < 16 || (access.type == "f32" && decoding.instruction.has("noftz"))) throw Unsupported();
  const std::size_t address = access.role == Role::atomic ? 1 : 0;
  const Update update = take_update(decoding, access.type);
  Pointer pointer = decoding.pointer(address);
  const auto values = vector_at(decoding, address + 1, access);
  for (std::size_t element = 0; element < values.size(); ++element, pointer.offset += type.bits / 8) {
    std::vector<Value> sources{pointer.base, decoding.operands.read(*values[element], type)};
    if (update.kind == AtomicKind::compare_exchange) sources.push_back(decoding.read(address + 2, type.bits));
    const Value old =
        address == 1 ? decoding.result(type.bits, element) : decoding.builder.temporary(type.bits);
    Op& op = decoding.builder.append(Code::atomic, {old}, sources);
    describe_access(decoding, op, access, pointer);
    op.variant = static_cast<std::uint8_t>(update.kind);
    op.run = update.combine;
    op.is_packed = access.type.ends_with("x2");
    // Only global memory has vector atomics.
    if (values.size() > 1 && op.space == Space::generic) op.space = Space::global;
  }
}

void decode_discard(Decoding& decoding) {
  constexpr std::uint8_t line_bytes = 128;
  decoding.take("global");
  decoding.require({"L2"});
  if (decoding.operand(1).value != line_bytes) throw Unsupported();
  const Value address = decoding.operands.address(decoding.operand(0));
  Op& op = decoding.builder.append(Code::discard, {}, {address});
  op.space = Space::global;
  op.element_bytes = 1;
  op.elements = line_bytes;
}

void decode_stack(Decoding& decoding) {
  constexpr std::int64_t least_alignment = 8;
  const std::uint8_t bits = decoding.require({"u32", "u64"}) == 0 ? 32 : 64;
  const StackKind kind = decoding.is("alloca")      ? StackKind::allocate
                         : decoding.is("stacksave") ? StackKind::save
                                                    : StackKind::restore;
  std::vector<Value> results, sources;
  if (kind != StackKind::save) sources.push_back(decoding.read(kind == StackKind::allocate ? 1 : 0, bits));
  if (kind != StackKind::restore) results.push_back(decoding.result(bits));
  const std::int64_t alignment =
      kind == StackKind::allocate && decoding.count() > 2 ? decoding.operand(2).value : 0;
  Op& op = decoding.builder.append(Code::stack, results, sources);
  op.variant = static_cast<std::uint8_t>(kind);
  op.offset = std::max(alignment, least_alignment);
  decoding.routine.features.grows_stack = true;
}

/// Addresses of every space but shared are generic addresses as they stand.
void decode_address_conversion(Decoding& decoding) {
  decoding.require({"u64"});
  const bool to_space = decoding.take("to");
  const Value from = decoding.read(1, 64), to = decoding.result(64);
  Builder& builder = decoding.builder;
  if (decoding.take_space() != Space::shared) return builder.compute_into(to, "mov.b64", {from});
  if (!to_space) return builder.compute_into(to, "add.u64", {from, read_shared_window(builder)});
  builder.compute_into(to, "mov.b64", {to_shared_address(builder, from)});
}

/// Packed addresses of the cluster's other blocks lie in the same window, and differ in their ranks.
void decode_own_shared_test(Decoding& decoding) {
  Builder& builder = decoding.builder;
  const Value offset = builder.compute(
      "sub.u64", {decoding.read(1, 64), append_special(builder, Special::own_shared_start, 64)});
  builder.compute_into(decoding.result(1), "setp.lt.u64",
                       {offset, append_special(builder, Special::own_shared_bytes, 64)});
}

void decode_space_test(Decoding& decoding) {
  const ptx::AddressSpace named = ptx::take_space(decoding.modifiers);
  const Space space = Decoding::space_of(named);
  if (named == ptx::AddressSpace::shared && decoding.program.may_pack_shared())
    return decode_own_shared_test(decoding);
  // Constants lie among the global variables, so an address does not tell the two apart.
  if (space == Space::constant || space == Space::generic) throw Unsupported();
  const bool global = space == Space::global;
  const Address start = space == Space::shared      ? layout::shared_window
                        : space == Space::parameter ? layout::parameter_window
                                                    : layout::local_window;
  const Address bytes = global ? layout::global_start - start : layout::window_bytes;
  Builder& builder = decoding.builder;
  const Value offset = builder.compute("sub.u64", {decoding.read(1, 64), builder.constant(start, 64)});
  builder.compute_into(decoding.result(1), global ? "setp.ge.u64" : "setp.lt.u64",
                       {offset, builder.constant(bytes, 64)});
}

/// No instruction looks at a cache policy, so any value will do.
void decode_policy(Decoding& decoding) {
  decoding.require({"b64"});
  decoding.builder.compute_into(decoding.result(64), "mov.b64", {decoding.builder.constant(0, 64)});
  decoding.pass_over_operands(1);
}

}  // namespace

void describe_access(Decoding& decoding, Op& op, const ptx::Access& access, const Pointer& pointer) {
  op.space = Decoding::space_of(access.space);
  op.names_cluster = access.space == ptx::AddressSpace::cluster_shared;
  op.offset = pointer.offset;
  op.element_bytes = static_cast<std::uint8_t>(access.element_bytes);
  op.is_signed = access.type.starts_with('s');
  op.order = Decoding::order_of(access.ordering);
  op.scope = Decoding::scope_of(access.scope);
  op.covers_host = access.scope == ptx::Scope::system;
  op.is_reduction = access.role == Role::reduction;
  op.non_coherent = access.non_coherent;
  decoding.routine.features.fine_order |= acquires(op.order) || releases(op.order);
}

Value to_shared_address(Builder& builder, Value generic) {
  // Any other pointer, cut to 32 bits, could land in a shared array. It is sent far from them all.
  const Value offset = builder.compute("sub.u64", {generic, read_shared_window(builder)});
  return builder.compute("min.u64",
                         {offset, builder.constant(layout::shared_address(layout::shared_places - 1), 64)});
}

bool decode_memory(Decoding& decoding) {
  if (const std::optional<ptx::Access> access = ptx::take_access(decoding.instruction, decoding.modifiers)) {
    const auto decode = access->type == "b128"             ? decode_wide_access
                        : access->role == Role::load       ? decode_load
                        : access->role == Role::store      ? decode_store
                        : access->role == Role::async_copy ? decode_plain_copy
                                                           : decode_atomic;
    decode(decoding, *access);
  } else if (decoding.is("mov") && decoding.take("b128")) {
    decode_wide_move(decoding);
  } else if (decoding.is("alloca") || decoding.is("stacksave") || decoding.is("stackrestore")) {
    decode_stack(decoding);
  } else if (decoding.is("cvta")) {
    decode_address_conversion(decoding);
  } else if (decoding.is("isspacep")) {
    decode_space_test(decoding);
  } else if (decoding.is("discard")) {
    decode_discard(decoding);
  } else if (decoding.is("createpolicy")) {
    decode_policy(decoding);
  } else {
    return false;
  }
  return true;
}

}  // namespace heisen::cpu
