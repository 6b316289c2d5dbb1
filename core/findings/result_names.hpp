// Spellings, indexed by enumerator.
#pragma once

#include <array>
#include <string_view>

namespace heisen::findings {

inline constexpr std::array<std::string_view, 4> verdict_names = {"clean", "findings", "inconclusive",
                                                                  "error"};
inline constexpr std::array<std::string_view, 2> role_names = {"buggy", "fixed"};
inline constexpr std::array<std::string_view, 2> path_names = {"plain", "graph"};
inline constexpr std::array<std::string_view, 9> outcome_names = {"reproduced", "held",    "cannot-show",
                                                                  "other-bug",  "failed",  "inconclusive",
                                                                  "error",      "dormant", "skipped"};

}  // namespace heisen::findings
