// A recursive-descent parser for modules, functions and statements. It knows the shape of an
// instruction and none of their names.
#include <algorithm>

#include "ptx/dwarf.hpp"
#include "ptx/module.hpp"
#include "ptx/parse_operand.hpp"
#include "ptx/parse_variable.hpp"
#include "ptx/scanner.hpp"
#include "ptx/spelling.hpp"

namespace heisen::ptx {
namespace {

/// File names are C strings in which other than printable ASCII is written in octal.
std::string unescape(std::string_view text) {
  constexpr std::string_view letters = "bfnrt", meanings = "\b\f\n\r\t";
  const auto is_octal = [&](std::size_t i) { return i < text.size() && text[i] >= '0' && text[i] <= '7'; };
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
    } else if (is_octal(i + 1)) {
      unsigned code = 0;
      for (int digits = 0; digits < 3 && is_octal(i + 1); ++digits) code = code * 8 + (text[++i] - '0');
      plain += static_cast<char>(code);
    } else {
      const std::size_t letter = letters.find(text[++i]);
      plain += letter == std::string_view::npos ? text[i] : meanings[letter];
    }
  }
  return plain;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : m_scanner(text) {}

  Module module() {
    header();
    while (!m_scanner.at_end()) item();
    m_module.inlined_calls = read_inlined_calls(m_abbreviations, m_debug_info);
    return std::move(m_module);
  }

  /// Reads to the brace that closes a body or, when there is none to close, to the end of the text.
  std::vector<Statement> statements(bool in_body) {
    int depth = 0;
    while (in_body || depth > 0 || !m_scanner.at_end()) {
      if (m_scanner.accept('{')) {
        if (++depth > max_nesting) m_scanner.fail("braces are nested too deeply");
        m_body.emplace_back(Brace{true});
      } else if ((in_body || depth > 0) && m_scanner.accept('}')) {
        if (depth-- == 0) break;
        m_body.emplace_back(Brace{false});
      } else if (m_scanner.peek() == '.') {
        directive();
      } else if (!m_scanner.accept(';')) {
        instruction_or_label();
      }
    }
    return take_all(m_body);
  }

 private:
  /// Lists grow in a scratch vector that is used again, so each is allocated once, at its size.
  template <class T>
  static std::vector<T> take_all(std::vector<T>& scratch) {
    std::vector<T> exact(std::make_move_iterator(scratch.begin()), std::make_move_iterator(scratch.end()));
    scratch.clear();
    return exact;
  }

  void header() {
    if (!m_scanner.accept(".version")) m_scanner.fail("expected .version");
    m_module.version = m_scanner.literal();
    if (!m_scanner.accept(".target")) m_scanner.fail("expected .target");
    do m_module.target.emplace_back(m_scanner.name());
    while (m_scanner.accept(','));
    if (m_scanner.accept(".address_size")) m_module.address_size = m_scanner.small_integer();
  }

  void item() {
    const std::size_t start = m_scanner.offset();
    if (m_scanner.accept(".file")) return file();
    if (m_scanner.accept(".section")) return section(start);
    if (m_scanner.accept(".pragma") || m_scanner.accept(".alias")) {
      m_module.items.emplace_back(Verbatim{std::string(m_scanner.through(';', start))});
      return;
    }
    const Linkage linkage = parse_linkage();
    if (m_scanner.accept(".entry")) return function(linkage, true);
    if (m_scanner.accept(".func")) return function(linkage, false);
    const auto space = parse_space(m_scanner);
    if (!space) m_scanner.fail("expected a function or a variable");
    for (Variable& variable : parse_declaration(m_scanner, linkage, *space))
      m_module.items.emplace_back(std::move(variable));
  }

  Linkage parse_linkage() {
    for (std::size_t i = 1; i < linkage_words.size(); ++i)
      if (m_scanner.accept(linkage_words[i])) return static_cast<Linkage>(i);
    return Linkage::internal;
  }

  void file() {
    const std::uint32_t number = m_scanner.small_integer();
    m_module.files[number] = unescape(m_scanner.quoted());
    while (m_scanner.accept(',')) m_scanner.integer();  // Its time and size.
  }

  void section(std::size_t start) {
    const std::string_view name = m_scanner.dotted_word();
    m_scanner.expect('{');
    const std::size_t contents = m_scanner.offset() - start;
    const std::string_view text = m_scanner.through('}', start);
    if (name == "debug_abbrev") m_abbreviations = text.substr(contents);
    if (name == "debug_info") m_debug_info = text.substr(contents);
    m_module.items.emplace_back(Verbatim{std::string(text)});
  }

