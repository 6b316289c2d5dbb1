#include <algorithm>
#include <cctype>

#include "backends/cpu/detectors/remedies/outline.hpp"
#include "findings/tokens.hpp"

namespace heisen::detectors {
namespace {

using Form = Statement::Form;

using findings::is_name;
using findings::Token;

bool is_macro_name(std::string_view word) {
  return is_name(word) &&
         std::ranges::none_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
}

/// Of the directives, only a hint to unroll stays, as "#pragma".
std::vector<Token> code_of(std::string_view text, std::uint32_t first_line) {
  const std::vector<Token> all = findings::tokens_of(text);
  std::vector<Token> code;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Token token{all[at].text, all[at].line + first_line};
    if (token.text != "#") {
      code.push_back(token);
      continue;
    }
    const auto word = [&](std::size_t ahead) { return at + ahead < all.size() ? all[at + ahead].text : ""; };
    if (word(1) == "pragma" && word(2) == "unroll") code.push_back({"#pragma", token.line});
    // A hint that stands under a condition is no place to put a line before.
    while (word(1) == "endif" && !code.empty() && code.back().text == "#pragma") code.pop_back();
    while (at + 1 < all.size() && all[at + 1].line <= all[at].line + (all[at].text == "\\" ? 1 : 0)) ++at;
  }
  return code;
}

bool brackets_match(const std::vector<Token>& tokens) {
  constexpr std::string_view openers = "([{", closers = ")]}";
  constexpr std::size_t deepest = 200;
  std::vector<std::size_t> open;
  for (const Token& token : tokens) {
    if (const std::size_t kind = openers.find(token.text.front()); kind != std::string_view::npos)
      open.push_back(kind);
    if (open.size() > deepest) return false;
    const std::size_t kind = closers.find(token.text.front());
    if (kind == std::string_view::npos) continue;
    if (open.empty() || open.back() != kind) return false;
    open.pop_back();
  }
  return open.empty();
}

class StatementReader {
 public:
  StatementReader(Outline& outline, std::vector<Token> tokens)
      : m_outline(outline), m_tokens(std::move(tokens)) {}

  /// Up to a closing brace, or the end.
  void read_all(int parent) {
    while (!peek().empty() && peek() != "}") read_statement(parent, true);
  }

 private:
  std::string_view peek(std::size_t ahead = 0) const {
    return m_next + ahead < m_tokens.size() ? m_tokens[m_next + ahead].text : "";
  }
  bool take(std::string_view text) { return peek() == text && (++m_next, true); }
  Statement& at(int index) { return m_outline.statements[index]; }

  int open(Form form, int parent) {
    m_outline.statements.push_back({.form = form, .first_line = m_tokens[m_next].line, .parent = parent});
    return static_cast<int>(m_outline.statements.size() - 1);
  }

  void read_braces(Form form, int parent) {
    const int braces = open(form, parent);
    ++m_next;
    read_all(braces);
    at(braces).last_line = m_tokens[m_next++].line;
  }

  /// What the brace ahead opens, by the tokens before it.
  Form form_of_braces() const {
    for (std::size_t before = m_next; before-- > 0 && m_tokens[before].text != ";" &&
                                      m_tokens[before].text != "{" && m_tokens[before].text != "}";) {
      if (m_tokens[before].text == "__host__") return Form::other_braces;
    }
    for (std::size_t before = m_next; before-- > 0;) {
      const std::string_view text = m_tokens[before].text;
      const bool is_specifier =
          text == "const" || text == "noexcept" || text == "mutable" || text == "override";
      if (is_specifier) continue;
      if (text == ")" || text == "]") return Form::body;
      const bool is_result_type =
          before >= 3 && m_tokens[before - 1].text == ">" && m_tokens[before - 2].text == "-";
      return is_result_type ? Form::body : Form::other_braces;
    }
    return Form::other_braces;
  }

  /// One token, or all from a bracket to its partner.
  void pass(int statement) {
    if (peek().empty() || peek() == "}") return;
    if (peek() == "{") return read_braces(form_of_braces(), statement);
    const bool opens = peek() == "(" || peek() == "[";
    ++m_next;
    if (!opens) return;
    while (peek() != ")" && peek() != "]") pass(statement);
    ++m_next;
  }

  /// False for a definition, or anything else that no semicolon ends.
  bool read_simple(int statement) {
    m_outline.note_jump(statement, peek());
    at(statement).calls_macro = is_macro_name(peek()) && peek(1) == "(";
    if (is_macro_name(peek()) && peek(1) == "(" && at(statement).parent >= 0 &&
        at(at(statement).parent).form != Form::other_braces) {
      ++m_next;
      pass(statement);
      if (peek() == "{") {  // A macro for a loop's head.
        at(statement).form = Form::loop;
        read_braces(Form::block, statement);
        return true;
      }
    }
    while (!peek().empty() && peek() != "}") {
      if (take(";")) return true;
      const bool is_braces = peek() == "{";
      pass(statement);
      if (is_braces && (peek().empty() || is_name(peek()) || peek() == "[" || peek() == "#pragma")) break;
    }
    return false;
  }

  /// A hint for the compiler belongs to the loop below it.
  void pass_hints(int statement) {
    while (take("#pragma") ||
           (is_macro_name(peek()) && (peek(1) == "for" || peek(1) == "while") && take(peek()))) {
    }
    if (take("_Pragma")) pass(statement);
  }

  bool read_rest(int statement) {
    pass_hints(statement);
    const std::string_view word = peek();
    if (word == "{") {
      at(statement).form = Form::block;
      read_braces(Form::block, statement);
    } else if (take("if") || take("switch") || take("for") || take("while")) {
      at(statement).form = word == "for" || word == "while" ? Form::loop : Form::branch;
      take("constexpr");
      pass(statement);
      read_statement(statement, false);
      if (word == "if" && take("else")) read_statement(statement, false);
    } else if (take("do")) {
      at(statement).form = Form::loop;
      read_statement(statement, false);
      return read_simple(statement);
    } else {
      return read_simple(statement);
    }
    return true;
  }

  void read_statement(int parent, bool is_in_braces) {
    const auto is_label = [&] {
      return peek() == "case" || (is_name(peek()) && peek(1) == ":" && peek(2) != ":");
    };
    while (is_label()) {
      while (!peek().empty() && peek() != "}" && (peek() != ":" || peek(1) == ":"))
        peek() == ":" ? void(m_next += 2) : pass(parent);
      take(":");
    }
    if (peek().empty() || peek() == "}") return;
    const bool begins_line = m_next == 0 || m_tokens[m_next - 1].line < m_tokens[m_next].line;
    const int statement = open(Form::simple, parent);
    const bool is_whole = read_rest(statement) && is_in_braces;
    const std::uint32_t last_line = at(statement).last_line = m_tokens[m_next - 1].line;
    at(statement).begins_line = begins_line;
    at(statement).can_precede = is_whole && begins_line;
    at(statement).can_follow = is_whole && !peek().empty() && m_tokens[m_next].line > last_line;
  }

  Outline& m_outline;
  std::vector<Token> m_tokens;
  std::size_t m_next = 0;
};

}  // namespace

void add_cpp_statements(Outline& outline, std::string_view text, std::uint32_t first_line) {
  std::vector<Token> tokens = code_of(text, first_line);
  if (brackets_match(tokens)) StatementReader(outline, std::move(tokens)).read_all(-1);
}

}  // namespace heisen::detectors
