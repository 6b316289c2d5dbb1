// Rules that hide known findings, one a line: KIND FILE-PATTERN [LINE].
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heisen/finding.hpp"

namespace heisen::findings {

class Suppressions {
 public:
  struct Rule {
    std::optional<Kind> kind;  ///< Empty for any.
    std::string file_pattern;  ///< Matches a whole path, or its end from any folder on.
    std::uint32_t line = 0;    ///< 0 for any.
  };

  /// Throws UsageError for a file that cannot be read.
  static Suppressions load(const std::vector<std::string>& files);

  /// Throws UsageError, naming `origin` and the line, for a bad rule.
  void add_rules(std::string_view text, std::string_view origin);

  /// True when a rule names the finding's kind and one of its locations. A finding stands for all launches
  /// and buffers, so its example of those counts only when it has no other line of the user's.
  bool hides(const Finding& finding) const;
  bool names_context_of(const Finding& finding) const;

  std::vector<Rule>& rules() { return m_rules; }

 private:
  static Rule parse_rule(const std::vector<std::string>& fields);
  bool names(Kind kind, const Location& place) const;

  std::vector<Rule> m_rules;
};

/// The location that a rule for the finding should name; one with no file if none would do.
Location place_for_rule(const Finding& finding);

}  // namespace heisen::findings