  void function(Linkage linkage, bool is_kernel) {
    Function result{.linkage = linkage, .is_kernel = is_kernel};
    result.results = parse_parameters(m_scanner);
    result.name = m_scanner.name();
    result.parameters = parse_parameters(m_scanner);
    std::vector<std::string> pragmas;
    while (m_scanner.peek() == '.') {
      if (m_scanner.accept(".pragma")) {
        for (std::string& text : pragma_texts()) pragmas.push_back(std::move(text));
        continue;
      }
      FunctionDirective& directive = result.directives.emplace_back();
      directive.name = m_scanner.dotted_word();
      if (!is_digit(m_scanner.peek())) continue;
      do directive.values.push_back(m_scanner.small_integer());
      while (m_scanner.accept(','));
    }
    for (const std::string& text : pragmas) result.directives.push_back({.name = "pragma \"" + text + "\";"});
    if (!m_scanner.accept(';')) {
      m_scanner.expect('{');
      result.has_body = true;
      result.body = statements(true);
    }
    m_module.items.emplace_back(std::move(result));
  }

  std::vector<std::string> pragma_texts() {
    std::vector<std::string> texts;
    do texts.emplace_back(m_scanner.quoted());
    while (m_scanner.accept(','));
    m_scanner.expect(';');
    return texts;
  }

  void directive() {
    if (m_scanner.accept(".loc")) return loc();
    if (m_scanner.accept(".file")) return file();
    if (m_scanner.accept(".pragma")) {
      for (std::string& text : pragma_texts()) m_body.emplace_back(Pragma{std::move(text)});
      return;
    }
    const Linkage linkage = parse_linkage();
    const auto space = parse_space(m_scanner);
    if (!space) m_scanner.fail("expected a statement");
    for (Variable& variable : parse_declaration(m_scanner, linkage, *space))
      m_body.emplace_back(std::move(variable));
  }

  Position position() {
    return {m_scanner.small_integer(), m_scanner.small_integer(), m_scanner.small_integer()};
  }

  void loc() {
    Loc result{.position = position()};
    while (m_scanner.accept(',')) {
      if (m_scanner.accept("inlined_at")) {
        result.inlined_at = position();
      } else if (m_scanner.accept("function_name")) {
        result.function_name = m_scanner.peek() == '.' ? "." + std::string(m_scanner.dotted_word())
                                                       : std::string(m_scanner.name());
        if (m_scanner.accept('+')) result.function_name += "+" + std::to_string(m_scanner.integer());
      } else {
        m_scanner.fail("expected function_name or inlined_at");
      }
    }
    m_body.emplace_back(std::move(result));
  }

  void label(std::string_view name, std::size_t start) {
    if (m_scanner.accept(".branchtargets")) {
      BranchTargets targets{.name = std::string(name)};
      do targets.labels.emplace_back(m_scanner.name());
      while (m_scanner.accept(','));
      m_scanner.expect(';');
      m_body.emplace_back(std::move(targets));
    } else if (m_scanner.accept(".callprototype") || m_scanner.accept(".calltargets")) {
      m_body.emplace_back(Verbatim{std::string(m_scanner.through(';', start))});
    } else {
      m_body.emplace_back(Label{std::string(name)});
    }
  }

  void instruction_or_label() {
    const std::size_t start = m_scanner.offset();
    Instruction result;
    if (m_scanner.accept('@')) {
      result.guard_negated = m_scanner.accept('!');
      result.guard = m_scanner.name();
    }
    if (!m_scanner.at_name()) m_scanner.fail("expected a statement");
    const std::string_view word = m_scanner.name();
    if (result.guard.empty() && m_scanner.accept(':')) return label(word, start);
    result.opcode = word;
    m_modifiers.clear();
    while (m_scanner.peek() == '.') m_modifiers.push_back(m_scanner.dotted_word());
    result.modifiers = std::vector<std::string>(m_modifiers.begin(), m_modifiers.end());
    if (m_scanner.peek() != ';') {
      do m_operands.push_back(parse_operand(m_scanner, word == "call"));
      while (m_scanner.accept(','));
    }
    m_scanner.expect(';');
    result.operands = take_all(m_operands);
    m_body.emplace_back(std::move(result));
  }

  Scanner m_scanner;
  Module m_module;
  std::string_view m_abbreviations, m_debug_info;
  std::vector<Statement> m_body;
  std::vector<Operand> m_operands;
  std::vector<std::string_view> m_modifiers;
};

}  // namespace

Module parse(std::string_view text) { return Parser(text.substr(0, text.find('\0'))).module(); }

std::vector<Statement> parse_statements(std::string_view text) { return Parser(text).statements(false); }

}  // namespace heisen::ptx
