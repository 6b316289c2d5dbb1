// Names and paths as a user would want to read them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heisen::findings {

/// True for the CUDA toolkit's, CCCL's, the compiler's and Heisenlab's own installed headers, and
/// for nvcc's generated stubs: code that the user did not write.
bool is_library_file(std::string_view path);

/// A compiler may name a file relative to its build folder. That is sought among those above `binary`.
std::string find_source(const std::string& file, const std::string& binary);

/// A kernel's or variable's mangled name without return type, parameters, enclosing function, inline
/// namespaces or long template arguments: "count<false>", "cub::DeviceScanKernel<...>".
std::string short_name(std::string_view mangled);

/// Shell-style matching of the whole text, with *, ? and [...].
bool matches_glob(std::string_view pattern, std::string_view text);

/// Whether --kernel selects a kernel: with no globs always, and otherwise when one matches its short
/// name, that name without template arguments or without namespaces too, or its mangled name.
bool is_selected_kernel(std::span<const std::string> globs, std::string_view mangled);

}  // namespace heisen::findings
