#pragma once

#include "backends/cpu/device/code/operands.hpp"
#include "backends/cpu/device/code/syntax.hpp"
#include "ptx/access.hpp"

namespace heisen::cpu {

/// One instruction on its way to ops. It keeps track of the modifiers and operands that have been consumed.
/// Its methods throw Unsupported.
class Decoding {
 public:
  Decoding(const ptx::Instruction& text, Routine& owner, Program& whole, Builder& ops, Operands& rows)
      : instruction(text), routine(owner), program(whole), builder(ops), operands(rows), modifiers(text) {}

  bool is(std::string_view opcode) const { return instruction.opcode == opcode; }
  bool take(std::string_view modifier) { return modifiers.take(modifier); }
  /// Takes the first of `choices` that is there, and gives its rank in the list as a Kind. One must be.
  template <class Kind = std::uint8_t>
  Kind require(std::initializer_list<std::string_view> choices) {
    const std::optional<Kind> kind = modifiers.take_one_of<Kind>(choices);
    if (!kind) throw Unsupported();
    return *kind;
  }
  Space take_space() { return space_of(ptx::take_space(modifiers)); }
  Order take_order(Order otherwise);

  /// How many operands there are, not counting a cache policy.
  std::size_t count() const;
  const ptx::Operand& operand(std::size_t index);
  /// The elements of a vector or a pair, or else the operand itself.
  std::vector<const ptx::Operand*> elements(std::size_t index);
  Value read(std::size_t index, std::uint8_t bits) { return operands.read(operand(index), {bits}); }
  /// Writes element `element` of operand 0, or a sink when there is none.
  Value result(std::uint8_t bits, std::size_t element = 0);
  Pointer pointer(std::size_t index) { return operands.pointer(operand(index)); }
  /// Consumes the operands from that one on, which must not matter.
  void pass_over_operands(std::size_t first) { m_consumed |= ~std::uint64_t{0} << first; }

  /// Refuses the instruction if anything is left that is not listed in ignored.cpp.
  void require_all_consumed() const;

  // Nothing but the host lies beyond the device.
  static Space space_of(ptx::AddressSpace space);
  static Order order_of(ptx::Ordering ordering);
  static Scope scope_of(ptx::Scope scope) {
    return scope == ptx::Scope::block     ? Scope::block
           : scope == ptx::Scope::cluster ? Scope::cluster
                                          : Scope::device;
  }

  const ptx::Instruction& instruction;
  Routine& routine;
  Program& program;
  Builder& builder;
  Operands& operands;
  ptx::Modifiers modifiers;
  std::uint32_t used_bytes = ~0U;  ///< From the pragma before it.

 private:
  std::uint64_t m_consumed = 0;  ///< Bit n: operand n.
};

// The families. Each returns false for an instruction that is not its own.
bool decode_memory(Decoding& decoding);
bool decode_control(Decoding& decoding);
bool decode_synchronization(Decoding& decoding);
bool decode_async(Decoding& decoding);
bool decode_matrix(Decoding& decoding);
bool decode_warpgroup(Decoding& decoding);
bool decode_cluster(Decoding& decoding);
bool decode_tensor_map(Decoding& decoding);
bool decode_texture(Decoding& decoding);

/// What the access says of an op's space, order and elements.
void describe_access(Decoding& decoding, Op& op, const ptx::Access& access, const Pointer& pointer);
void decode_wide_access(Decoding& decoding, const ptx::Access& access);
void decode_wide_move(Decoding& decoding);

/// cp.async is an access to the memory family, and belongs to the asynchronous one.
void decode_plain_copy(Decoding& decoding, const ptx::Access& access);

/// What follows cp.async.bulk or cp.reduce.async.bulk, for a copy or a prefetch.
void decode_bulk_copy(Decoding& decoding, bool reduces);
void decode_async_store(Decoding& decoding);
void decode_map_fence(Decoding& decoding);
void decode_cluster_barrier(Decoding& decoding);
void append_commit(Decoding& decoding, AsyncKind kind);
void append_wait(Decoding& decoding, AsyncKind kind, std::int64_t pending);

/// The address of an operand in global or in shared memory.
Value generic_address(Decoding& decoding, std::size_t index, bool shared);
/// Appends the op that reads the generic address at which the block's shared memory begins.
Value read_shared_window(Builder& builder);
/// As cvta.to.shared.
Value to_shared_address(Builder& builder, Value generic);

}  // namespace heisen::cpu
