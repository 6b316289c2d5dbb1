#include "findings/suppressions.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <system_error>

#include "findings/kind_names.hpp"
#include "findings/source_names.hpp"
#include "findings/wording.hpp"
#include "heisen/options.hpp"
#include "support/os/files.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

/// Undoes what editors do to a text file: UTF-16, byte-order marks, bare CRs and no-break spaces.
std::string plain_text(std::string_view bytes) {
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    std::string converted(2 * text.size(), '\0');
    char* from = text.data();
    char* to = converted.data();
    std::size_t from_left = text.size();
    std::size_t to_left = converted.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
    if (from_left == 0) text.assign(converted.data(), to);
  }
  os::replace_all(text, "\xef\xbb\xbf", "");
  os::replace_all(text, "\xc2\xa0", " ");
  os::replace_all(text, "\r\n", "\n");
  os::replace_all(text, "\r", "\n");
  return text;
}

/// The fields before any comment. A quoted field may hold separators.
std::vector<std::string> fields_of(std::string_view line) {
  constexpr std::string_view separators = " \t,;:";
  std::vector<std::string> fields;
  std::size_t at = 0;
  while ((at = line.find_first_not_of(separators, at)) != std::string_view::npos && line[at] != '#') {
    const bool quoted = line[at] == '"' || line[at] == '\'';
    const std::size_t end = quoted ? line.find(line[at], at + 1) : line.find_first_of(separators, at);
    if (quoted && end == std::string_view::npos) throw UsageError("a quote is not closed");
    if (quoted) ++at;
    fields.emplace_back(line.substr(at, end - at));
    at = quoted ? end + 1 : end;
  }
  return fields;
}

std::optional<Kind> parse_kind(const std::string& field) {
  if (field == "*") return std::nullopt;
  std::string name = field;
  for (char& c : name) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::vector<std::string> names(kind_names.begin(), kind_names.end());
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    throw UsageError(fmt::format("unknown kind '{}'{}", field, os::suggest(name, names)));
  return static_cast<Kind>(found - names.begin());
}

bool matches_path(std::string_view pattern, std::string_view path) {
  while (!matches_glob(pattern, path)) {
    const std::size_t slash = path.find('/');
    if (slash == std::string_view::npos) return false;
    path.remove_prefix(slash + 1);
  }
  return true;
}

bool is_context(const Location& place) {
  const Act act = act_of(place);
  return act == Act::launch || act == Act::allocation || act == Act::last_barrier || act == Act::flag_set ||
         act == Act::flag_seen;
}

bool is_own_line(const Location& place) {
  return !is_context(place) && !place.file.empty() && !is_library_file(place.file);
}

}  // namespace

Location place_for_rule(const Finding& finding) {
  auto place = std::ranges::find_if(finding.locations, is_own_line);
  if (place == finding.locations.end()) {
    place = std::ranges::find_if(finding.locations, [](const Location& any) {
      return !any.file.empty() && !is_library_file(any.file);
    });
  }
  return place != finding.locations.end() ? *place : Location{};
}

Suppressions Suppressions::load(const std::vector<std::string>& files) {
  Suppressions suppressions;
  try {
    for (const std::string& file : files) suppressions.add_rules(os::read_file(file), file);
  } catch (const std::system_error& error) {
    throw UsageError(error.what());
  }
  return suppressions;
}

Suppressions::Rule Suppressions::parse_rule(const std::vector<std::string>& fields) {
  Rule rule{parse_kind(fields[0]), "", 0};
  if (fields.size() < 2 || fields.size() > 3 || fields[1].empty()) {
    throw UsageError("a rule is KIND FILE-PATTERN [LINE], with quotes around a pattern that holds spaces");
  }
  rule.file_pattern = fields[1].substr(fields[1].starts_with("./") ? 2 : 0);
  if (fields.size() == 3) {
    rule.line = os::parse_number<std::uint32_t>(fields[2]).value_or(0);
    if (rule.line == 0) throw UsageError(fmt::format("'{}' is not a line number", fields[2]));
  }
  return rule;
}

void Suppressions::add_rules(std::string_view text, std::string_view origin) {
  const std::string plain = plain_text(text);
  std::size_t number = 0;
  for (const std::string_view line : os::lines_of(plain)) {
    ++number;
    try {
      if (line.find('\0') != std::string_view::npos) throw UsageError("this is not text: save it as UTF-8");
      if (const auto fields = fields_of(line); !fields.empty()) m_rules.push_back(parse_rule(fields));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: bad rule on line {}: {}", origin, number, error.what()));
    }
  }
}

bool Suppressions::names(Kind kind, const Location& place) const {
  return std::ranges::any_of(m_rules, [&](const Rule& rule) {
    return rule.kind.value_or(kind) == kind && (rule.line == 0 || rule.line == place.line) &&
           matches_path(rule.file_pattern, place.file);
  });
}

bool Suppressions::hides(const Finding& finding) const {
  if (finding.locations.empty()) return names(finding.kind, {});
  const bool has_own_line = std::ranges::any_of(finding.locations, is_own_line);
  return std::ranges::any_of(finding.locations, [&](const Location& place) {
    return !(has_own_line && is_context(place)) && names(finding.kind, place);
  });
}

bool Suppressions::names_context_of(const Finding& finding) const {
  return std::ranges::any_of(finding.locations, [&](const Location& place) {
    return is_context(place) && names(finding.kind, place);
  });
}

}  // namespace heisen::findings
