#pragma once

#include <optional>
#include <vector>

#include "ptx/module.hpp"
#include "ptx/scanner.hpp"

namespace heisen::ptx {

/// Empty, with the cursor where it was, when no state space follows.
std::optional<Space> parse_space(Scanner& scanner);

/// The rest of a declaration after its state space, through the semicolon.
std::vector<Variable> parse_declaration(Scanner& scanner, Linkage linkage, Space space);

/// A function's parameters or results in their parentheses; none when no parenthesis follows.
std::vector<Variable> parse_parameters(Scanner& scanner);

}  // namespace heisen::ptx
