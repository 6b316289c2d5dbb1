#include "backends/cpu/detectors/overruns.hpp"

#include <algorithm>
#include <set>

#include "backends/cpu/detectors/wording.hpp"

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

/// Whether all that overrun `part` overrun `whole` too, and on the same side.
bool has_threads_of(const Overruns::Line& whole, const Overruns::Line& part) {
  return std::ranges::all_of(part.by_thread, [&](const auto& entry) {
    const auto own = whole.by_thread.find(entry.first);
    return own != whole.by_thread.end() && (own->second.index < 0) == (entry.second.index < 0);
  });
}

/// As `table[row * columns + column]` and `sums[row]` are.
bool is_same_row(Overruns::Element one, Overruns::Element other) {
  if (one.length < other.length) std::swap(one, other);
  return other.length != 0 && other.index >= 0 && one.length % other.length == 0 &&
         one.index / (one.length / other.length) == other.index;
}

/// Whether one guard would keep from both lines the threads that overrun `part`.
bool share_guard(const Overruns::Line& whole, const Overruns::Line& part,
                 const std::list<Overruns::Line>& lines) {
  if (whole.by_thread.size() == 1 || !has_threads_of(whole, part)) return false;
  if (whole.by_thread.size() == part.by_thread.size()) return true;
  const auto has_same_row = [&](const auto& entry) {
    return is_same_row(entry.second, whole.by_thread.at(entry.first));
  };
  if (std::ranges::all_of(part.by_thread, has_same_row)) return true;
  // In two dimensions, the result's line has the threads beyond the last row and some beyond the last column.
  return part.by_thread.size() > 1 && std::ranges::any_of(lines, [&](const Overruns::Line& third) {
           return !has_threads_of(third, part) &&
                  std::ranges::all_of(whole.by_thread, [&](const auto& entry) {
                    return part.by_thread.contains(entry.first) || third.by_thread.contains(entry.first);
                  });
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
  // Where every thread overruns, no guard on the thread is what is missing.
  const auto has_all = [&](const Line& line) {
    return line.by_thread.size() == grid.block_count * threads_per_block(grid);
  };
  std::vector<Diagnosis> effects;
  for (auto line = m_lines.begin(); line != m_lines.end(); ++line) {
    if (!line->finding || has_all(*line)) continue;
    const auto cause = std::find_if(m_lines.begin(), line, [&](const Line& other) {
      return !has_all(other) && (share_guard(other, *line, m_lines) || share_guard(*line, other, m_lines));
    });
    if (cause != line) effects.emplace_back(*line->finding).cause = cause->access;
  }
  return effects;
}

}  // namespace heisen::detectors
