#include "backends/cpu/device/memory/reach.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "backends/cpu/device/code/routine.hpp"

namespace heisen::cpu {
namespace {

using Holders = std::set<std::string_view>;

bool mentions(const ptx::Operand& operand, const Holders& names) {
  return names.contains(operand.name) || std::ranges::any_of(operand.elements, [&](const ptx::Operand& part) {
           return mentions(part, names);
         });
}

bool is_any_of(const ptx::Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode) != 0;
}

/// Follows the parameter through registers, whatever the order of the instructions.
bool is_only_loaded_from(const ptx::Function& kernel, const ptx::Variable& parameter) {
  Holders holders{parameter.name};
  for (std::size_t known = 0; std::exchange(known, holders.size()) != holders.size();) {
    for (const ptx::Statement& statement : kernel.body) {
      const auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction == nullptr ||
          std::ranges::none_of(instruction->operands,
                               [&](const ptx::Operand& operand) { return mentions(operand, holders); }))
        continue;
      const bool loads_it =
          instruction->opcode == "ld" && instruction->operands.back().name == parameter.name;
      if (!loads_it && is_any_of(*instruction, {"ld", "ldu", "prefetch", "setp", "tex", "tld4"})) continue;
      const ptx::Operand& result = instruction->operands.front();
      const bool takes_address = !loads_it && instruction->operands.back().name == parameter.name;
      if (takes_address || result.form != ptx::Operand::Form::name ||
          !is_any_of(*instruction, {"ld", "mov", "cvta", "add", "sub", "mad", "selp"}))
        return false;
      holders.insert(result.name);
    }
  }
  return true;
}

class Reach {
 public:
  explicit Reach(const GlobalMemory& memory) : m_memory(memory) {}

  void add(Address pointer, bool may_write) {
    // Most data is neither as large as a pointer nor as small.
    Allocation* allocation = pointer >> 47 == 0 && pointer >> 22 != 0 ? m_memory.owner(pointer) : nullptr;
    if (allocation == nullptr || allocation->freed) return;
    const auto [entry, is_new] = m_may_write.try_emplace(allocation->base, false);
    entry->second |= may_write && !allocation->read_only;
    if (is_new) m_unread.push_back(allocation);
  }

  void add_pointers_in(const std::byte* data, std::size_t bytes, bool may_write) {
    for (std::size_t at = 0; at + sizeof(Address) <= bytes; at += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, data + at, sizeof word);
      add(word, may_write);
    }
  }

  std::vector<Allocation*> complete() {
    constexpr std::size_t page = Allocation::page_bytes;
    while (!m_unread.empty()) {
      const Allocation& allocation = *m_unread.back();
      m_unread.pop_back();
      // The program may have freed registered memory.
      for (std::size_t at = 0; at < allocation.bytes && allocation.kind != MemoryKind::registered;
           at += page) {
        if (allocation.untouched_count == 0 || !allocation.untouched[at / page])
          add_pointers_in(allocation.data + at, std::min(page, allocation.bytes - at), true);
      }
    }
    std::vector<Allocation*> writable;
    for (const auto& [base, may_write] : m_may_write) {
      if (may_write) writable.push_back(m_memory.owner(base));
    }
    return writable;
  }

 private:
  const GlobalMemory& m_memory;
  std::map<Address, bool> m_may_write;
  std::vector<const Allocation*> m_unread;
};

}  // namespace

std::vector<Allocation*> writable_reach(const Launch& launch, const GlobalMemory& memory) {
  const Kernel& kernel = *launch.kernel;
  const ptx::Function& text = *kernel.entry->function;
  Reach reach(memory);
  for (std::size_t index = 0; index < kernel.info.parameters.size(); ++index) {
    const auto [offset, bytes] = kernel.info.parameters[index];
    reach.add_pointers_in(launch.parameters.data() + offset, bytes,
                          launch.is_skipped || !is_only_loaded_from(text, text.parameters[index]));
  }
  for (const Address variable : kernel.variables) reach.add(variable, true);
  return reach.complete();
}

}  // namespace heisen::cpu
