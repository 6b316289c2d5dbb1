// Enumerations are read from the source, since a default build has no debug data for them: -lineinfo gives
// only lines, and so does the -g1 of plugins.
#include "findings/template_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <vector>

#include "findings/tokens.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

/// An argument that is a number.
struct Constant {
  std::size_t begin = 0, end = 0;
  std::string_view type{}, digits{};  ///< The type is empty unless it is cast to.
};

std::vector<Constant> constants_in(std::string_view text) {
  std::vector<Constant> constants;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '<' && at != 0 && is_name(text.substr(at - 1, 1))) ++depth;
    if (text[at] == '>' && depth != 0) --depth;
    if (depth == 0 || (text[at] != '<' && text[at] != ',')) continue;
    Constant constant{text.find_first_not_of(' ', at + 1), text.find_first_of("<,>", at + 1)};
    if (constant.end == text.npos) break;
    std::string_view rest = text.substr(constant.begin, constant.end - constant.begin);
    if (const std::size_t close = rest.find(')'); rest.starts_with('(') && close != rest.npos) {
      constant.type = rest.substr(1, close - 1);
      rest.remove_prefix(close + 1);
    }
    constant.digits = rest.substr(0, rest.find_last_not_of("ul") + 1);
    if (os::parse_number<long long>(constant.digits)) constants.push_back(constant);
  }
  return constants;
}

std::optional<long long> literal_value(std::string_view token) {
  const std::string text(token.substr(0, token.find_last_not_of("uUlL") + 1));
  char* end = nullptr;
  const long long value = std::strtoll(text.c_str(), &end, 0);
  return text.empty() || *end != '\0' ? std::nullopt : std::optional(value);
}

/// `body` begins after the opening brace. Empty at anything but names and plain numbers.
std::string enumerator_in(std::span<const Token> body, long long wanted) {
  const auto token = [&](std::size_t at) { return at < body.size() ? body[at].text : ""; };
  std::optional<long long> value = 0;
  for (std::size_t at = 0; is_name(token(at)); ++at, ++*value) {
    const std::string_view name = token(at++);
    if (token(at) == "=") {
      const bool is_negative = token(at + 1) == "-";
      at += is_negative ? 3 : 2;
      value = literal_value(token(at - 1));
      if (value && is_negative) value = -*value;
    }
    if (!value || (token(at) != "," && token(at) != "}")) break;
    if (value == wanted) return std::string(name);
    if (token(at) == "}" || value == std::numeric_limits<long long>::max()) break;
  }
  return "";
}

std::string name_enumerator(std::string_view type, long long value, std::span<const std::string> sources) {
  const std::string_view own_name = type.substr(type.rfind(':') + 1);
  std::vector<std::string> found;
  for (const std::string& source : sources) {
    const std::vector<Token> tokens = tokens_of(source);
    for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
      if (tokens[at].text != "enum") continue;
      const bool is_scoped = tokens[at + 1].text == "class" || tokens[at + 1].text == "struct";
      std::size_t next = at + (is_scoped ? 2 : 1);
      if (tokens[next++].text != own_name) continue;
      while (next < tokens.size() && (tokens[next].text == ":" || is_name(tokens[next].text))) ++next;
      if (next == tokens.size() || tokens[next].text != "{") continue;
      const std::string name = enumerator_in(std::span(tokens).subspan(next + 1), value);
      const std::string scope =
          is_scoped ? std::string(type) + "::" : std::string(type.substr(0, type.size() - own_name.size()));
      found.push_back(name.empty() ? "" : scope + name);
    }
  }
  return found.size() == 1 ? found.front() : "";
}

std::string spell_constant(const Constant& constant, std::span<const std::string> sources) {
  const long long value = os::parse_number<long long>(constant.digits).value_or(0);
  const std::string_view type = constant.type;
  if (type == "char" && value >= ' ' && value <= '~' && value != '\'' && value != '\\')
    return fmt::format("'{}'", static_cast<char>(value));
  // The names of the other built-in types have a space.
  if (type.empty() || type == "char" || type == "short" || type.find(' ') != type.npos)
    return std::string(constant.digits);
  const std::string name = name_enumerator(type, value, sources);
  return name.empty() ? fmt::format("{}({})", type, value) : name;
}

}  // namespace

bool has_cast_argument(std::string_view text) {
  return std::ranges::any_of(constants_in(text),
                             [](const Constant& constant) { return !constant.type.empty(); });
}

std::string spell_arguments(std::string_view text, std::span<const std::string> sources) {
  std::string spelled;
  std::size_t done = 0;
  for (const Constant& constant : constants_in(text)) {
    spelled.append(text.substr(done, constant.begin - done)).append(spell_constant(constant, sources));
    done = constant.end;
  }
  return spelled.append(text.substr(done));
}

}  // namespace heisen::findings
