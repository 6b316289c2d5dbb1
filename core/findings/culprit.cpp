#include "findings/culprit.hpp"

#include <algorithm>

#include "findings/sources.hpp"
#include "findings/tokens.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

using Tokens = std::span<const Token>;

bool has_any(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(tokens,
                             [&](const Token& token) { return std::ranges::count(texts, token.text) != 0; });
}

/// `before` ends at an opening brace. A lambda does not count: it is the user's code for one place.
bool opens_function(Tokens before) {
  std::size_t start = before.size();
  int depth = 0;
  for (; start != 0 && (depth != 0 || !has_any(before.subspan(start - 1, 1), {";", "{", "}"})); --start) {
    const std::string_view text = before[start - 1].text;
    depth += text == ")" ? 1 : text == "(" ? -1 : 0;
    if (text == "(" && start >= 2 && before[start - 2].text == "]" &&
        !has_any(before.first(start).last(std::min<std::size_t>(start, 4)), {"operator"}))
      return false;
  }
  const Tokens head = before.subspan(start);
  return depth >= 0 && has_any(head, {")"}) &&
         !has_any(head, {"if", "for", "while", "switch", "catch", "return", "__global__"});
}

/// One statement; or a few that compute no index, and only serve a result or a line of assembly.
bool only_passes_on(Tokens body) {
  const auto statements = std::ranges::count(body, ";", &Token::text);
  if (statements <= 1) return true;
  return statements <= 4 && has_any(body, {"return", "asm", "__asm__", "memcpy"}) &&
         !has_any(body, {"[", "for", "while", "threadIdx", "blockIdx", "__syncthreads", "__syncwarp"});
}

bool is_in_cpp_helper(const std::string& excerpt) {
  const std::vector<Token> all = tokens_of(excerpt);
  const Tokens tokens(all);
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == "{") open.push_back(at);
    if (tokens[at].text != "}" || open.empty()) continue;
    const std::size_t start = open.back();
    open.pop_back();
    if (tokens[start].line <= context_lines && tokens[at].line >= context_lines &&
        opens_function(tokens.first(start)) && only_passes_on(tokens.subspan(start, at - start)))
      return true;
  }
  return false;
}

bool is_in_python_helper(const std::string& excerpt) {
  const std::vector<std::string_view> lines = os::lines_of(excerpt);
  const auto indent = [](std::string_view line) { return line.find_first_not_of(' '); };
  const auto next = std::find_if(lines.begin() + context_lines + 1, lines.end(),
                                 [](std::string_view line) { return !os::trim(line).empty(); });
  return os::trim(lines[context_lines - 1]).starts_with("def ") &&
         (next == lines.end() || indent(*next) < indent(lines[context_lines]));
}

bool is_in_helper(const StackFrame& frame, std::span<const SourceFile> sources) {
  std::string excerpt;
  for (std::uint32_t i = 0; i <= 2 * context_lines; ++i)
    excerpt.append(quoted_text(sources, frame.file, frame.line + i - context_lines)).append(" \n");
  return frame.file.ends_with(".py") ? is_in_python_helper(excerpt) : is_in_cpp_helper(excerpt);
}

}  // namespace

std::string_view quoted_text(std::span<const SourceFile> sources, const std::string& file,
                             std::uint32_t line) {
  const auto source = std::ranges::find(sources, file, &SourceFile::file);
  if (source == sources.end()) return {};
  const auto quoted = std::ranges::find(source->lines, line, &QuotedLine::line);
  return quoted == source->lines.end() ? std::string_view() : quoted->text;
}

StackFrame acting_line(const Location& location, std::span<const SourceFile> sources) {
  StackFrame line{location.file, location.line};
  for (const StackFrame& caller : location.stack) {
    if (!is_in_helper(line, sources)) break;
    line = caller;
  }
  return line;
}

StackFrame culprit_of(const Finding& finding, std::span<const SourceFile> sources) {
  if (finding.remedy) {
    for (const SourceEdit& edit : finding.remedy->edits)
      if (!edit.file.empty()) return {edit.file, edit.line};
  }
  for (const Location& location : finding.locations)
    if (!location.file.empty()) return acting_line(location, sources);
  return {};
}

}  // namespace heisen::findings
