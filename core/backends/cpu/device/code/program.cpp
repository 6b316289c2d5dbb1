#include "backends/cpu/device/code/program.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <set>

#include "backends/cpu/device/code/decoder.hpp"
#include "backends/cpu/device/code/directives.hpp"
#include "backends/cpu/device/code/syntax.hpp"
#include "backends/cpu/device/memory/outside_memory.hpp"

namespace heisen::cpu {
namespace {

constexpr Address routine_spacing = 16;
constexpr std::uint32_t recursion_stack_bytes = 64 << 10;

}  // namespace

Program::Program(std::vector<ptx::Module> modules, GlobalMemory& memory)
    : m_own_modules(std::move(modules)), m_modules(m_own_modules), m_memory(memory) {
  link();
}

Program::Program(const Program& original, std::map<const ptx::Function*, ptx::Function> replacements)
    : m_modules(original.m_modules),
      m_replacements(std::move(replacements)),
      m_original(&original),
      m_memory(original.m_memory),
      m_placed(original.m_placed),
      m_may_pack_shared(original.m_may_pack_shared) {
  link();
  for (Routine& routine : m_routines) routine.address = original.m_routines[routine.index].address;
}

void Program::link() {
  m_internal.resize(m_modules.size());
  for (std::uint32_t unit = 0; unit < m_modules.size(); ++unit) {
    for (const ptx::Item& item : m_modules[unit].items) {
      if (const auto* variable = std::get_if<ptx::Variable>(&item)) {
        const bool dynamic = variable->space == ptx::Space::shared && variable->bytes() == 0;
        if (variable->linkage == ptx::Linkage::external && !dynamic) continue;
        define(variable->name, dynamic ? ptx::Linkage::internal : variable->linkage,
               {variable, nullptr, unit});
      } else if (const auto* function = std::get_if<ptx::Function>(&item); function && function->has_body) {
        if (const auto edited = m_replacements.find(function); edited != m_replacements.end())
          function = &edited->second;
        const auto index = static_cast<std::uint32_t>(m_routines.size());
        m_routines.push_back(
            {.module = &m_modules[unit], .function = function, .unit = unit, .index = index});
        define(function->name, function->linkage, {nullptr, &m_routines.back(), unit});
      }
    }
  }
}

void Program::define(std::string_view name, ptx::Linkage linkage, const Symbol& symbol) {
  if (linkage == ptx::Linkage::internal) {
    m_internal[symbol.unit][name] = symbol;
  } else if (linkage == ptx::Linkage::visible) {
    m_linked[name] = symbol;
  } else {
    m_linked.try_emplace(name, symbol);
  }
}

Program::Symbol Program::resolve(std::uint32_t unit, std::string_view name) const {
  if (const auto found = m_internal[unit].find(name); found != m_internal[unit].end()) return found->second;
  const auto found = m_linked.find(name);
  return found != m_linked.end() ? found->second : Symbol{};
}

Program::Symbol Program::find_anywhere(std::string_view name) const {
  for (std::uint32_t unit = 0; unit < m_modules.size(); ++unit) {
    if (const Symbol symbol = resolve(unit, name); symbol.variable || symbol.routine) return symbol;
  }
  return {};
}

Kernel* Program::find_kernel(std::string_view name) { return kernel_of(find_anywhere(name).routine); }

Kernel* Program::kernel_at(Address address) {
  const Address offset = address - layout::code_window;
  if (offset % routine_spacing != 0 || offset / routine_spacing >= m_routines.size()) return nullptr;
  return kernel_of(&m_routines[offset / routine_spacing]);
}

Kernel* Program::kernel_of(Routine* entry) {
  if (entry == nullptr || !entry->function->is_kernel) return nullptr;
  const auto [place, is_new] = m_kernels.try_emplace(entry);
  Kernel& kernel = place->second;
  if (!is_new) return &kernel;

  kernel.info = read_signature(*entry);
  kernel.program = this;
  kernel.entry = entry;
  std::map<const Routine*, std::uint32_t> seen;
  bool unbounded = false;
  kernel.info.local_bytes = gather(*entry, kernel, seen, unbounded);
  kernel.stack_bytes =
      kernel.info.local_bytes + (unbounded || kernel.features.grows_stack ? recursion_stack_bytes : 0);
  std::uint64_t shared_bytes = 0;
  for (const SharedVariable& variable : kernel.shared) {
    shared_bytes =
        align_up(shared_bytes, alignment_of(*variable.declaration)) + variable.declaration->bytes();
  }
  kernel.info.static_shared_bytes =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(shared_bytes, 1U << 30));
  return &kernel;
}

