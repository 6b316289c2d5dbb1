// The words that the parser and the printer must agree on, in the order of their enumerations.
#pragma once

#include <array>
#include <string_view>

namespace heisen::ptx {

inline constexpr std::array<std::string_view, 7> space_words = {".reg",    ".param", ".global", ".const",
                                                                ".shared", ".local", ".tex"};
inline constexpr std::array<std::string_view, 5> linkage_words = {"", ".visible", ".extern", ".weak",
                                                                  ".common"};

}  // namespace heisen::ptx
