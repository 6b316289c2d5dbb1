#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/device/code/builder.hpp"
#include "backends/cpu/device/code/names.hpp"
#include "backends/cpu/device/code/program.hpp"

namespace heisen::cpu {

/// A base row and an offset.
struct Pointer {
  Value base{};
  std::int64_t offset = 0;
};

/// Turns a function's operands into rows, appending the ops that some of them take: reading a special
/// register, negating a predicate, changing a width. Each method throws Unsupported.
class Operands {
 public:
  Operands(Routine& routine, Program& program, Builder& builder);

  /// Names are looked up from this statement until the next call.
  void move_to(std::uint32_t statement);

  Value read(const ptx::Operand& operand, ValueType type);
  /// The row to write. Call `finish_writes` once the op that writes it is appended.
  Value write(const ptx::Operand& operand, ValueType type);
  void finish_writes();
  /// The two rows of a register of 128 bits, the lower first.
  std::array<Value, 2> halves(const ptx::Operand& operand);
  Pointer pointer(const ptx::Operand& operand);
  /// The pointer with its offset added in.
  Value address(const ptx::Operand& operand);
  Value carry();
  Value guard(const std::string& name);

  /// A scalar parameter of a call or a device function lives in a row, and ld.param and st.param move it.
  std::optional<Value> scalar_parameter(const ptx::Operand& address);
  /// Where a kernel parameter that the address names directly lies.
  std::optional<std::uint32_t> kernel_parameter(const ptx::Operand& address) const;
  Passed passed(const ptx::Operand& operand, unsigned literal_bits);
  bool is_register(const std::string& name) const;
  bool is_predicate(const std::string& name) const;
  /// The statement that declares a label or a list of branch targets.
  std::uint32_t label(const std::string& name) const;

 private:
  struct Local {
    Value row{};
    std::optional<std::uint32_t> stack_offset{};
    std::array<Value, 2> halves{};
  };
  struct Widening {
    Value to, from;
    bool is_signed;
  };

  bool lives_in_row(const Names::Entry& entry) const;
  std::optional<Value> find_row(const std::string& name);
  Pointer address_of(const std::string& name);
  Pointer on_stack(const Names::Entry& entry);
  Value read_name(const ptx::Operand& operand, ValueType type);

  Routine& m_routine;
  Program& m_program;
  Builder& m_builder;
  Names m_names;
  std::vector<KernelInfo::Parameter> m_kernel_parameters;
  std::vector<Local> m_locals;  ///< By the number that `m_names` gives.
  std::vector<Widening> m_widenings;
  Value m_carry{};
  std::uint32_t m_statement = 0;
};

Value append_special(Builder& builder, Special special, unsigned bits, std::uint32_t component = 0);
/// Appends the op that reads a special register such as %tid.x; empty for any other name.
std::optional<Value> read_special(Builder& builder, std::string_view name);

}  // namespace heisen::cpu
