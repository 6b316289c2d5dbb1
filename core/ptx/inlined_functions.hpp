#pragma once

#include <string>
#include <vector>

#include "ptx/module.hpp"

namespace heisen::ptx {

/// The functions that SourceMap's frames of `function.body[statement]` lie in, as the compiler names them.
/// The list may stop short, and lacks the outermost, which is `function`. It reads the debug sections each
/// time.
std::vector<std::string> inlined_functions(const Module& module, const Function& function,
                                           std::size_t statement);

}  // namespace heisen::ptx