std::uint32_t Program::gather(Routine& routine, Kernel& kernel, std::map<const Routine*, std::uint32_t>& seen,
                              bool& unbounded) {
  constexpr std::uint32_t in_progress = ~0U;
  if (const auto [place, is_new] = seen.try_emplace(&routine, in_progress); !is_new) {
    unbounded |= place->second == in_progress;
    return place->second == in_progress ? 0 : place->second;
  }
  if (routine.ops.empty()) decode(routine, *this);
  kernel.features |= routine.features;
  kernel.variables.insert(routine.variables.begin(), routine.variables.end());
  for (const SharedVariable& variable : routine.shared) {
    if (variable.place == layout::dynamic_shared_place) {
      kernel.dynamic_shared_name = variable.declaration->name;
    } else if (std::ranges::count(kernel.shared, variable.place, &SharedVariable::place) == 0) {
      kernel.shared.push_back(variable);
    }
  }
  std::uint32_t deepest = 0;
  const auto visit = [&](Routine& callee) {
    deepest = std::max(deepest, gather(callee, kernel, seen, unbounded));
  };
  for (const Call& call : routine.calls) {
    if (call.callee != nullptr) visit(*call.callee);
  }
  if (routine.features.indirect_calls) {
    for (Routine* callee : address_taken()) visit(*callee);
  }
  return seen[&routine] = routine.stack_bytes + deepest;
}

const std::vector<Routine*>& Program::address_taken() {
  if (m_address_taken) return *m_address_taken;
  std::set<std::uint32_t> taken;
  const std::function<void(std::uint32_t, const std::vector<ptx::Operand>&)> scan = [&](auto unit,
                                                                                        auto& operands) {
    for (const ptx::Operand& operand : operands) {
      scan(unit, operand.elements);
      const Routine* routine = operand.name.starts_with('%') ? nullptr : resolve(unit, operand.name).routine;
      if (routine != nullptr && !routine->function->is_kernel) taken.insert(routine->index);
    }
  };
  for (std::uint32_t unit = 0; unit < m_modules.size(); ++unit) {
    for (const ptx::Item& item : m_modules[unit].items) {
      if (const auto* variable = std::get_if<ptx::Variable>(&item)) scan(unit, variable->initializer);
    }
  }
  for (const Routine& routine : m_routines) {
    for (const ptx::Statement& statement : routine.function->body) {
      const auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction != nullptr && instruction->opcode == "mov") scan(routine.unit, instruction->operands);
    }
  }
  m_address_taken.emplace();
  for (const std::uint32_t index : taken) m_address_taken->push_back(&m_routines[index]);
  return *m_address_taken;
}

Address Program::address_of(const Routine& routine) {
  return routine.address != 0 ? routine.address : layout::code_window + routine.index * routine_spacing;
}

void Program::place(Routine& routine, Address address) {
  m_placed[address] = layout::code_window + routine.index * routine_spacing;
  routine.address = address;
}

Routine* Program::routine_at(Address address) {
  if (const auto placed = m_placed.find(address); placed != m_placed.end()) address = placed->second;
  const Address offset = address - layout::code_window;
  if (offset % routine_spacing != 0 || offset / routine_spacing >= m_routines.size()) return nullptr;
  Routine& routine = m_routines[offset / routine_spacing];
  return routine.ops.empty() || routine.function->is_kernel ? nullptr : &routine;
}

unsigned Program::shared_place(const ptx::Variable& variable) {
  if (variable.bytes() == 0) return layout::dynamic_shared_place;
  const auto next = static_cast<unsigned>(m_shared_places.size()) + layout::dynamic_shared_place + 1;
  const unsigned place = m_shared_places.try_emplace(&variable, next).first->second;
  if (place >= layout::shared_places) throw Unsupported("the program uses too many shared variables");
  return place;
}

