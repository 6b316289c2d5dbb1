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

}  // namespace heisen::ptx
