// Copies a kernel and all that it reaches into a twin. The program's own variables must stay single,
// so the twin reaches them through addresses that come with each launch. Constant memory of another
// module can be read only as global memory, so every constant access becomes a global one.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "backends/gpu/passes/twin.hpp"
#include "findings/source_names.hpp"

namespace heisen::gpu {
namespace {

using ptx::Operand;

constexpr std::string_view driver_functions[] = {"vprintf", "malloc", "free", "__assertfail"};

struct Symbol {
  const ptx::Module* unit = nullptr;
  const ptx::Function* function = nullptr;
  const ptx::Variable* variable = nullptr;

  ptx::Linkage linkage() const { return function != nullptr ? function->linkage : variable->linkage; }
  bool defined() const {
    return function != nullptr ? function->has_body : linkage() != ptx::Linkage::external;
  }
};

/// A debug build never fuses a product into a sum. The twin is optimised, and must round alike.
void keep_rounding(ptx::Instruction& instruction) {
  const bool fusable =
      instruction.opcode == "add" || instruction.opcode == "sub" || instruction.opcode == "mul";
  const bool rounded =
      instruction.has("rn") || instruction.has("rz") || instruction.has("rm") || instruction.has("rp");
  if (fusable && !rounded && (instruction.has("f32") || instruction.has("f64")))
    instruction.modifiers.insert(instruction.modifiers.begin(), "rn");
}

class Extractor {
 public:
  explicit Extractor(const RewriteRequest& request) : m_request(request) {
    for (const ptx::Module& unit : request.units) {
      for (const ptx::Item& item : unit.items) {
        const Symbol symbol{&unit, std::get_if<ptx::Function>(&item), std::get_if<ptx::Variable>(&item)};
        if (symbol.function != nullptr) m_symbols.emplace(symbol.function->name, symbol);
        if (symbol.variable != nullptr) m_symbols.emplace(symbol.variable->name, symbol);
      }
    }
  }

  Twin run() && {
    const auto [first, last] = m_symbols.equal_range(m_request.kernel);
    const auto kernel = std::find_if(first, last, [](const auto& entry) {
      return entry.second.function != nullptr && entry.second.function->is_kernel && entry.second.defined();
    });
    if (kernel == last) throw NotCovered("its PTX is not in the program");
    m_home = kernel->second.unit;
    copy_function(kernel->second);
    return std::move(m_twin);
  }

 private:
  /// What a name means in a unit: its own definition, else another unit's, else the declaration.
  const Symbol* resolve(const ptx::Module& unit, const std::string& name) const {
    const Symbol *own = nullptr, *foreign = nullptr;
    for (auto [entry, last] = m_symbols.equal_range(name); entry != last; ++entry) {
      const Symbol& symbol = entry->second;
      if (symbol.unit == &unit && (own == nullptr || symbol.defined())) own = &symbol;
      if (symbol.unit != &unit && symbol.defined() && symbol.linkage() != ptx::Linkage::internal)
        foreign = &symbol;
    }
    return own != nullptr && !own->defined() && foreign != nullptr ? foreign : own;
  }

  /// Units may each have a private symbol of the same name.
  std::string twin_name(const Symbol& symbol, const std::string& name) const {
    if (symbol.unit == m_home || symbol.linkage() != ptx::Linkage::internal) return name;
    return fmt::format("{}${}", name, symbol.unit - m_request.units.data());
  }

  std::string copy_function(const Symbol& symbol) {
    std::string name = twin_name(symbol, symbol.function->name);
    if (m_call_chain.contains(name))
      throw UnsafeToRewrite("it is recursive, and larger frames could overflow its stack");
    if (!m_copied.insert(name).second) return name;
    ptx::Function function = *symbol.function;
    function.name = name;
    if (!function.has_body) {
      if (std::ranges::count(driver_functions, name) == 0)
        throw UnsafeToRewrite(fmt::format("it calls {}, which has no PTX", findings::short_name(name)));
      m_twin.imports.push_back(std::move(function));
      return name;
    }
    function.linkage = function.is_kernel ? ptx::Linkage::visible : ptx::Linkage::internal;
    const std::set<std::string> hoisted =
        function.is_kernel ? std::set<std::string>{} : hoist_shared(function);
    Routine& routine = m_twin.routines.emplace_back(*symbol.unit, std::move(function));
    const bool debug = std::ranges::count(symbol.unit->target, "debug") != 0;
    m_call_chain.insert(name);
    for (std::size_t at = 0; at < routine.size(); ++at) {
      if (routine.instruction(at) == nullptr) continue;
      adapt(routine, at, hoisted);
      if (debug) keep_rounding(*routine.instruction(at));
    }
    m_call_chain.erase(name);
    return name;
  }

