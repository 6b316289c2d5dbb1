#include "backends/cpu/detectors/remedies/updates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>

namespace heisen::detectors {
namespace {

/// A function's statements, with the instructions that write each register.
class Body : public std::span<const ptx::Statement> {
 public:
  explicit Body(const ptx::Function& function) : span(function.body) {
    for (std::size_t index = 0; index < size(); ++index) {
      const auto* one = std::get_if<ptx::Instruction>(&(*this)[index]);
      if (one != nullptr && !one->operands.empty() && one->operands[0].form == ptx::Operand::Form::name)
        m_definitions[one->operands[0].name].push_back(index);
    }
  }

  std::span<const std::size_t> definitions_of(std::string_view name) const {
    const auto found = m_definitions.find(name);
    return found != m_definitions.end() ? found->second : std::span<const std::size_t>();
  }

 private:
  std::unordered_map<std::string_view, std::vector<std::size_t>> m_definitions;
};

const ptx::Instruction* instruction_at(const Body& body, std::size_t index) {
  return std::get_if<ptx::Instruction>(&body[index]);
}

bool is_plain(const ptx::Instruction* instruction, std::string_view opcode) {
  return instruction != nullptr && instruction->opcode == opcode && instruction->guard.empty() &&
         instruction->operands.size() == 2 && !instruction->has("param") && !instruction->has("local") &&
         ptx::type_bytes(instruction->modifiers.back()) >= 4 &&
         std::ranges::none_of(instruction->operands,
                              [](const ptx::Operand& one) { return one.form == ptx::Operand::Form::vector; });
}

/// With -G, an address that is written twice is computed twice.
bool is_same_value(const Body& body, const ptx::Operand& one, const ptx::Operand& other, unsigned depth = 0) {
  constexpr unsigned deepest = 6;
  if (one == other) return true;
  if (one.form != other.form || one.value != other.value || one.name.empty() || depth == deepest)
    return false;
  const auto first = body.definitions_of(one.name), second = body.definitions_of(other.name);
  if (first.size() != 1 || second.size() != 1) return false;
  const ptx::Instruction &left = *instruction_at(body, first[0]), &right = *instruction_at(body, second[0]);
  return left.opcode == right.opcode && left.modifiers == right.modifiers && left.opcode != "atom" &&
         std::equal(left.operands.begin() + 1, left.operands.end(), right.operands.begin() + 1,
                    right.operands.end(), [&](const ptx::Operand& a, const ptx::Operand& b) {
                      return is_same_value(body, a, b, depth + 1);
                    });
}

bool is_straight(const Body& body, std::size_t from, std::size_t to) {
  for (std::size_t index = from; index < to; ++index) {
    const ptx::Instruction* one = instruction_at(body, index);
    if (std::holds_alternative<ptx::Label>(body[index]) || (one != nullptr && one->opcode == "bra"))
      return false;
  }
  return from <= to;
}

bool is_used(const Body& body, std::size_t from, std::size_t to, const std::string& name) {
  for (std::size_t index = from; index < to; ++index) {
    const ptx::Instruction* one = instruction_at(body, index);
    if (one != nullptr && std::ranges::count(one->operands, name, &ptx::Operand::name) != 0) return true;
  }
  return false;
}

bool is_multiply_add(const ptx::Instruction& operation) {
  return operation.opcode == "fma" || (operation.opcode == "mad" && operation.has("lo"));
}

std::optional<Change> change_for(const ptx::Instruction& operation) {
  const std::string& opcode = operation.opcode;
  if (opcode == "add" || opcode == "sub" || is_multiply_add(operation))
    return operation.has("s64") || operation.has("u64") ? Change::atomic_add_wide : Change::atomic_add;
  if (operation.modifiers.empty() || operation.modifiers.back().starts_with('f')) return std::nullopt;
  static const std::map<std::string_view, Change> others{{"min", Change::atomic_min},
                                                         {"max", Change::atomic_max},
                                                         {"and", Change::atomic_and},
                                                         {"or", Change::atomic_or},
                                                         {"xor", Change::atomic_xor}};
  const auto found = others.find(opcode);
  return found != others.end() ? std::optional(found->second) : std::nullopt;
}

/// Whether the register holds what lies at the store's address. The loads that fill it go to the update.
bool holds_old_value(const Body& body, const std::string& name, Update& update) {
  const ptx::Operand& address = instruction_at(body, update.store)->operands[0];
  bool was_stored = false;
  for (std::size_t index = 0; index < update.operation; ++index) {
    const ptx::Instruction* one = instruction_at(body, index);
    if (is_plain(one, "ld") && one->operands[0].name == name &&
        is_same_value(body, one->operands[1], address))
      update.loads.push_back(index);
    was_stored |= is_plain(one, "st") && one->operands[1].name == name && one->operands[0] == address;
  }
  return was_stored || !update.loads.empty();
}

/// The store must be all that a branch skips.
std::optional<Update> comparison_ending_at(const Body& body, std::size_t store) {
  const auto neighbour = [&](int step) {
    std::size_t index = store + step;
    while (index < body.size() && std::holds_alternative<ptx::Loc>(body[index])) index += step;
    return index < body.size() ? &body[index] : nullptr;
  };
  const auto* branch = std::get_if<ptx::Instruction>(neighbour(-1));
  const auto* label = std::get_if<ptx::Label>(neighbour(1));
  if (branch == nullptr || label == nullptr || branch->opcode != "bra" ||
      branch->operands[0].name != label->name)
    return std::nullopt;
  const auto definitions = body.definitions_of(branch->guard);
  if (definitions.size() != 1) return std::nullopt;
  const ptx::Instruction& test = *instruction_at(body, definitions[0]);
  const bool is_greater = test.has("gt") || test.has("ge");
  if (test.opcode != "setp" || test.operands.size() != 3 ||
      !(is_greater || test.has("lt") || test.has("le")) || test.modifiers.back().starts_with('f'))
    return std::nullopt;
  for (const std::size_t old_value : {1, 2}) {
    const bool skips_if_old_is_greater = (is_greater == (old_value == 1)) != branch->guard_negated;
    Update update{.operation = definitions[0],
                  .store = store,
                  .old_value = old_value,
                  .change = skips_if_old_is_greater ? Change::atomic_max : Change::atomic_min};
    if (test.operands[3 - old_value] == instruction_at(body, store)->operands[1] &&
        holds_old_value(body, test.operands[old_value].name, update))
      return update;
  }
  return std::nullopt;
}

std::optional<Update> update_ending_at(const Body& body, std::size_t store) {
  if (!is_plain(instruction_at(body, store), "st")) return std::nullopt;
  if (std::optional<Update> update = comparison_ending_at(body, store)) return update;
  const auto definitions = body.definitions_of(instruction_at(body, store)->operands[1].name);
  const auto later = std::ranges::lower_bound(definitions, store);
  if (later == definitions.begin() || !is_straight(body, later[-1], store)) return std::nullopt;
  const ptx::Instruction& operation = *instruction_at(body, later[-1]);
  const std::optional<Change> change = change_for(operation);
  if (!change) return std::nullopt;
  const std::size_t first = is_multiply_add(operation) ? 3 : 1,
                    last = operation.opcode == "sub" ? 1 : operation.operands.size() - 1;
  for (std::size_t source = first; source <= last; ++source) {
    Update update{.operation = later[-1], .store = store, .old_value = source, .change = *change};
    const std::string& name = operation.operands[source].name;
    if (!name.empty() && holds_old_value(body, name, update)) return update;
  }
  return std::nullopt;
}

/// It leaves the old value in the register that had it, and the operation then works out the new one.
std::string atomic_for(const ptx::Instruction& operation, const ptx::Instruction& store,
                       const Update& update) {
  const std::size_t old_value = update.old_value;
  const std::string& type = operation.modifiers.back();
  const auto operand = [&](std::size_t index) { return ptx::print(operation.operands[index]); };
  const std::string amount =
      is_multiply_add(operation)
          ? fmt::format("mul{}.{} %heisen_amount, {}, {};", operation.opcode == "mad" ? ".lo" : "", type,
                        operand(1), operand(2))
          : fmt::format("{}.{} %heisen_amount, {};", operation.opcode == "sub" ? "neg" : "mov", type,
                        operand(3 - old_value));
  const bool adds = update.change == Change::atomic_add || update.change == Change::atomic_add_wide;
  const std::string name = adds                                  ? "add"
                           : update.change == Change::atomic_min ? "min"
                           : update.change == Change::atomic_max ? "max"
                                                                 : operation.opcode;
  return fmt::format("{{ .reg .{} %heisen_amount; {} atom{}.{}.{} {}, {}, %heisen_amount; }}", type, amount,
                     store.has("shared")   ? ".shared"
                     : store.has("global") ? ".global"
                                           : "",
                     name, adds && type == "s64" ? "u64" : type, operand(old_value),
                     ptx::print(store.operands[0]));
}

}  // namespace

std::optional<Update> find_update(const ptx::Function& function, std::size_t access) {
  constexpr std::size_t furthest_store = 200;
  const Body body(function);
  if (!is_plain(instruction_at(body, access), "ld")) return update_ending_at(body, access);
  for (std::size_t store = access; store < std::min(body.size(), access + furthest_store); ++store) {
    std::optional<Update> update = update_ending_at(body, store);
    if (update && std::ranges::count(update->loads, access) != 0) return update;
  }
  return std::nullopt;
}

bool make_atomic(ptx::Function& function, const std::vector<std::size_t>& stores) {
  const Body body(function);
  std::map<std::size_t, std::string> replacements, additions;
  for (const std::size_t store : stores) {
    const std::optional<Update> update = update_ending_at(body, store);
    if (!update) return false;
    const ptx::Instruction& operation = *instruction_at(body, update->operation);
    const std::string& old_value = operation.operands[update->old_value].name;
    const std::string atomic = atomic_for(operation, *instruction_at(body, store), *update);
    // The atomic goes where its operand is ready, unless something needs the old value sooner.
    const bool is_needed_sooner =
        !update->loads.empty() && is_used(body, update->loads.back() + 1, update->operation, old_value);
    const bool is_by_constant =
        operation.operands.size() == 3 && operation.operands[3 - update->old_value].name.empty();
    if (is_needed_sooner && !(is_by_constant && is_straight(body, update->loads.back(), store))) return false;
    for (const std::size_t load : update->loads)
      replacements[load] =
          fmt::format("mov.b{} {}, 0;", 8 * ptx::type_bytes(operation.modifiers.back()), old_value);
    (is_needed_sooner ? replacements[update->loads.back()] : additions[update->operation]) = atomic;
    replacements[store] = "";
  }
  std::vector<ptx::Statement> edited;
  for (std::size_t index = 0; index < body.size(); ++index) {
    for (const auto* texts : {&additions, &replacements}) {
      if (const auto text = texts->find(index); text != texts->end())
        std::ranges::move(ptx::parse_statements(text->second), std::back_inserter(edited));
    }
    if (!replacements.contains(index)) edited.push_back(body[index]);
  }
  function.body = std::move(edited);
  return true;
}

bool replaces_what_was_read(const ptx::Function& function, std::size_t store) {
  const Body body(function);
  for (std::size_t index = 0; index < store; ++index) {
    const ptx::Instruction* one = instruction_at(body, index);
    if (one != nullptr && one->opcode == "ld" &&
        is_same_value(body, one->operands.at(1), instruction_at(body, store)->operands.at(0)))
      return true;
  }
  return false;
}

bool stores_constant(const ptx::Function& function, std::size_t store) {
  const Body body(function);
  const auto is_constant = [&](const ptx::Operand& value) {
    const auto definitions = body.definitions_of(value.name);
    if (definitions.size() != 1) return value.name.empty();
    const ptx::Instruction& source = *instruction_at(body, definitions[0]);
    return source.opcode == "mov" && source.operands.back().name.empty() &&
           source.operands.back().elements.empty();
  };
  const ptx::Operand& value = instruction_at(body, store)->operands.at(1);
  return value.elements.empty() ? is_constant(value) : std::ranges::all_of(value.elements, is_constant);
}

}  // namespace heisen::detectors