void Program::require_own_handles() const {
  if (m_memory.outside() != nullptr) throw Unsupported("it takes a handle of the driver");
}

bool Program::may_pack_shared() {
  const auto needs_packing = [](const ptx::Statement& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr && (instruction->opcode == "wgmma" || instruction->opcode == "mapa" ||
                                      instruction->opcode == "getctarank");
  };
  if (!m_may_pack_shared) {
    m_may_pack_shared = std::ranges::any_of(m_routines, [&](const Routine& routine) {
      return std::ranges::any_of(routine.function->body, needs_packing);
    });
  }
  return *m_may_pack_shared;
}

Allocation* Program::find_variable(std::string_view name) {
  const Symbol symbol = find_anywhere(name);
  if (symbol.variable == nullptr || symbol.variable->space == ptx::Space::shared) return nullptr;
  try {
    return &storage(symbol.unit, *symbol.variable);
  } catch (const Unsupported&) {
    return nullptr;
  }
}

Address Program::address_of(std::uint32_t unit, const ptx::Variable& variable) {
  if (m_original == nullptr) return m_addresses[{unit, variable.name}] = storage(unit, variable).base;
  const auto found = m_original->m_addresses.find({unit, variable.name});
  if (found == m_original->m_addresses.end()) throw Unsupported("the original has no " + variable.name);
  return found->second;
}

Allocation& Program::storage(std::uint32_t unit, const ptx::Variable& variable) {
  if (const auto found = m_storage.find(&variable); found != m_storage.end())
    return *found->second.allocation;
  if (Allocation* found =
          m_memory.outside() != nullptr ? m_memory.outside()->find_variable(variable) : nullptr)
    return *found;
  Allocation* allocation = m_memory.allocate(memory_kind_of(variable), variable.bytes(), {});
  if (allocation == nullptr) throw Unsupported("there is no room for the variable " + variable.name);
  allocation->name = variable.name;
  allocation->is_variable = true;
  allocation->read_only = variable.space == ptx::Space::constant;
  m_storage[&variable] = {unit, allocation};
  initialize(unit, variable, *allocation);
  return *allocation;
}

void Program::initialize(std::uint32_t unit, const ptx::Variable& variable, Allocation& allocation) {
  const std::size_t size = std::max(type_bits(variable.type) / 8, 1U);
  for (std::size_t index = 0; index < variable.initializer.size() && (index + 1) * size <= allocation.bytes;
       ++index) {
    const std::uint64_t value = evaluate(unit, variable.initializer[index], variable.type);
    std::memcpy(allocation.data + index * size, &value, std::min(size, sizeof value));
  }
}

std::uint64_t Program::evaluate(std::uint32_t unit, const ptx::Operand& operand, std::string_view type) {
  using Form = ptx::Operand::Form;
  if (operand.form == Form::masked && !operand.elements.empty() && operand.value != 0) {
    const auto mask = static_cast<std::uint64_t>(operand.value);
    return (evaluate(unit, operand.elements[0], "u64") & mask) >> std::countr_zero(mask);
  }
  if (operand.form != Form::name && operand.form != Form::generic)
    return literal_bits(operand, value_type(type));
  const Symbol symbol = resolve(unit, operand.name);
  if (symbol.routine != nullptr) return address_of(*symbol.routine);
  // A name that nothing defines, such as the stand-in for a pure virtual function, is a null pointer.
  return symbol.variable != nullptr ? storage(symbol.unit, *symbol.variable).base + operand.value : 0;
}

void Program::reinitialize_variables() {
  for (const auto& [variable, stored] : m_storage) {
    std::memset(stored.allocation->data, 0, stored.allocation->bytes);
    stored.allocation->attachments.clear();
    initialize(stored.unit, *variable, *stored.allocation);
  }
}

const CallPath* Program::extend(const CallPath* outer, const Op& call) {
  const std::lock_guard lock(m_paths_mutex);
  const CallPath*& path = m_path_of_call[{&call, outer}];
  if (path != nullptr) return path;
  for (const CallPath* step = outer; step != nullptr; step = step->outer) {
    if (step->call == &call) return path = step;
  }
  return path = &m_paths.emplace_back(CallPath{&call, outer});
}

}  // namespace heisen::cpu
