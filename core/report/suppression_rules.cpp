#include <fmt/format.h>

#include <set>

#include "findings/sources.hpp"
#include "findings/suppressions.hpp"
#include "heisen/report.hpp"
#include "report/wording.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

/// It holds in any checkout, and a character that a rule could not spell stands as a wildcard.
std::string file_pattern(const Result& result, const std::string& file) {
  if (file.empty()) return "*";
  const SourceFile* source = findings::source_of(result, file);
  const bool is_tracked =
      source != nullptr && !source->repository_path.empty() && file.ends_with(source->repository_path);
  std::string pattern;
  for (const unsigned char character :
       is_tracked ? source->repository_path : file.substr(file.rfind('/') + 1)) {
    if (character == '*' || character == '?' || character == '[') {
      pattern += {'[', static_cast<char>(character), ']'};
    } else {
      pattern +=
          character < ' ' || character == '"' || character == '\\' ? '?' : static_cast<char>(character);
    }
  }
  return pattern.find_first_of(" ,;:#'") == std::string::npos ? pattern : '"' + pattern + '"';
}

}  // namespace

std::string suppression_rules(const Result& result) {
  std::string text = "# Known findings, for --suppress. Delete a rule once its bug is mended.\n";
  std::set<std::string> written;
  const auto add = [&](const Evidence& evidence) {
    for (const Finding& finding : evidence.findings) {
      const Location place = findings::place_for_rule(finding);
      const std::string rule =
          fmt::format("{} {}{}", to_string(finding.kind), file_pattern(result, place.file),
                      place.line != 0 ? fmt::format(" {}", place.line) : "");
      if (!written.insert(rule).second) continue;
      text += fmt::format("\n# {}\n", os::printable(report::headline_of(finding)));
      // Such a rule would hide every later finding of its kind too.
      text +=
          place.file.empty() ? "# It has no line, so only this would hide it: " + rule + '\n' : rule + '\n';
    }
  };
  add(result);
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      if (variant.role == Role::fixed) add(variant);
    }
  }
  return text;
}

}  // namespace heisen
