#include "backends/cpu/device/code/site.hpp"

#include <mutex>

#include "backends/cpu/device/code/routine.hpp"

namespace heisen::cpu {
namespace {

void append_lines(const Op& op, std::vector<CodeLine>& lines) {
  const Routine& routine = *op.routine;
  if (!routine.source_map) routine.source_map.emplace(*routine.module, *routine.function);
  if (op.statement >= routine.function->body.size()) return;
  for (const ptx::Position& position : routine.source_map->frames(op.statement)) {
    const auto file = routine.module->files.find(position.file);
    if (file != routine.module->files.end()) lines.push_back({&file->second, position.line});
  }
}

}  // namespace

std::vector<CodeLine> Site::lines() const {
  static std::mutex source_maps;  // Blocks may run on several threads.
  const std::lock_guard lock(source_maps);
  std::vector<CodeLine> result;
  append_lines(*op, result);
  for (const CallPath* step = path; step != nullptr; step = step->outer) append_lines(*step->call, result);
  return result;
}

const std::string& Site::kernel() const {
  const Op* outermost = op;
  for (const CallPath* step = path; step != nullptr; step = step->outer) outermost = step->call;
  return outermost->routine->function->name;
}

}  // namespace heisen::cpu
