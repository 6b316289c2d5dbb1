#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/cpu/device/code/op.hpp"
#include "backends/cpu/device/code/runtime_calls.hpp"
#include "backends/cpu/device/memory/buffer.hpp"
#include "ptx/module.hpp"
#include "ptx/source_map.hpp"

namespace heisen::cpu {

/// An argument or a result: a scalar in a row, or an aggregate in the frame's part of the stack.
struct Passed {
  Slot slot = no_slot;
  RowType type = RowType::word;
  std::uint32_t stack_offset = 0, stack_bytes = 0;
};

enum class Builtin : std::uint8_t { none, printf, malloc, free, assert_fail, device_runtime };

struct Call {
  Routine* callee = nullptr;  ///< Null for a builtin, and for a call through a pointer.
  Builtin builtin = Builtin::none;
  std::vector<Passed> results{}, arguments{};
  RuntimeCall runtime_call{};
  bool null_stream_is_threads = false;
};

struct SharedVariable {
  unsigned place = 0;  ///< See layout::shared_address.
  const ptx::Variable* declaration = nullptr;
};

/// What a routine, or a kernel with all that it calls, makes use of.
struct Features {
  static constexpr unsigned narrow_scope = 32;

  bool fine_order = false;     ///< Orders accesses by more than barriers of whole blocks and whole warps.
  bool sees_schedule = false;  ///< Uses the value of a strong read, so its path can depend on who came first.
  bool async_copies = false;
  bool bulk_copies = false;
  bool warpgroup_products = false;
  bool packs_shared = false;  ///< See layout::packed_bytes.
  bool active_mask = false;
  bool indirect_calls = false;
  bool reserved_shared = false;
  bool grows_stack = false;
  bool reads_last_error = false;
  bool ties_blocks = false;  ///< See independence.hpp.
  /// A bit for each size of strong access, and `narrow_scope`. With just one, all are atomic together.
  std::uint8_t strong_sorts = 0;

  void operator|=(const Features& other) {
    fine_order |= other.fine_order;
    sees_schedule |= other.sees_schedule;
    async_copies |= other.async_copies;
    bulk_copies |= other.bulk_copies;
    warpgroup_products |= other.warpgroup_products;
    packs_shared |= other.packs_shared;
    active_mask |= other.active_mask;
    indirect_calls |= other.indirect_calls;
    reserved_shared |= other.reserved_shared;
    grows_stack |= other.grows_stack;
    reads_last_error |= other.reads_last_error;
    ties_blocks |= other.ties_blocks;
    strong_sorts |= other.strong_sorts;
  }
};

/// A kernel or device function. All but its origin is filled in when it is decoded.
struct Routine {
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;
  std::uint32_t unit = 0;   ///< Its module's place in the program.
  std::uint32_t index = 0;  ///< Its own.
  Address address = 0;      ///< 0 unless Program::place has given it one.

  std::vector<Op> ops{};
  std::vector<Call> calls{};
  std::vector<std::vector<std::uint32_t>> jump_tables{};
  std::vector<std::string> problems{};  ///< Why each unsupported op is so.
  std::vector<Passed> results{}, parameters{};
  std::vector<SharedVariable> shared{};
  Features features{};
  std::set<Address> variables{};  ///< The global and constant ones that it names.
  /// A register that some path reads before any op has written it: a variable with no initial value.
  struct Unwritten {
    Slot slot = no_slot;
    std::uint32_t first_reader = 0;
  };
  std::vector<Unwritten> unwritten{};

  Buffer constants{};
  /// A frame holds the predicates, then the other rows from `rows_start`.
  std::uint32_t rows_start = 0, frame_bytes = 0;
  std::uint32_t stack_bytes = 0;
  Slot stack_row = no_slot;  ///< Holds the address of the frame's part of the stack.

  mutable std::optional<ptx::SourceMap> source_map{};

  /// Whether the op calls a function with that in its name. Under -G, intrinsics are such calls.
  bool is_call_to(const Op& op, std::string_view name) const {
    const Routine* callee = op.code == Code::call ? calls[op.target].callee : nullptr;
    return callee != nullptr && callee->function->name.find(name) != std::string::npos;
  }

  /// Numbers the frame's slots densely.
  std::uint32_t slot_index(Slot slot) const {
    return slot < rows_start ? slot / 4 : rows_start / 4 + (slot - rows_start) / 128;
  }
  std::uint32_t slot_count() const { return slot_index(frame_bytes); }
};

struct Kernel {
  KernelInfo info{};
  class Program* program = nullptr;
  Routine* entry = nullptr;
  std::vector<SharedVariable> shared{};  ///< The static ones, of all that it may call.
  std::string dynamic_shared_name{};
  std::set<Address> variables{};
  Features features{};
  std::uint32_t stack_bytes = 0;  ///< For one thread, along the deepest path.
};

}  // namespace heisen::cpu
