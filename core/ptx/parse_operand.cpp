#include "ptx/parse_operand.hpp"

#include <bit>
#include <charconv>

namespace heisen::ptx {
namespace {

using Form = Operand::Form;

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
};
constexpr int additive = 5;
constexpr BinaryOperator binary_operators[] = {{"|", 1},  {"^", 2},        {"&", 3},        {"<<", 4},
                                               {">>", 4}, {"+", additive}, {"-", additive}, {"*", 6},
                                               {"/", 6},  {"%", 6}};

void check_depth(const Scanner& scanner, int depth) {
  if (depth > max_nesting) scanner.fail("an operand is nested too deeply");
}

std::uint64_t apply(const Scanner& scanner, char symbol, std::uint64_t left, std::uint64_t right) {
  switch (symbol) {
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    case '<': return left << (right & 63);
    case '>': return static_cast<std::int64_t>(left) >> (right & 63);
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    default: break;
  }
  if (right == 0) scanner.fail("a constant is divided by zero");
  if (symbol == '%') return left % right;
  if (right == ~std::uint64_t{0}) return -left;
  return static_cast<std::int64_t>(left) / static_cast<std::int64_t>(right);
}

std::uint64_t continue_expression(Scanner& scanner, std::uint64_t left, int least_precedence, int depth);

std::uint64_t primary(Scanner& scanner, int depth) {
  check_depth(scanner, depth);
  if (is_digit(scanner.peek())) return scanner.integer();
  if (scanner.accept('-')) return -primary(scanner, depth + 1);
  if (scanner.accept('+')) return primary(scanner, depth + 1);
  if (scanner.accept('~')) return ~primary(scanner, depth + 1);
  if (scanner.accept('!')) return primary(scanner, depth + 1) == 0 ? 1 : 0;
  if (!scanner.accept('(')) scanner.fail("expected an operand");
  const std::uint64_t value = continue_expression(scanner, primary(scanner, depth + 1), 0, depth + 1);
  scanner.expect(')');
  return value;
}

/// Precedence climbing, in arithmetic that wraps.
std::uint64_t continue_expression(Scanner& scanner, std::uint64_t left, int least_precedence, int depth) {
  for (;;) {
    const BinaryOperator* found = nullptr;
    for (const BinaryOperator& candidate : binary_operators)
      if (candidate.symbol[0] == scanner.peek()) found = &candidate;
    if (found == nullptr || found->precedence < least_precedence || !scanner.accept(found->symbol))
      return left;
    const std::uint64_t right =
        continue_expression(scanner, primary(scanner, depth), found->precedence + 1, depth);
    left = apply(scanner, found->symbol[0], left, right);
  }
}

std::int64_t added_offset(Scanner& scanner, int depth) {
  if (scanner.peek() != '+' && scanner.peek() != '-') return 0;
  return static_cast<std::int64_t>(continue_expression(scanner, 0, additive, depth));
}

/// Empty, with the cursor where it was, when what follows is no floating-point literal.
std::optional<Operand> float_literal(Scanner& scanner) {
  const std::size_t start = scanner.offset();
  const std::uint64_t negative = scanner.accept('-') ? 1 : 0;
  const std::string_view text = is_digit(scanner.peek()) ? scanner.literal() : "0";
  const char* const end = text.data() + text.size();
  const char mark = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  std::uint64_t bits = 0;
  if (mark == 'f' || mark == 'd') {
    const std::size_t digits = mark == 'f' ? 8 : 16;
    if (text.size() == 2 + digits && std::from_chars(text.data() + 2, end, bits, 16).ptr == end)
      return Operand{.form = mark == 'f' ? Form::float32 : Form::float64,
                     .value = static_cast<std::int64_t>(bits ^ negative << (digits * 4 - 1))};
  } else if (mark != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    if (const auto result = std::from_chars(text.data(), end, value);
        result.ec == std::errc{} && result.ptr == end)
      return Operand{.form = Form::float64,
                     .value = std::bit_cast<std::int64_t>(negative != 0 ? -value : value)};
  }
  scanner.rewind(start);
  return std::nullopt;
}

Operand constant(Scanner& scanner, int depth) {
  if (auto literal = float_literal(scanner)) return std::move(*literal);
  return {
      .form = Form::integer,
      .value = static_cast<std::int64_t>(continue_expression(scanner, primary(scanner, depth), 0, depth))};
}

Operand operand(Scanner& scanner, bool in_call, int depth);

Operand sequence(Scanner& scanner, Form form, char closer, int depth) {
  Operand result{.form = form};
  if (scanner.accept(closer)) return result;
  do result.elements.push_back(operand(scanner, false, depth + 1));
  while (scanner.accept(','));
  scanner.expect(closer);
  return result;
}

Operand address(Scanner& scanner, int depth) {
  Operand result{.form = Form::address};
  if (scanner.at_name()) {
    result.name = scanner.qualified_name();
    result.value = added_offset(scanner, depth);
  } else {
    result.value = static_cast<std::int64_t>(continue_expression(scanner, primary(scanner, depth), 0, depth));
  }
  while (scanner.accept(',')) result.elements.push_back(operand(scanner, false, depth + 1));
  scanner.expect(']');
  return result;
}

Operand single_operand(Scanner& scanner, bool in_call, int depth) {
  if (scanner.at_name()) {
    Operand result{.name = std::string(scanner.qualified_name())};
    // An array element stays as it was written.
    if (scanner.peek() == '[') result.name += scanner.through(']', scanner.offset());
    result.value = added_offset(scanner, depth);
    return result;
  }
  if (scanner.accept('[')) return address(scanner, depth);
  if (scanner.accept('{')) return sequence(scanner, Form::vector, '}', depth);
  if (in_call && scanner.accept('(')) return sequence(scanner, Form::list, ')', depth);
  const std::size_t start = scanner.offset();
  const bool negated = scanner.accept('!');
  // The video instructions take a register with a minus sign.
  if ((negated || scanner.accept('-')) && scanner.at_name())
    return {.negated = negated, .name = (negated ? "" : "-") + std::string(scanner.qualified_name())};
  scanner.rewind(start);
  return constant(scanner, depth);
}

Operand operand(Scanner& scanner, bool in_call, int depth) {
  check_depth(scanner, depth);
  Operand result = single_operand(scanner, in_call, depth);
  if (scanner.accept('|'))
    result = {.form = Form::pair, .elements = {result, single_operand(scanner, false, depth + 1)}};
  return result;
}

Operand unmasked_value(Scanner& scanner) {
  if (!scanner.at_name()) return constant(scanner, 0);
  Operand result{.name = std::string(scanner.name())};
  if (result.name == "generic" && scanner.accept('(')) {
    result = {.form = Form::generic, .name = std::string(scanner.name())};
    scanner.expect(')');
  }
  result.value = added_offset(scanner, 0);
  return result;
}

}  // namespace

Operand parse_operand(Scanner& scanner, bool in_call) { return operand(scanner, in_call, 0); }

Operand parse_initial_value(Scanner& scanner) {
  Operand result = unmasked_value(scanner);
  if (result.form == Form::integer && scanner.accept('(')) {
    result.form = Form::masked;
    result.elements.push_back(unmasked_value(scanner));
    scanner.expect(')');
  }
  return result;
}

}  // namespace heisen::ptx
