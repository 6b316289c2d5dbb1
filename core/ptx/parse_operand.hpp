#pragma once

#include "ptx/module.hpp"
#include "ptx/scanner.hpp"

namespace heisen::ptx {

/// Deeper brackets or braces are refused, so that damaged text cannot exhaust the stack.
inline constexpr int max_nesting = 200;

/// Constant expressions are folded. Parentheses mean a list in a call, and grouping elsewhere.
Operand parse_operand(Scanner& scanner, bool in_call);

/// One element of an initialiser, which may also be generic(name) or a masked address.
Operand parse_initial_value(Scanner& scanner);

}  // namespace heisen::ptx
