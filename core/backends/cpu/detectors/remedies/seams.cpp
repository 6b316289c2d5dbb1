#include "backends/cpu/detectors/remedies/seams.hpp"

#include <algorithm>

#include "findings/source_names.hpp"
#include "ptx/source_map.hpp"

namespace heisen::detectors {
namespace {

using Frames = std::vector<StackFrame>;
using Statements = std::vector<const Statement*>;

Statements statements_at(const StackFrame& frame) { return outline_of(frame.file).around(frame.line); }

bool is_called_in_branch(const StackFrame& call) {
  return std::ranges::count(statements_at(call), Statement::Form::branch, &Statement::form) != 0;
}

bool lies_in_branch(const Frames& frames, std::size_t level, const Statement& statement) {
  const auto is_branch = [](const Statement* one) { return one->form == Statement::Form::branch; };
  if (std::ranges::any_of(std::span(frames).first(level), is_called_in_branch)) return true;
  const Statements around = statements_at(frames[level]);
  return std::any_of(around.begin(), std::ranges::find(around, &statement), is_branch);
}

Seams seams_of(const Frames& frames, std::size_t level, const Statements& statements, EditPlace side) {
  Seams seams;
  for (const Statement* statement : statements) {
    if (side == EditPlace::before ? statement->can_precede : statement->can_follow && !statement->jumps)
      seams.push_back(
          {&outline_of(frames[level].file), statement, side, lies_in_branch(frames, level, *statement)});
  }
  return seams;
}

Seams alternate(const Seams& one, const Seams& other) {
  Seams seams;
  for (std::size_t index = 0; index < std::max(one.size(), other.size()); ++index) {
    if (index < one.size()) seams.push_back(one[index]);
    if (index < other.size()) seams.push_back(other[index]);
  }
  return seams;
}

Seams seams_round(const Frames& frames, std::size_t level, Statements statements) {
  std::ranges::reverse(statements);
  Seams seams = alternate(seams_of(frames, level, statements, EditPlace::after),
                          seams_of(frames, level, statements, EditPlace::before));
  const Outline& outline = outline_of(frames[level].file);
  for (const Statement* body : statements) {
    const Statement& loop = outline.statements[body->parent];
    if (loop.form == Statement::Form::loop && body->form != Statement::Form::block && !body->is_python &&
        !body->jumps && loop.last_line == body->last_line && body->begins_line)
      seams.push_back({&outline, body, EditPlace::after, lies_in_branch(frames, level, *body), &loop});
  }
  return seams;
}

/// The paths of inlined calls that lead to the seam's statement, outermost first.
std::vector<Frames> paths_to(const Seam& seam, const ptx::Module& module, const ptx::Function& function) {
  const ptx::SourceMap source(module, function);
  std::vector<Frames> paths;
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    if (!std::holds_alternative<ptx::Loc>(function.body[index])) continue;
    const std::vector<ptx::Position> positions = source.frames(index);
    Frames path;
    for (auto position = positions.rbegin(); position != positions.rend(); ++position) {
      const auto file = module.files.find(position->file);
      if (file == module.files.end()) continue;
      if (file->second == seam.outline->file && seam.statement->holds(position->line)) {
        if (std::ranges::count(paths, path) == 0) paths.push_back(path);
        break;
      }
      if (!findings::is_library_file(file->second)) path.push_back({file->second, position->line});
    }
  }
  return paths;
}

}  // namespace

bool has_other_caller_in_branch(const Seam& seam, const ptx::Module& module, const ptx::Function& kernel) {
  const std::vector<Frames> tried = paths_to(seam, module, kernel);
  if (std::ranges::all_of(tried, &Frames::empty)) return false;
  return std::ranges::any_of(module.items, [&](const ptx::Item& item) {
    const auto* function = std::get_if<ptx::Function>(&item);
    return function != nullptr &&
           std::ranges::any_of(paths_to(seam, module, *function), [&](const Frames& path) {
             return std::ranges::count(tried, path) == 0 && std::ranges::any_of(path, is_called_in_branch);
           });
  });
}

Frames own_frames(const cpu::Site& site) {
  Frames frames;
  for (const cpu::CodeLine& line : site.lines()) {
    if (line.line != 0 && !findings::is_library_file(*line.file)) frames.push_back({*line.file, line.line});
  }
  std::ranges::reverse(frames);
  return frames;
}

void append(Seams& seams, const Seams& more) {
  for (const Seam& seam : more) {
    if (std::ranges::count(seams, seam) == 0) seams.push_back(seam);
  }
}

Seams seams_between(const cpu::Site& earlier, const cpu::Site& later) {
  const Frames first = own_frames(earlier), second = own_frames(later);
  if (first.empty() || second.empty()) return {};
  std::size_t level = 0;
  while (level + 1 < std::min(first.size(), second.size()) && first[level] == second[level]) ++level;

  const Statements one = statements_at(first[level]), other = statements_at(second[level]);
  const auto [own_of_one, own_of_other] = std::mismatch(one.begin(), one.end(), other.begin(), other.end());
  const Seams before = seams_of(second, level, {own_of_other, other.end()}, EditPlace::before),
              after = seams_of(first, level, {own_of_one, one.end()}, EditPlace::after);
  // Where the next round of a loop races with this one, the barrier is looked for at the round's end.
  Seams seams = second[level].line > first[level].line ? alternate(before, after) : alternate(after, before);
  append(seams, seams_round(first, level, {one.begin(), own_of_one}));
  while (level-- > 0) append(seams, seams_round(first, level, statements_at(first[level])));
  return seams;
}

Seams seams_beside(const Frames& frames, EditPlace side) {
  Seams seams;
  for (std::size_t level = frames.size(); level-- > 0;) {
    Statements statements = statements_at(frames[level]);
    std::ranges::reverse(statements);
    append(seams, seams_of(frames, level, statements, side));
  }
  return seams;
}

}  // namespace heisen::detectors
