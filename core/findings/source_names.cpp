#include "findings/source_names.hpp"

#include <cxxabi.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <vector>

#include "findings/template_arguments.hpp"

namespace heisen::findings {
namespace {

constexpr std::size_t longest_template_arguments = 32;

/// Folders that hold library headers wherever the library is installed.
constexpr std::string_view library_folders[] = {"/include/cccl/",
                                                "/include/thrust/",
                                                "/include/cub/",
                                                "/include/cuda/std/",
                                                "/include/cuda/__",
                                                "/include/crt/",
                                                "/include/nv/",
                                                "/include/cooperative_groups",
                                                "/include/heisen/",
                                                "/include/c++/",
                                                "/lib/gcc/",
                                                "/lib/clang/",
                                                "/targets/x86_64-linux/include/",
                                                "/targets/sbsa-linux/include/",
                                                "/targets/aarch64-linux/include/",
                                                "/thrust/thrust/",
                                                "/cub/cub/",
                                                "-packages/triton/",
                                                "-packages/numba/",
                                                "-packages/numba_cuda/",
                                                "-packages/cupy/_core/include/",
                                                "-packages/nvidia/",
                                                "/nvidia/cu13/",
                                                "-packages/torch/include/"};
/// The toolkit's top-level headers, which some distributions put straight into an include folder.
constexpr const char* library_headers[] = {"/usr/include/*",
                                           "*/cuda*/include/sm_[0-9]*",
                                           "*/include/sm_[0-9]*_*.h*",
                                           "*/include/cuda_runtime.h",
                                           "*/include/cuda_runtime_api.h",
                                           "*/include/cuda_device_runtime_api.h",
                                           "*/include/cuda_[fb][pf][0-9]*.h*",
                                           "*/include/cuda_pipeline*.h",
                                           "*/include/cuda_awbarrier*.h",
                                           "*/include/device_atomic_functions.h*",
                                           "*/include/vector_functions.hpp",
                                           "/usr/local/cuda*/include/*",
                                           "/opt/cuda*/include/*",
                                           "*/include/cuda/atomic",
                                           "*/include/cuda/barrier",
                                           "*/include/cuda/pipeline",
                                           "*.cudafe1.*",
                                           "*/crt/link.stub"};

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

bool is_numbas(std::string_view mangled) { return matches_glob("_ZN*B[2-9]v[0-9]*B[0-9]*", mangled); }

/// The names in a nested-name, for what the demangler refuses: the long and unusual names of Thrust. Numba
/// tags a function with its version, and puts before it the module and all enclosing functions, which are
/// dropped.
std::string leading_names(std::string_view mangled) {
  std::string names;
  std::size_t at = mangled.starts_with("_ZN") ? 3 : 2;
  while (at < mangled.size() && std::isdigit(static_cast<unsigned char>(mangled[at])) != 0) {
    std::size_t length = 0;
    while (at < mangled.size() && std::isdigit(static_cast<unsigned char>(mangled[at])) != 0)
      length = std::min(length * 10 + (mangled[at++] - '0'), mangled.size());
    names.append(names.empty() ? "" : "::").append(mangled.substr(at, length));
    at += length;
  }
  if (names.empty()) return std::string(mangled);
  if (is_numbas(mangled)) return names.substr(names.rfind(':') + 1);
  return at < mangled.size() && mangled[at] == 'I' ? names + "<...>" : names;
}

/// The scopes of a demangled name. A return type, the parameters and an enclosing function are dropped.
std::vector<std::string> scopes_of(std::string name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous, at)) != std::string::npos;)
    name.erase(at, anonymous.size());
  std::vector<std::string> scopes(1);
  int depth = 0;
  bool past_parameters = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (depth == 0 && c == ':' && name[i + 1] == ':') {
      if (past_parameters) scopes.clear();
      past_parameters = false;
      scopes.emplace_back();
      ++i;
    } else if (depth == 0 && c == ' ' && !past_parameters) {
      scopes.assign(1, {});
    } else {
      if (depth == 0 && c == '(') past_parameters = true;
      if (c == '<' || c == '(' || c == '{' || c == '[') ++depth;
      if (c == '>' || c == ')' || c == '}' || c == ']') --depth;
      if (!past_parameters) scopes.back() += c;
    }
  }
  return scopes;
}

bool is_inline_namespace(std::string_view scope) {
  for (const std::string_view prefix : {"CUB_", "THRUST_", "_V_", "_INTERNAL_", "_GLOBAL__N", "__"})
    if (scope.starts_with(prefix)) return true;
  return false;
}

}  // namespace

bool is_library_file(std::string_view path) {
  const std::string text(path);
  return std::ranges::any_of(library_folders, [&](auto folder) { return text.find(folder) != text.npos; }) ||
         std::ranges::any_of(library_headers, [&](auto glob) { return fnmatch(glob, text.c_str(), 0) == 0; });
}

std::string short_name(std::string_view mangled) {
  // With -rdc=true, a name with internal linkage gets a prefix that ends in its mangled name.
  if (mangled.starts_with("__nv_static_") && mangled.find("__Z") != mangled.npos)
    mangled.remove_prefix(mangled.find("__Z") + 1);
  std::string name = demangle(std::string(mangled));
  if (name.starts_with("_Z") || is_numbas(mangled)) name = leading_names(mangled);
  for (std::size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;)
    name.erase(at, name.find(']', at) + 1 - at);
  std::vector<std::string> scopes = scopes_of(name);
  std::string last = std::move(scopes.back());
  scopes.pop_back();
  const std::size_t arguments = last.find('<');
  if (arguments != last.npos && last.size() - arguments > longest_template_arguments)
    last.replace(arguments, last.npos, "<...>");
  // A library's inner namespaces tell its user nothing.
  if (!scopes.empty() && (scopes.front() == "cub" || scopes.front() == "thrust")) scopes.resize(1);
  std::string result;
  for (const std::string& scope : scopes)
    if (!is_inline_namespace(scope)) result += scope.substr(0, scope.find('<')) + "::";
  return result + last;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), 0) == 0;
}

std::string find_source(const std::string& file, const std::string& binary) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (file.starts_with('/')) {
    if (file.find("/../") == std::string::npos) return file;
    // Without the detour through the build folder, which may be gone.
    const fs::path direct = fs::weakly_canonical(file, missing);
    return missing ? file : direct.string();
  }
  for (fs::path folder = fs::absolute(binary, missing); !file.empty() && folder.has_relative_path();) {
    folder = folder.parent_path();
    if (const fs::path found = fs::canonical(folder / file, missing); !missing) return found;
  }
  return file;
}

bool is_selected_kernel(std::span<const std::string> globs, std::string_view mangled) {
  if (globs.empty()) return true;
  const std::string name = short_name(mangled);
  const std::string_view bare = std::string_view(name).substr(0, name.find('<'));
  const std::string_view unqualified = bare.substr(bare.rfind(':') + 1);
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return matches_glob(glob, name) || matches_glob(glob, bare) || matches_glob(glob, unqualified) ||
           matches_glob(glob, mangled) ||
           (bare.size() != name.size() && matches_glob(glob, spell_arguments(name, {})));
  });
}

}  // namespace heisen::findings
