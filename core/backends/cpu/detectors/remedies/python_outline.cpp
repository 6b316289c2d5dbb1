#include <algorithm>

#include "backends/cpu/detectors/remedies/outline.hpp"

namespace heisen::detectors {
namespace {

struct LogicalLine {
  std::size_t indent = 0;
  std::string_view word{};  ///< Its first.
  std::uint32_t first_line = 0, last_line = 0;
};

struct LongString {
  std::string_view text;
  std::uint32_t first_line = 0;
};

/// With its quotes.
std::string_view string_at(std::string_view text) {
  const std::string triple(3, text.front());
  const std::string_view quote = text.substr(0, text.starts_with(triple) ? 3 : 1);
  std::size_t at = quote.size();
  while (at < text.size() && !text.substr(at).starts_with(quote)) at += text[at] == '\\' ? 2 : 1;
  return text.substr(0, at + quote.size());
}

std::vector<LogicalLine> logical_lines(std::string_view text, std::vector<LongString>& strings) {
  std::vector<LogicalLine> lines;
  std::uint32_t line = 1;
  std::size_t column = 0;
  int depth = 0;
  for (bool is_open = false; !text.empty();) {
    const char first = text.front();
    std::string_view piece = text.substr(0, 1);
    if (first == '#') piece = text.substr(0, text.find('\n'));
    if (first == '\\') piece = text.substr(0, text.substr(1, 1) == "\r" ? 3 : 2);
    if (first == '"' || first == '\'') piece = string_at(text);
    if (piece.find("__device__") != std::string_view::npos ||
        piece.find("__global__") != std::string_view::npos) {
      if (first != '#' && piece.size() > 6 && piece[1] == first)
        strings.push_back({piece.substr(3, piece.size() - 6), line});
    }
    depth += std::ranges::count(std::string_view("([{"), first) -
             std::ranges::count(std::string_view(")]}"), first);

    const bool is_code = std::string_view("# \t\r\n").find(first) == std::string_view::npos;
    if (is_code && !is_open) lines.push_back({column, text.substr(0, text.find_first_of(" \t\r\n:(")), line});
    is_open = is_code || (is_open && (first != '\n' || depth > 0));
    line += std::ranges::count(piece, '\n');
    if (is_code) lines.back().last_line = line;
    column = first == '\n' ? 0 : column + 1;
    text.remove_prefix(piece.size());
  }
  return lines;
}

Statement::Form form_of_line(std::string_view word) {
  using enum Statement::Form;
  if (word == "def") return body;
  if (word == "class") return other_braces;
  return word == "if" ? branch : word == "for" || word == "while" ? loop : simple;
}

}  // namespace

void add_python_statements(Outline& outline, std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<LongString> strings;
  const std::vector<LogicalLine> lines = logical_lines(text, strings);
  std::vector<std::pair<std::size_t, int>> open;  // Indents and statements.
  for (const LogicalLine& line : lines) {
    const bool goes_on =
        line.word == "else" || line.word == "elif" || line.word == "except" || line.word == "finally";
    while (!open.empty() && open.back().first + (goes_on ? 0 : 1) > line.indent) open.pop_back();
    if (!goes_on) {
      outline.statements.push_back({.form = form_of_line(line.word),
                                    .first_line = line.first_line,
                                    .parent = open.empty() ? -1 : open.back().second,
                                    .can_precede = true,
                                    .can_follow = true,
                                    .is_python = true});
      open.emplace_back(line.indent, static_cast<int>(outline.statements.size() - 1));
      outline.note_jump(open.back().second, line.word);
    }
    for (const auto& [indent, statement] : open) outline.statements[statement].last_line = line.last_line;
  }
  for (const LongString& string : strings) add_cpp_statements(outline, string.text, string.first_line);
}

}  // namespace heisen::detectors
