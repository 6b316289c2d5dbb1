#include "backends/cpu/detectors/overruns.hpp"

#include <algorithm>
#include <set>

#include "backends/cpu/detectors/wording.hpp"
#include "findings/follows.hpp"

namespace heisen::detectors {
namespace {

std::uint64_t threads_per_block(const cpu::Grid& grid) {
  return std::uint64_t{grid.launch.block[0]} * grid.launch.block[1] * grid.launch.block[2];
}

std::uint64_t faulting_thread(const cpu::Step& step) {
  return step.warp.block->number * threads_per_block(step.grid()) +
         std::uint64_t{step.warp.index} * cpu::warp_size + cpu::first_lane(step.lanes);
}

std::optional<Overruns::Element> element_overrun(const cpu::Fault& fault) {
  if (fault.cause != cpu::Fault::Cause::out_of_bounds || fault.nearest->space == cpu::Space::local)
    return std::nullopt;
  const auto size = static_cast<std::int64_t>(std::max<std::size_t>(element_bytes(fault), 1));
  const auto offset = static_cast<std::int64_t>(fault.address - fault.nearest->base);
  return {{(offset < 0 ? offset - size + 1 : offset) / size,
           static_cast<std::int64_t>(fault.nearest->bytes) / size}};
}

void add_names(const ptx::Operand& operand, std::set<std::string>& names) {
  if (!operand.name.empty()) names.insert(operand.name);
  for (const ptx::Operand& element : operand.elements) add_names(element, names);
}

/// The statements before `op` whose results its address is computed from or, if it has none, the last
/// condition before it. Compilers give each value a register of its own, so the order of the text will do.
std::set<std::size_t> statements_behind(const cpu::Op& op) {
  const std::vector<ptx::Statement>& body = op.routine->function->body;
  std::set<std::string> needed;
  std::set<std::size_t> sources;
  bool has_root = false;
  for (std::size_t at = std::min<std::size_t>(op.statement + 1, body.size()); at-- != 0;) {
    const auto* instruction = std::get_if<ptx::Instruction>(&body[at]);
    if (instruction == nullptr) continue;
    if (!has_root) {
      for (const ptx::Operand& operand : instruction->operands)
        if (at == op.statement && operand.form == ptx::Operand::Form::address) add_names(operand, needed);
      if (needed.empty() && !instruction->guard.empty()) needed.insert(instruction->guard);
      has_root = !needed.empty();
      continue;
    }
    if (instruction->operands.empty() || instruction->operands[0].form == ptx::Operand::Form::address)
      continue;
    std::set<std::string> results;
    add_names(instruction->operands[0], results);
    if (std::ranges::none_of(results, [&](const std::string& name) { return needed.contains(name); }))
      continue;
    sources.insert(at);
    for (const ptx::Operand& operand : instruction->operands) add_names(operand, needed);
  }
  return sources;
}

bool have_same_threads(const Overruns::Line& one, const Overruns::Line& other) {
  return std::ranges::equal(one.by_thread, other.by_thread, [](const auto& first, const auto& second) {
    return first.first == second.first && (first.second.index < 0) == (second.second.index < 0);
  });
}

}  // namespace

std::size_t element_bytes(const cpu::Fault& fault) {
  const cpu::Op& op = fault.step.op;
  return fault.bytes == op.access_bytes() ? op.element_bytes : fault.bytes;
}

const Spot* Overruns::cause_of(const cpu::Fault& fault) const {
  if (m_lines.empty()) return nullptr;
  const std::uint64_t thread = faulting_thread(fault.step);
  const std::optional<Element> element = element_overrun(fault);
  const std::set<std::size_t> sources = statements_behind(fault.step.op);
  for (const Line& line : m_lines) {
    const auto own = line.by_thread.find(thread);
    if (own == line.by_thread.end()) continue;
    const auto is_source = [&](const auto& entry) {
      const cpu::Op& op = *entry.first.op;
      return entry.second == &line && op.routine == fault.step.op.routine && sources.contains(op.statement);
    };
    if (own->second == element || std::ranges::any_of(m_by_site, is_source)) return &line.access;
  }
  return nullptr;
}

void Overruns::add(const cpu::Fault& fault, const Diagnosis* finding) {
  const std::optional<Element> element = element_overrun(fault);
  if (!element) return;
  Line*& line = m_by_site[fault.step.site()];
  if (line == nullptr) {
    Spot access = locate_step(fault.step, fault.writes ? Act::write : Act::read);
    const auto known = std::ranges::find_if(m_lines, [&](const Line& other) {
      return other.access.file == access.file && other.access.line == access.line &&
             (access.line != 0 || other.access.act == access.act);
    });
    if (known == m_lines.end())
      m_lines.push_back({std::move(access), {}, finding != nullptr ? std::optional(*finding) : std::nullopt});
    line = known == m_lines.end() ? &m_lines.back() : &*known;
  }
  line->by_thread.try_emplace(faulting_thread(fault.step), *element);
}

std::vector<Diagnosis> Overruns::conclude(const cpu::Grid& grid) const {
  std::vector<Diagnosis> effects;
  for (auto line = m_lines.begin(); line != m_lines.end(); ++line) {
    const std::size_t threads = line->by_thread.size();
    if (!line->finding || threads == 1 || threads == grid.block_count * threads_per_block(grid)) continue;
    const auto cause = std::find_if(m_lines.begin(), line,
                                    [&](const Line& other) { return have_same_threads(other, *line); });
    if (cause != line) findings::add_cause_clue(effects.emplace_back(*line->finding), cause->access);
  }
  return effects;
}

}  // namespace heisen::detectors
