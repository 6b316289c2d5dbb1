#include "backends/gpu/mirror/steering.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>

namespace heisen::mirror {
namespace {

using Form = ptx::Operand::Form;
using Names = std::vector<std::string_view>;

bool is_one_of(const ptx::Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode) != 0;
}

void add_names(const ptx::Operand& operand, Names& names) {
  if (!operand.name.empty()) names.push_back(operand.name);
  for (const ptx::Operand& element : operand.elements) add_names(element, names);
}

/// Whether the source is only data, which the instruction stores or computes with.
bool is_data(const ptx::Instruction& instruction, std::size_t index, bool computes) {
  const Form form = instruction.operands[index].form;
  if (form == Form::address) return false;
  if (is_one_of(instruction, {"st", "red", "atom", "stmatrix"})) return true;
  if (is_one_of(instruction, {"wmma", "wgmma"})) return form == Form::vector;
  if (is_one_of(instruction, {"shfl", "vote", "match", "redux"})) return index == 1;
  return computes;
}

class ValueFlow {
 public:
  void add(const ptx::Instruction& instruction) {
    const std::vector<ptx::Operand>& operands = instruction.operands;
    const bool touches_memory = std::ranges::count(operands, Form::address, &ptx::Operand::form) != 0;
    const bool has_result = !operands.empty() && operands[0].form != Form::address &&
                            !is_one_of(instruction, {"bra", "brx", "nanosleep"}) &&
                            (!is_one_of(instruction, {"bar", "barrier"}) || instruction.has("red"));
    const bool computes = has_result && !touches_memory &&
                          !is_one_of(instruction, {"shfl", "vote", "match", "redux", "elect", "bar",
                                                   "barrier", "mma", "wmma", "wgmma", "activemask"});
    Names results, sources;
    if (has_result) add_names(operands[0], results);
    if (instruction.has("cc")) results.push_back(carry);
    if (is_one_of(instruction, {"addc", "subc", "madc"})) sources.push_back(carry);
    if (!instruction.guard.empty()) (computes ? sources : m_steering).push_back(instruction.guard);
    for (std::size_t index = has_result ? 1 : 0; index < operands.size(); ++index)
      add_names(operands[index],
                is_data(instruction, index, computes || instruction.opcode == "mma") ? sources : m_steering);

    const bool loads = instruction.opcode == "wgmma" ||
                       (touches_memory && !instruction.has("param") && instruction.opcode != "mbarrier");
    if (loads) m_loaded.insert(m_loaded.end(), results.begin(), results.end());
    for (const std::string_view source : sources)
      m_flows_to[source].insert(m_flows_to[source].end(), results.begin(), results.end());
  }

  bool loads_steer() {
    std::unordered_set<std::string_view> reached;
    while (!m_loaded.empty()) {
      const std::string_view name = m_loaded.back();
      m_loaded.pop_back();
      if (reached.insert(name).second)
        m_loaded.insert(m_loaded.end(), m_flows_to[name].begin(), m_flows_to[name].end());
    }
    return std::ranges::any_of(m_steering, [&](std::string_view name) { return reached.contains(name); });
  }

 private:
  static constexpr std::string_view carry = "the carry";

  Names m_loaded, m_steering;
  std::unordered_map<std::string_view, Names> m_flows_to;
};

}  // namespace

bool is_steered_by_data(const ptx::Function& kernel) {
  ValueFlow flow;
  for (const ptx::Statement& statement : kernel.body) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (instruction != nullptr && instruction->opcode == "call") return true;
    // Parts of a vector register go by names of their own.
    const auto* variable = std::get_if<ptx::Variable>(&statement);
    if (variable != nullptr && variable->space == ptx::Space::reg && variable->vector_width > 1) return true;
    if (instruction != nullptr) flow.add(*instruction);
  }
  return flow.loads_steer();
}

}  // namespace heisen::mirror
