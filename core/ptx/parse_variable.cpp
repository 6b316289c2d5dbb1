#include "ptx/parse_variable.hpp"

#include <algorithm>
#include <bit>

#include "ptx/parse_operand.hpp"
#include "ptx/spelling.hpp"

namespace heisen::ptx {
namespace {

constexpr std::uint64_t max_elements = std::uint64_t{1} << 40;
constexpr std::uint32_t max_registers = 1U << 24;
constexpr std::uint32_t max_alignment = 1U << 24;
constexpr std::size_t max_dimensions = 8;
constexpr std::uint64_t max_padded_values = 1U << 16;

std::uint32_t alignment(Scanner& scanner) {
  const std::uint32_t value = scanner.small_integer();
  if (!std::has_single_bit(value) || value > max_alignment)
    scanner.fail("an alignment is no modest power of two");
  return value;
}

std::string pointer_attribute(Scanner& scanner) {
  std::string text = ".ptr";
  if (const auto space = parse_space(scanner)) text.append(" ").append(space_words[static_cast<int>(*space)]);
  if (scanner.accept(".align")) text += " .align " + std::to_string(alignment(scanner));
  return text;
}

std::string general_attribute(Scanner& scanner) {
  std::string text = ".attribute";
  std::ptrdiff_t open = 0;
  do {
    const std::string_view part = scanner.through(')', scanner.offset());
    open += std::count(part.begin(), part.end(), '(') - 1;
    text += part;
  } while (open > 0);
  return text;
}

Variable qualifiers(Scanner& scanner, Linkage linkage, Space space) {
  Variable variable{.linkage = linkage, .space = space};
  while (scanner.peek() == '.') {
    const std::string_view word = scanner.dotted_word();
    if (word == "align") {
      variable.alignment = alignment(scanner);
    } else if (word == "v2" || word == "v4" || word == "v8") {
      variable.vector_width = word[1] - '0';
    } else if (word == "ptr" && !variable.type.empty()) {
      variable.attributes.push_back(pointer_attribute(scanner));
    } else if (word == "attribute" && scanner.peek() == '(' && variable.type.empty()) {
      variable.attributes.push_back(general_attribute(scanner));
    } else if (variable.type.empty()) {
      variable.type = word;
    } else {
      scanner.fail("a declaration has two types");
    }
  }
  if (variable.type.empty()) scanner.fail("a declaration has no type");
  return variable;
}

void declarator(Scanner& scanner, Variable& variable) {
  variable.name = scanner.name();
  if (scanner.accept('<')) {
    variable.register_count = scanner.small_integer();
    if (variable.register_count > max_registers) scanner.fail("too many registers are declared");
    scanner.expect('>');
  }
  std::uint64_t elements = 1;
  while (scanner.accept('[')) {
    const std::uint64_t extent = scanner.peek() == ']' ? 0 : scanner.integer();
    if (extent > max_elements / elements || variable.extents.size() == max_dimensions)
      scanner.fail("an array is too large");
    elements *= std::max<std::uint64_t>(extent, 1);
    variable.extents.push_back(extent);
    scanner.expect(']');
  }
}

/// Rows that are cut short are filled with zeros, so that an element's place follows from its index.
void initializer(Scanner& scanner, Variable& variable, std::size_t dimension) {
  const std::size_t dimensions = variable.extents.size() + (variable.vector_width > 1 ? 1 : 0);
  if (dimension == dimensions) return variable.initializer.push_back(parse_initial_value(scanner));
  std::uint64_t values = variable.vector_width;
  for (std::size_t i = dimension; i < variable.extents.size(); ++i) values *= variable.extents[i];
  const std::size_t first = variable.initializer.size();
  scanner.expect('{');
  do initializer(scanner, variable, dimension + 1);
  while (scanner.accept(','));
  const std::size_t given = variable.initializer.size() - first;
  if (given > values && (values != 0 || dimension != 0)) scanner.fail("an initialiser has too many values");
  if (dimension != 0 && given < values) {
    if (first + values > max_padded_values) scanner.fail("a partly initialised array is too large");
    variable.initializer.resize(first + values, {.form = Operand::Form::integer});
  }
  scanner.expect('}');
}

}  // namespace

std::optional<Space> parse_space(Scanner& scanner) {
  for (std::size_t i = 0; i < space_words.size(); ++i)
    if (scanner.accept(space_words[i])) return static_cast<Space>(i);
  return std::nullopt;
}

std::vector<Variable> parse_declaration(Scanner& scanner, Linkage linkage, Space space) {
  const Variable common = qualifiers(scanner, linkage, space);
  std::vector<Variable> variables;
  do {
    declarator(scanner, variables.emplace_back(common));
    if (scanner.accept('=')) initializer(scanner, variables.back(), 0);
  } while (scanner.accept(','));
  scanner.expect(';');
  return variables;
}

std::vector<Variable> parse_parameters(Scanner& scanner) {
  std::vector<Variable> parameters;
  if (!scanner.accept('(') || scanner.accept(')')) return parameters;
  do {
    const auto space = parse_space(scanner);
    if (!space) scanner.fail("expected a parameter");
    declarator(scanner, parameters.emplace_back(qualifiers(scanner, Linkage::internal, *space)));
  } while (scanner.accept(','));
  scanner.expect(')');
  return parameters;
}

}  // namespace heisen::ptx
