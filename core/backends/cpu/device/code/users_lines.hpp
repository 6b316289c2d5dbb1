// The part of a site that the user wrote: not what lies in a library's headers.
#pragma once

#include "backends/cpu/device/code/site.hpp"
#include "heisen/finding.hpp"

namespace heisen::cpu {

/// The innermost such line; its file is null when there is none.
CodeLine users_line(const Site& site);
/// That line as "main.cu:12"; empty when there is none.
std::string name_users_line(const Site& site);

/// Such lines further out, innermost first. Slow, as it finds their functions.
std::vector<StackFrame> users_callers(const Site& site);

}  // namespace heisen::cpu
