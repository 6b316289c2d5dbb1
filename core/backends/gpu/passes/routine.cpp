#include "backends/gpu/passes/routine.hpp"

#include <utility>

namespace heisen::gpu {

void Code::append_to(std::vector<ptx::Statement>& body) const {
  for (ptx::Statement& statement : ptx::parse_statements(m_text)) body.push_back(std::move(statement));
}

void Code::call(std::string_view helper, const std::vector<std::string>& arguments) {
  std::string names;
  add("{{");
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    add(".param .b32 hl_argument{0}; st.param.b32 [hl_argument{0}], {1};", index, arguments[index]);
    names += fmt::format("{}hl_argument{}", index == 0 ? "" : ", ", index);
  }
  add("call {}, ({}); }}", helper, names);
}

Code& Code::count_in_frame(std::uint32_t offset) {
  return add(
      "ld.local.u32 %hl_t0, [%hl_frame+{0}]; add.u32 %hl_t0, %hl_t0, 1; st.local.u32 [%hl_frame+{0}], "
      "%hl_t0;",
      offset);
}

Gate::Gate(Routine& routine, Code& gated, std::string_view predicate, std::string_view another)
    : code(gated), end(routine.new_label()) {
  code.add("@!{} bra {};", predicate, end);
  if (!another.empty()) code.add("@!{} bra {};", another, end);
}

Routine::Routine(const ptx::Module& unit, ptx::Function function)
    : m_unit(&unit), m_function(std::move(function)), m_source_map(unit, m_function), m_scopes(1) {
  for (const auto* list : {&m_function.results, &m_function.parameters})
    for (const ptx::Variable& variable : *list) m_scopes[0].declared.emplace(variable.name, variable);
  std::size_t scope = 0;
  for (const ptx::Statement& statement : m_function.body) {
    if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      m_scopes[scope].declared.emplace(variable->name + (variable->register_count != 0 ? "<>" : ""),
                                       *variable);
    } else if (const auto* brace = std::get_if<ptx::Brace>(&statement)) {
      if (brace->opens) m_scopes.push_back({.parent = scope});
      scope = brace->opens ? m_scopes.size() - 1 : m_scopes[scope].parent;
    }
    m_scope_of_statement.push_back(scope);
  }
}

bool Routine::ends_thread(std::size_t at) const {
  const ptx::Instruction* last = instruction(at);
  return last != nullptr && (last->opcode == "exit" || (last->opcode == "ret" && m_function.is_kernel));
}

const ptx::Variable* Routine::declaration(std::size_t at, std::string_view name) const {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const std::string family = std::string(stem) + "<>";
  for (std::size_t scope = m_scope_of_statement[at];; scope = m_scopes[scope].parent) {
    const auto& declared = m_scopes[scope].declared;
    auto found = declared.find(name);
    if (found == declared.end() && stem != name) found = declared.find(family);
    if (found != declared.end()) return &found->second;
    if (scope == 0) return nullptr;
  }
}

std::uint32_t Routine::register_bits(std::size_t at, std::string_view name) const {
  if (name.starts_with("%hl_variable")) return 64;
  const ptx::Variable* variable = declaration(at, name);
  if (variable == nullptr || variable->space != ptx::Space::reg || variable->vector_width != 1) return 0;
  return 8 * ptx::type_bytes(variable->type);
}

std::vector<SiteLine> Routine::frames(std::size_t at) const {
  std::vector<SiteLine> lines;
  for (const ptx::Position& position : m_source_map.frames(at))
    if (const auto file = m_unit->files.find(position.file);
        file != m_unit->files.end() && position.line != 0)
      lines.push_back({file->second, position.line});
  return lines;
}

std::string Routine::new_register(std::uint32_t bits) {
  std::string name = fmt::format("%hl_r{}", m_registers++);
  m_declarations.add(".reg .b{} {};", bits, name);
  return name;
}

bool Routine::is_outermost_variable(std::size_t at) const {
  return m_scope_of_statement[at] == 0 && std::holds_alternative<ptx::Variable>(m_function.body[at]);
}

void Routine::emit(std::size_t at, std::vector<ptx::Statement>& body) {
  ptx::Statement& statement = m_function.body[at];
  const auto* pragma = std::get_if<ptx::Pragma>(&statement);
  if (is_outermost_variable(at) || std::holds_alternative<ptx::Loc>(statement) ||
      (pragma != nullptr && pragma->text.starts_with("used_bytes_mask")))
    return;
  const auto edit = m_edits.find(at);
  if (edit == m_edits.end()) return body.push_back(std::move(statement));
  if (ptx::Instruction* guarded = instruction(at); guarded != nullptr && !guarded->guard.empty()) {
    const std::string skip = new_label();
    Code().add("@{}{} bra {};", guarded->guard_negated ? "" : "!", guarded->guard, skip).append_to(body);
    guarded->guard.clear();
    guarded->guard_negated = false;
    edit->second.after.add("{}:", skip);
  }
  edit->second.before.append_to(body);
  body.push_back(std::move(statement));
  edit->second.after.append_to(body);
}

ptx::Function Routine::finish() && {
  std::vector<ptx::Statement> body;
  m_declarations.append_to(body);
  // The prologue may use the function's own variables, which can be declared anywhere in it.
  for (std::size_t at = 0; at < size(); ++at)
    if (is_outermost_variable(at)) body.push_back(m_function.body[at]);
  m_prologue.append_to(body);

  for (std::size_t at = 0; at < size();) {
    const auto bypass = m_bypasses.find(at);
    if (bypass == m_bypasses.end()) {
      emit(at++, body);
      continue;
    }
    const std::string attended = new_label(), joined = new_label();
    bypass->second.test.add("@!%hl_p bra {};", attended).append_to(body);
    for (std::size_t copied = at; copied <= bypass->second.last; ++copied)
      if (instruction(copied) != nullptr) body.push_back(m_function.body[copied]);
    Code().add("bra {}; {}:", joined, attended).append_to(body);
    while (at <= bypass->second.last) emit(at++, body);
    body.emplace_back(ptx::Label{joined});
  }
  m_function.body = std::move(body);
  return std::move(m_function);
}

ptx::Operand& callee(ptx::Instruction& call) {
  for (ptx::Operand& operand : call.operands)
    if (operand.form == ptx::Operand::Form::name) return operand;
  throw NotCovered("it has a call with no target");
}

}  // namespace heisen::gpu
