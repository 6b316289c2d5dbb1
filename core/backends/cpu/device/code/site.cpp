#include "backends/cpu/device/code/site.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "backends/cpu/device/code/routine.hpp"
#include "backends/cpu/device/code/users_lines.hpp"
#include "findings/source_names.hpp"
#include "findings/stacks.hpp"
#include "ptx/inlined_functions.hpp"

namespace heisen::cpu {
namespace {

std::vector<ptx::Position> positions_of(const Op& op) {
  static std::mutex source_maps;  // Blocks may run on several threads.
  const std::lock_guard lock(source_maps);
  const Routine& routine = *op.routine;
  if (!routine.source_map) routine.source_map.emplace(*routine.module, *routine.function);
  std::vector<ptx::Position> positions = routine.source_map->frames(op.statement);
  // What the compiler has merged from the arms of a branch has line 0. It stands below the last of them.
  for (std::size_t above = op.statement; positions.size() == 1 && positions[0].line == 0 && above-- > 0;) {
    const std::vector<ptx::Position> earlier = routine.source_map->frames(above);
    if (!earlier.empty()) positions = {earlier.back()};
  }
  return positions;
}

/// `visit` gets each line, innermost first, and a function that names the function that holds it.
template <class Visit>
void for_each_line(const Site& site, Visit visit) {
  const CallPath whole{site.op, site.path};
  for (const CallPath* step = &whole; step != nullptr; step = step->outer) {
    const Routine& routine = *step->call->routine;
    const std::vector<ptx::Position> positions = positions_of(*step->call);
    std::vector<std::string> names;
    for (std::size_t depth = 0; depth < positions.size(); ++depth) {
      const auto file = routine.module->files.find(positions[depth].file);
      if (file == routine.module->files.end()) continue;
      visit(CodeLine{&file->second, positions[depth].line}, [&]() -> std::string {
        if (depth + 1 == positions.size()) return routine.function->name;
        if (names.empty())
          names = ptx::inlined_functions(*routine.module, *routine.function, step->call->statement);
        return depth < names.size() ? names[depth] : "";
      });
    }
  }
}

bool is_users(const CodeLine& line) { return line.line != 0 && !findings::is_library_file(*line.file); }

}  // namespace

std::vector<CodeLine> Site::lines() const {
  std::vector<CodeLine> result;
  for_each_line(*this, [&](const CodeLine& line, const auto& /*function*/) { result.push_back(line); });
  return result;
}

CodeLine users_line(const Site& site) {
  if (site.op == nullptr) return {};
  const std::vector<CodeLine> lines = site.lines();
  const auto line = std::ranges::find_if(lines, is_users);
  return line != lines.end() ? *line : CodeLine{};
}

std::string name_users_line(const Site& site) {
  const CodeLine line = users_line(site);
  return line.file != nullptr ? findings::name_line(*line.file, line.line) : "";
}

std::vector<StackFrame> users_callers(const Site& site) {
  std::vector<StackFrame> callers;
  bool is_caller = false;
  for_each_line(site, [&](const CodeLine& line, const auto& function) {
    if (callers.size() < findings::most_callers && is_users(line) && std::exchange(is_caller, true))
      callers.push_back({*line.file, line.line, findings::name_function(function())});
  });
  return callers;
}

const std::string& Site::kernel() const {
  const Op* outermost = op;
  for (const CallPath* step = path; step != nullptr; step = step->outer) outermost = step->call;
  return outermost->routine->function->name;
}

}  // namespace heisen::cpu
