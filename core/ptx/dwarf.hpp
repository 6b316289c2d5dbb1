#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ptx/module.hpp"

namespace heisen::ptx {

/// The inlined calls in the contents of .debug_abbrev and .debug_info. Debug data only improves
/// reports, so reading stops quietly at whatever it does not understand.
std::multimap<std::string, InlinedCall> read_inlined_calls(std::string_view abbreviations,
                                                           std::string_view info);

struct InlinedFunction {
  std::string end{};
  std::string name{};  ///< Mangled, where the compiler mangles; empty when it is not known.
};

/// What those calls call, in the same order. Only a report needs it, so it is not read with the module.
std::multimap<std::string, InlinedFunction> read_inlined_functions(std::string_view abbreviations,
                                                                   std::string_view info);

}  // namespace heisen::ptx
