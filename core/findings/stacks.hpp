// Lines and their callers, as a finding names them.
#pragma once

#include <string>
#include <string_view>

#include "findings/diagnosis.hpp"

namespace heisen::findings {

/// A stack keeps no more, since recursion may be thousands deep.
inline constexpr std::size_t most_callers = 32;

/// "main.cu:12"
std::string name_line(std::string_view file, std::uint32_t line);

/// "util.h:7 via main.cu:12". The callers tell apart the things that one function makes.
std::string name_origin(const Spot& made);

/// As short_name, for any function: "Tile::operator()", "a lambda".
std::string name_function(std::string_view mangled);

}  // namespace heisen::findings
