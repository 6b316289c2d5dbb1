#include "backends/cpu/device/code/operands.hpp"

#include "backends/cpu/device/code/syntax.hpp"

namespace heisen::cpu {
namespace {

using Form = ptx::Operand::Form;
constexpr std::uint64_t largest_stack = 512 << 10;

}  // namespace

Operands::Operands(Routine& routine, Program& program, Builder& builder)
    : m_routine(routine),
      m_program(program),
      m_builder(builder),
      m_names(*routine.function),
      m_locals(m_names.variable_count()) {
  if (routine.function->is_kernel) m_kernel_parameters = lay_out_parameters(*routine.function);
}

void Operands::move_to(std::uint32_t statement) {
  m_statement = statement;
  m_widenings.clear();
}

bool Operands::lives_in_row(const Names::Entry& entry) const {
  if (entry.variable == nullptr) return false;
  if (entry.variable->space == ptx::Space::reg) return true;
  // Parameters are declared, and so numbered, first.
  return entry.variable->space == ptx::Space::param && entry.variable->extents.empty() &&
         entry.number >= m_kernel_parameters.size();
}

bool Operands::is_register(const std::string& name) const {
  const auto entry = m_names.find(name, m_statement);
  return entry && lives_in_row(*entry);
}

bool Operands::is_predicate(const std::string& name) const {
  const auto entry = m_names.find(name, m_statement);
  return entry && entry->variable != nullptr && entry->variable->type == "pred";
}

std::optional<Value> Operands::find_row(const std::string& name) {
  const auto entry = m_names.find(name, m_statement);
  if (!entry || !lives_in_row(*entry)) return std::nullopt;
  Value& row = m_locals[entry->number].row;
  if (row.slot != no_slot) return row;
  const unsigned bits = type_bits(entry->variable->type);
  if (bits == 0 || bits > 64 || entry->variable->vector_width != 1) {
    throw Unsupported("the register " + name + " has a type that is not modelled");
  }
  return row = m_builder.make_register(bits);
}

std::array<Value, 2> Operands::halves(const ptx::Operand& operand) {
  if (operand.form == Form::name && operand.name == "_")
    return {m_builder.temporary(64), m_builder.temporary(64)};
  const auto entry = m_names.find(operand.name, m_statement);
  if (operand.form != Form::name || !entry || entry->variable == nullptr ||
      entry->variable->space != ptx::Space::reg || entry->variable->type != "b128" ||
      entry->variable->vector_width != 1)
    throw Unsupported("an operand is no register of 128 bits");
  Local& local = m_locals[entry->number];
  if (local.halves[0].slot == no_slot)
    local.halves = {m_builder.make_register(64), m_builder.make_register(64)};
  return local.halves;
}

Pointer Operands::on_stack(const Names::Entry& entry) {
  std::optional<std::uint32_t>& offset = m_locals[entry.number].stack_offset;
  if (!offset) {
    const std::uint64_t start = align_up(m_routine.stack_bytes, alignment_of(*entry.variable));
    if (start > largest_stack || entry.variable->bytes() > largest_stack - start) {
      throw Unsupported("the function needs more than 512 KiB of local memory");
    }
    offset = static_cast<std::uint32_t>(start);
    m_routine.stack_bytes = static_cast<std::uint32_t>(start + entry.variable->bytes());
  }
  if (m_routine.stack_row == no_slot) m_routine.stack_row = m_builder.make_register(64).slot;
  return {{m_routine.stack_row, 64}, *offset};
}

Pointer Operands::address_of(const std::string& name) {
  const auto absolute = [&](Address address) {
    return Pointer{m_builder.constant(0, 64), std::int64_t(address)};
  };
  const auto entry = m_names.find(name, m_statement);
  const Program::Symbol symbol = entry ? Program::Symbol{entry->variable, nullptr, m_routine.unit}
                                       : m_program.resolve(m_routine.unit, name);
  if (symbol.routine != nullptr) return absolute(Program::address_of(*symbol.routine));
  if (symbol.variable == nullptr) {
    throw Unsupported(name.starts_with('%') ? "the special register " + name + " is not modelled"
                                            : "nothing here defines " + name);
  }
  const ptx::Space space = symbol.variable->space;
  if (space == ptx::Space::global || space == ptx::Space::constant) {
    return absolute(*m_routine.variables.insert(m_program.address_of(symbol.unit, *symbol.variable)).first);
  }
  if (space == ptx::Space::shared) {
    m_routine.shared.push_back({m_program.shared_place(*symbol.variable), symbol.variable});
    const unsigned place = m_routine.shared.back().place;
    if (!m_program.may_pack_shared()) return absolute(layout::shared_address(place));
    return {append_special(m_builder, Special::shared_variable, 64, place)};
  }
  if (!entry || space == ptx::Space::other) throw Unsupported(name + " lies in a space that is not modelled");
  if (entry->number >= m_kernel_parameters.size()) return on_stack(*entry);
  return absolute(layout::parameter_window + m_kernel_parameters[entry->number].offset);
}

Value Operands::read_name(const ptx::Operand& operand, ValueType type) {
  std::optional<Value> row = find_row(operand.name);
  if (!row) row = read_special(m_builder, operand.name);
  m_routine.features.reserved_shared |= operand.name.starts_with("%reserved_smem");
  Pointer sum = row ? Pointer{*row} : address_of(operand.name);
  sum.offset += operand.value;
  if (!row && is_constant(sum.base.slot)) return m_builder.constant(sum.offset, type.bits);
  if (sum.offset == 0) return sum.base;
  return m_builder.compute(sum.base.bits > 32 ? "add.u64" : "add.u32",
                           {sum.base, m_builder.constant(sum.offset, sum.base.bits)});
}

Value Operands::read(const ptx::Operand& operand, ValueType type) {
  if (operand.form != Form::name) return m_builder.constant(literal_bits(operand, type), type.bits);
  if (operand.name == "_") return m_builder.constant(0, type.bits);
  Value value = read_name(operand, type);
  if ((value.bits == 1) != (type.bits == 1)) throw Unsupported(operand.name + " has the wrong type");
  if (operand.negated && type.bits == 1) return m_builder.compute("not.pred", {value});
  if (value.type() != row_type_for(type.bits)) {
    value = m_builder.compute(type.bits > 32 ? "cvt.u64.u32" : "cvt.u32.u64", {value});
  }
  return {value.slot, type.bits};
}

Value Operands::write(const ptx::Operand& operand, ValueType type) {
  if (operand.form == Form::name && operand.name == "_") return m_builder.temporary(type.bits);
  const std::optional<Value> row = operand.form == Form::name ? find_row(operand.name) : std::nullopt;
  if (!row) throw Unsupported("its result is not a register");
  if (row->type() == row_type_for(type.bits)) return *row;
  if (row->type() != RowType::wide || type.bits == 1) throw Unsupported(operand.name + " has the wrong type");
  m_widenings.push_back({*row, m_builder.temporary(32), type.form == ValueType::Form::signed_integer});
  return m_widenings.back().from;
}

void Operands::finish_writes() {
  for (const auto& [to, from, is_signed] : m_widenings) {
    m_builder.compute_into(to, is_signed ? "cvt.s64.s32" : "cvt.u64.u32", {from});
  }
  m_widenings.clear();
}

Pointer Operands::pointer(const ptx::Operand& operand) {
  if (operand.form != Form::address || !operand.elements.empty()) throw Unsupported();
  if (operand.name.empty()) return {m_builder.constant(0, 64), operand.value};
  if (const auto row = find_row(operand.name)) {
    if (row->bits < 32) throw Unsupported(operand.name + " cannot hold an address");
    return {*row, operand.value};
  }
  const Pointer variable = address_of(operand.name);
  return {variable.base, variable.offset + operand.value};
}

Value Operands::address(const ptx::Operand& operand) {
  auto [base, offset] = pointer(operand);
  if (base.bits != 64) base = m_builder.compute("cvt.u64.u32", {base});
  return offset == 0 ? base : m_builder.compute("add.u64", {base, m_builder.constant(offset, 64)});
}

Value Operands::carry() {
  if (m_carry.slot == no_slot) m_carry = m_builder.make_register(1);
  return m_carry;
}

Value Operands::guard(const std::string& name) {
  const auto row = find_row(name);
  if (!row || row->bits != 1) throw Unsupported(name + " is not a predicate");
  return *row;
}

std::optional<Value> Operands::scalar_parameter(const ptx::Operand& address) {
  const auto entry = m_names.find(address.name, m_statement);
  if (!entry || !lives_in_row(*entry) || entry->variable->space != ptx::Space::param) return std::nullopt;
  if (address.value != 0) throw Unsupported("it uses part of a scalar parameter");
  return find_row(address.name);
}

std::optional<std::uint32_t> Operands::kernel_parameter(const ptx::Operand& address) const {
  const auto entry = m_names.find(address.name, m_statement);
  if (!entry || entry->variable == nullptr || entry->number >= m_kernel_parameters.size())
    return std::nullopt;
  const KernelInfo::Parameter& parameter = m_kernel_parameters[entry->number];
  if (address.value < 0 || address.value >= parameter.bytes) return std::nullopt;
  return parameter.offset + static_cast<std::uint32_t>(address.value);
}

Passed Operands::passed(const ptx::Operand& operand, unsigned literal_bits) {
  if (operand.form != Form::name) {
    const Value literal = read(operand, {static_cast<std::uint8_t>(literal_bits)});
    return {literal.slot, literal.type()};
  }
  if (const auto row = find_row(operand.name)) return {row->slot, row->type()};
  const auto entry = m_names.find(operand.name, m_statement);
  if (!entry || entry->variable == nullptr) throw Unsupported(operand.name + " is not a parameter");
  return {.stack_offset = static_cast<std::uint32_t>(on_stack(*entry).offset),
          .stack_bytes = static_cast<std::uint32_t>(entry->variable->bytes())};
}

std::uint32_t Operands::label(const std::string& name) const {
  const auto entry = m_names.find(name, m_statement);
  if (!entry || entry->variable != nullptr) throw Unsupported("there is no label " + name);
  return entry->statement;
}

}  // namespace heisen::cpu
