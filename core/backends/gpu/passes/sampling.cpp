#include "backends/gpu/passes/sampling.hpp"

#include <algorithm>
#include <map>

namespace heisen::gpu {
namespace {

/// The choice is the same throughout a block, whose warps thus pause in the same rounds.
void count_round(Code& code) {
  code.add(R"(
    add.u32 %hl_rounds, %hl_rounds, 1;
    add.u32 %hl_t0, %hl_rounds, %hl_block_seed;
    mul.lo.u32 %hl_t0, %hl_t0, 0x9E3779B1;
    setp.lt.u32 %hl_p, %hl_t0, 0x10000000;
    setp.le.or.u32 %hl_p, %hl_rounds, %hl_watched_rounds, %hl_p;
    and.pred %hl_watch_round, %hl_p, %hl_watch_block;)");
}

}  // namespace

bool is_private_step(const ptx::Statement& statement) {
  constexpr std::string_view private_opcodes[] = {
      "abs", "add", "and", "atom", "bfe",  "bfi",  "brev", "clz", "cos",   "cvt",  "cvta",
      "div", "ex2", "fma", "ld",   "lg2",  "lop3", "mad",  "max", "min",   "mov",  "mul",
      "neg", "not", "or",  "popc", "prmt", "rcp",  "red",  "rem", "rsqrt", "selp", "setp",
      "shf", "shl", "shr", "sin",  "sqrt", "st",   "sub",  "xor"};
  if (const auto* pragma = std::get_if<ptx::Pragma>(&statement))
    return pragma->text.starts_with("used_bytes_mask");
  const auto* instruction = std::get_if<ptx::Instruction>(&statement);
  if (instruction == nullptr) return std::holds_alternative<ptx::Loc>(statement);
  return std::ranges::count(private_opcodes, instruction->opcode) != 0 && !instruction->has("param");
}

Sampling::Sampling(Routine& routine)
    : m_routine(routine), m_repeats(routine.size(), !routine.function().is_kernel) {
  if (!routine.function().is_kernel) count_round(routine.prologue());
  std::multimap<std::string_view, std::size_t> labels;
  std::set<std::string_view> targets;
  std::map<std::size_t, std::size_t> loop_ends;
  for (std::size_t at = 0; at < routine.size(); ++at) {
    const ptx::Statement& statement = routine.function().body[at];
    if (const auto* label = std::get_if<ptx::Label>(&statement)) labels.emplace(label->name, at);
    if (const auto* table = std::get_if<ptx::BranchTargets>(&statement))
      targets.insert(table->labels.begin(), table->labels.end());
    const ptx::Instruction* branch = routine.instruction(at);
    if (branch == nullptr || branch->opcode != "bra" || branch->operands.empty()) continue;
    targets.insert(branch->operands[0].name);
    if (const auto [first, last] = labels.equal_range(branch->operands[0].name); first != last)
      loop_ends[std::prev(last)->second] = at;
  }
  for (const auto& [name, at] : labels)
    if (targets.contains(name)) m_region_starts.insert(at);
  for (const auto& [head, end] : loop_ends) {
    count_round(routine.after(head));
    std::fill(m_repeats.begin() + head, m_repeats.begin() + end, true);
    m_region_starts.insert(end);
  }
}

void Sampling::add_bypasses(const std::vector<Access>& accesses) {
  const std::vector<ptx::Statement>& body = m_routine.function().body;
  for (std::size_t first = 0; first < accesses.size();) {
    const std::size_t begin = accesses[first].at;
    std::size_t end = begin;
    // Lanes may take different copies.
    while (end < body.size() && is_private_step(body[end])) ++end;
    std::size_t next = first + 1;
    while (next < accesses.size() && accesses[next].at < end) ++next;
    if (end > begin) {
      Code test;
      test.add("setp.eq.and.u32 %hl_p, %hl_sleep, 0, !{};", predicate(begin));
      m_routine.add_bypass(begin, accesses[next - 1].at, std::move(test));
    }
    first = next;
  }
}

}  // namespace heisen::gpu
