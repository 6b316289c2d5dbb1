#include "findings/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace heisen::findings {
namespace {

std::size_t length_through(std::string_view text, std::string_view end) {
  const std::size_t at = text.find(end, 2);
  return at == text.npos ? text.size() : at + end.size();
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n");
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (text.starts_with("R\""))
    return length_through(text, ')' + std::string(text.substr(2, text.find('(') - 2)) + '"');
  std::size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0] && text[length] != '\n')
      length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  while (is_name(text) && (is_name(text.substr(length)) || (is_number && text.substr(length, 1) == "'")))
    ++length;
  return length;
}

}  // namespace

bool is_name(std::string_view token) {
  return !token.empty() && (std::isalnum(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_');
}

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  for (std::uint32_t line = 0; !source.empty();) {
    const std::string_view text = source.substr(0, token_length(source));
    const bool is_comment = text.starts_with("//") || text.starts_with("/*");
    if (!is_comment && std::isspace(static_cast<unsigned char>(text[0])) == 0) tokens.push_back({text, line});
    line += std::ranges::count(text, '\n');
    source.remove_prefix(text.size());
  }
  return tokens;
}

}  // namespace heisen::findings
