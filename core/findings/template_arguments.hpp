// A mangled name holds the values of template arguments, but not how the source spelled them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace heisen::findings {

/// Whether the text names an instance of a template that has a cast for an argument: "copy<(Wait)0>".
bool has_cast_argument(std::string_view text);

/// Turns "copy<(Wait)0, 32u, (char)120>" into "copy<Wait::none, 32, 'x'>". An enumerator is named only if
/// `sources` define its enumeration once, with plain numbers or none. Otherwise it is "Wait(0)".
std::string spell_arguments(std::string_view text, std::span<const std::string> sources);

}  // namespace heisen::findings
