#include "backends/cpu/detectors/remedies/outline.hpp"

#include <filesystem>
#include <map>
#include <mutex>
#include <system_error>

#include "findings/source_names.hpp"
#include "support/os/files.hpp"

namespace heisen::detectors {

std::vector<const Statement*> Outline::around(std::uint32_t line) const {
  // A body that opens on the line is passed over: the line may as well be that of its caller.
  const Statement* scope = nullptr;
  for (const Statement& one : statements) {
    if (one.is_scope() && one.holds(line) && one.first_line != line) scope = &one;
  }
  std::vector<const Statement*> result;
  if (scope == nullptr || scope->form != Statement::Form::body) return result;
  for (const Statement& one : statements) {
    if (one.is_scope() || !one.holds(line)) continue;
    int outer = one.parent;
    while (outer >= 0 && !statements[outer].is_scope()) outer = statements[outer].parent;
    if (outer >= 0 && &statements[outer] == scope) result.push_back(&one);
  }
  return result;
}

void Outline::note_jump(int statement, std::string_view word) {
  const bool stays_in_loop = word == "break" || word == "continue";
  if (!stays_in_loop && word != "return" && word != "goto") return;
  for (; statement >= 0 && !statements[statement].is_scope(); statement = statements[statement].parent) {
    if (stays_in_loop && statements[statement].form == Statement::Form::loop) return;
    statements[statement].jumps = true;
  }
}

const Outline& outline_of(const std::string& file) {
  constexpr std::uintmax_t largest_source = 8 << 20;
  // Launches may still end while the program's statics are destroyed.
  static auto& outlines = *new std::map<std::string, Outline>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = outlines.try_emplace(file, Outline{file});
  if (!is_new) return entry->second;
  try {
    const std::string path = findings::find_source(file, std::filesystem::read_symlink("/proc/self/exe"));
    if (std::filesystem::file_size(path) > largest_source) return entry->second;
    const std::string text = os::read_file(path);
    file.ends_with(".py") ? add_python_statements(entry->second, text)
                          : add_cpp_statements(entry->second, text);
  } catch (const std::system_error&) {
    // It then has no statements.
  }
  return entry->second;
}

}  // namespace heisen::detectors
