#pragma once

#include <span>

#include "heisen/result.hpp"

namespace heisen::findings {

/// The location's own line or, while that lies in a small helper such as `store(to, value)`, its caller. A
/// helper is known by its text, so without the source it is the location's own.
StackFrame acting_line(const Location& location, std::span<const SourceFile> sources);

/// The line that the user would change: the remedy's first edit, or else the first location's acting line.
/// The file is empty when the finding has no line.
StackFrame culprit_of(const Finding& finding, std::span<const SourceFile> sources);

/// Empty when `sources` lack it.
std::string_view quoted_text(std::span<const SourceFile> sources, const std::string& file,
                             std::uint32_t line);

}  // namespace heisen::findings