  /// The kernel must be able to name every shared variable, to poison it.
  std::set<std::string> hoist_shared(ptx::Function& function) {
    std::set<std::string> names;
    std::erase_if(function.body, [&](const ptx::Statement& statement) {
      const auto* variable = std::get_if<ptx::Variable>(&statement);
      if (variable == nullptr || variable->space != ptx::Space::shared) return false;
      names.insert(m_twin.variables.emplace_back(*variable).name);
      return true;
    });
    return names;
  }

  void adapt(Routine& routine, std::size_t at, const std::set<std::string>& hoisted) {
    ptx::Instruction& instruction = *routine.instruction(at);
    // Inserted code needs registers in every warp, so all keep those that they start with, and spill the
    // rest.
    if (instruction.opcode == "setmaxnreg") {
      instruction.opcode = "bar";
      instruction.modifiers = {"warp", "sync"};
      instruction.operands = {{.form = Operand::Form::integer, .value = -1}};
    }
    if (instruction.opcode == "bra") return;
    std::ranges::replace(instruction.modifiers, std::string("const"), std::string("global"));
    const Operand* target = instruction.opcode == "call" ? &callee(instruction) : nullptr;
    for (Operand& operand : instruction.operands) {
      if (operand.name.empty() || hoisted.contains(operand.name)) continue;
      const bool global =
          m_symbols.contains(operand.name) && routine.declaration(at, operand.name) == nullptr;
      const Symbol* symbol = global ? resolve(routine.unit(), operand.name) : nullptr;
      if ((&operand == target) != (symbol != nullptr && symbol->function != nullptr))
        throw calls_by_pointer();
      if (symbol == nullptr) continue;
      operand.name = symbol->function != nullptr ? copy_function(*symbol) : variable_name(*symbol);
    }
    // A variable's name can carry an offset, and the register that has replaced it cannot.
    if (std::vector<Operand>& operands = instruction.operands;
        operands.size() == 2 && operands[1].form == Operand::Form::name &&
        operands[1].name.starts_with("%hl_variable") && operands[1].value != 0) {
      const Operand offset{.form = Operand::Form::integer, .value = std::exchange(operands[1].value, 0)};
      operands.push_back(offset);
      instruction.opcode = "add";
      instruction.modifiers = {"u64"};
    }
  }

  /// A function's address means nothing in another module.
  static UnsafeToRewrite calls_by_pointer() {
    return UnsafeToRewrite("it uses function pointers or virtual functions");
  }

  std::string variable_name(const Symbol& symbol) {
    const std::string& name = symbol.variable->name;
    if (symbol.variable->space == ptx::Space::shared || !m_request.is_registered(name))
      return copy_variable(symbol);
    std::vector<std::string>& variables = m_twin.result.variables;
    if (std::ranges::count(variables, name) == 0) variables.push_back(name);
    return fmt::format("%hl_variable{}", std::ranges::find(variables, name) - variables.begin());
  }

  std::string copy_variable(const Symbol& symbol) {
    ptx::Variable variable = *symbol.variable;
    // What the host cannot find is a constant that the compiler made, unless it is a function's static.
    if (variable.space == ptx::Space::global && variable.name.starts_with("_ZZ"))
      throw UnsafeToRewrite(
          fmt::format("it has the static variable {}", findings::short_name(variable.name)));
    std::string name = variable.name = twin_name(symbol, variable.name);
    if (!m_copied.insert(name).second) return name;
    if (variable.space == ptx::Space::constant) variable.space = ptx::Space::global;
    if (symbol.defined()) variable.linkage = ptx::Linkage::internal;
    for (Operand& value : variable.initializer) {
      Operand& address = value.form == Operand::Form::masked ? value.elements.front() : value;
      if (address.name.empty()) continue;
      const Symbol* target = resolve(*symbol.unit, address.name);
      if (target == nullptr || target->function != nullptr) throw calls_by_pointer();
      if (m_request.is_registered(address.name))
        throw UnsafeToRewrite("it has a table of variables' addresses");
      address.name = copy_variable(*target);
    }
    m_twin.variables.push_back(std::move(variable));
    return name;
  }

  const RewriteRequest& m_request;
  std::unordered_multimap<std::string_view, Symbol> m_symbols;
  const ptx::Module* m_home = nullptr;
  std::set<std::string> m_copied, m_call_chain;
  Twin m_twin;
};

}  // namespace

Twin extract(const RewriteRequest& request) { return Extractor(request).run(); }

}  // namespace heisen::gpu
