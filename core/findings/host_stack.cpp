#include "findings/host_stack.hpp"

#include <backtrace.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

#include "findings/python_line.hpp"
#include "findings/source_names.hpp"
#include "findings/stacks.hpp"
#include "support/elf/elf.hpp"
#include "support/elf/mapped_file.hpp"

namespace heisen::findings {
namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

unsigned long long objects_ever_loaded() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// libbacktrace reads the objects that are loaded when a state is first used, so a plugin that
/// came later needs a new one. It has no way to free the old.
backtrace_state* debug_information() {
  static std::mutex mutex;
  static backtrace_state* state = nullptr;
  static unsigned long long objects = 0;
  const std::lock_guard lock(mutex);
  if (const auto now = objects_ever_loaded(); state == nullptr || now != objects) {
    state = backtrace_create_state(nullptr, 1, ignore_error, nullptr);
    objects = now;
  }
  return state;
}

/// Only a back-end library defines this symbol, and all its code is passed over.
bool is_in_back_end(std::uintptr_t address) {
  static const void* const back_end = [] {
    Dl_info info{};
    const void* control = dlsym(RTLD_DEFAULT, "heisen_backend_control");
    return control != nullptr && dladdr(control, &info) != 0 ? info.dli_fbase : nullptr;
  }();
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(address), &info) != 0 && info.dli_fbase == back_end;
}

/// It calls a scenario, and makes its buffers and streams.
bool is_in_worker(std::uintptr_t address) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(address), &info) != 0 && info.dli_fname != nullptr &&
         std::string_view(info.dli_fname).ends_with("/heisen-worker");
}

std::string binary_at(std::uintptr_t address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) ==
      0)
    return "";
  std::error_code ignored;
  return std::filesystem::canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe", ignored);
}

/// In Python, that is asked first: to read the line tables of all its packages would take seconds.
bool has_users_lines(const std::string& binary) {
  for (const char* glob : {"*-packages/*", "*/lib-dynload/*", "*/libffi*", "*/libpython3*"})
    if (matches_glob(glob, binary)) return false;
  try {
    const elf::MappedFile file(binary.c_str());
    return !elf::Image(file.bytes(), "the binary").section(".debug_line").empty();
  } catch (const elf::FormatError&) {
    return false;
  }
}

struct Search {
  std::string_view kernel;
  std::size_t most = 1;
  std::vector<StackFrame> found{};  ///< Innermost first.
  bool is_above_stub = false;
};

/// Without namespaces and template arguments, which a function with internal linkage may lack.
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

int take_if_users(void* data, std::uintptr_t /*address*/, const char* file, int line, const char* function) {
  auto& search = *static_cast<Search*>(data);
  const std::string_view name = function != nullptr ? function : "";
  const bool calls_stub = std::exchange(search.is_above_stub, name.find("__device_stub_") != name.npos);
  if (file == nullptr || line <= 0 || is_library_file(file)) return 0;
  if (!search.kernel.empty() &&
      (search.is_above_stub || (calls_stub && bare_name(short_name(name)) == bare_name(search.kernel))))
    return 0;
  search.found.push_back({file, static_cast<std::uint32_t>(line), name_function(name)});
  return search.found.size() == search.most ? 1 : 0;
}

std::vector<StackFrame> users_frames(const HostStack& stack, std::string_view kernel, std::size_t most) {
  Search search{kernel, most};
  std::vector<StackFrame>& found = search.found;
  std::vector<StackFrame> at_chevrons;
  const std::uintptr_t script = stack.python_line();
  for (std::uint32_t i = 0; i < stack.depth && found.size() < most; ++i) {
    const std::uintptr_t call = stack.frames[i] - 1;
    if (script != 0 && (stack.frames[i] == script || is_in_python(call))) {
      const Spot line = resolve_python_line(script);
      found.push_back({line.file, line.line});
      break;
    }
    if (is_in_back_end(call)) {
      // On a GPU, a launch's first frame is put there from its <<<>>>, and the real ones come to it again.
      if (i == 1) at_chevrons = std::exchange(found, {});
      if (found.empty()) continue;
      break;  // What the back end calls has no caller of the user's.
    }
    if (is_in_system_library(call) || is_in_worker(call)) continue;
    if (has_python() && !has_users_lines(binary_at(call))) continue;
    const std::size_t known = found.size();
    if (backtrace_state* state = debug_information())
      backtrace_pcinfo(state, call, take_if_users, ignore_error, &search);
    for (StackFrame& frame : std::span(found).subspan(known))
      if (!frame.file.starts_with('/')) frame.file = find_source(frame.file, binary_at(call));
  }
  if (at_chevrons.size() > found.size()) found.resize(at_chevrons.size());
  std::ranges::copy(at_chevrons, found.begin());
  return found;
}

}  // namespace

// The C library calls main, and has line information where its debug package is installed.
bool is_in_system_library(std::uintptr_t address) {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(address), &info) == 0 || info.dli_fname == nullptr) return false;
  return matches_glob("*/libc.so*", info.dli_fname) || matches_glob("*/libstdc++.so*", info.dli_fname);
}

[[gnu::noinline]] HostStack HostStack::capture() {
  struct Walk {
    HostStack stack;
    bool past_own_frame = false;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [stack, past_own_frame] = *static_cast<Walk*>(data);
        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address == 0) return _URC_END_OF_STACK;
        // A frame that a signal interrupted is at its instruction, where the others are past theirs.
        if (past_own_frame) stack.frames[stack.depth++] = address + (interrupted != 0 ? 1 : 0);
        past_own_frame = true;
        return stack.depth == stack.frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  walk.stack.add_python_line();
  return walk.stack;
}

void HostStack::add_python_line() {
  const std::uintptr_t line = capture_python_line();
  if (line == 0) return;
  depth = std::min<std::uint32_t>(depth + 1, frames.size());
  frames[depth - 1] = line;
}

std::uintptr_t HostStack::python_line() const {
  return depth != 0 && is_python_line(frames[depth - 1]) ? frames[depth - 1] : 0;
}

std::uint32_t HostStack::first_in_program() const {
  std::uint32_t frame = 0;
  while (frame < depth && is_in_back_end(frames[frame] - 1)) ++frame;
  return frame;
}

Spot HostStack::user_line(std::string_view kernel) const {
  const std::vector<StackFrame> lines = users_frames(*this, kernel, 1);
  return lines.empty() ? Spot{} : Spot{lines.front().file, lines.front().line};
}

Spot HostStack::spot(Act act, std::string kernel) const {
  const std::vector<StackFrame> lines = users_frames(*this, kernel, 1 + most_callers);
  Spot location{.act = act, .actor = Actor::host, .kernel = std::move(kernel)};
  if (lines.empty()) return location;
  location.file = lines.front().file;
  location.line = lines.front().line;
  location.stack.assign(lines.begin() + 1, lines.end());
  return location;
}

}  // namespace heisen::findings
