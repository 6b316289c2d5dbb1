#include "findings/finding_log.hpp"

#include <algorithm>
#include <array>

namespace heisen::findings {
namespace {

std::string key_of(const Location& location) {
  if (location.file.empty()) return location.kernel + '\n' + location.role;
  return location.file + ':' + std::to_string(location.line);
}

bool is_verified(const Finding& finding) { return finding.remedy && finding.remedy->verified; }

/// A leak has no line but its allocation's, which may serve for every buffer of the program.
std::string callers_of_leak(const Finding& finding) {
  std::string key;
  if (finding.kind != Kind::leak || finding.locations.empty()) return key;
  for (const StackFrame& caller : finding.locations.front().stack)
    key += '\0' + caller.file + ':' + std::to_string(caller.line);
  return key;
}

}  // namespace

std::string identity_of(const Finding& finding) {
  // With no location at all, only its words tell one finding from another.
  std::array<std::string, 2> sides{finding.message, ""};
  for (std::size_t i = 0; i < std::min(sides.size(), finding.locations.size()); ++i) {
    sides[i] = key_of(finding.locations[i]);
  }
  if (sides[1] < sides[0]) std::swap(sides[0], sides[1]);
  return std::string(to_string(finding.kind)).append(to_string(finding.severity)) + '\0' + sides[0] + '\0' +
         sides[1] + callers_of_leak(finding);
}

void FindingLog::add_all(std::vector<Finding> findings) {
  std::vector<std::uint32_t> places;
  for (Finding& finding : findings) {
    const std::string identity = identity_of(finding);
    const bool has_cause = finding.follows && *finding.follows < places.size();
    finding.follows = has_cause ? std::optional(places[*finding.follows]) : std::nullopt;
    add(std::move(finding));
    places.push_back(m_index.at(identity));
  }
}

bool FindingLog::add(Finding finding) {
  const auto [entry, is_new] = m_index.try_emplace(identity_of(finding), m_findings.size());
  if (is_new) {
    m_findings.push_back(std::move(finding));
    return true;
  }
  Finding& known = m_findings[entry->second];
  const std::uint64_t count = known.count + finding.count;
  // What was ever seen by itself has a cause of its own.
  const std::optional<std::uint32_t> follows = finding.follows ? known.follows : std::nullopt;
  if (is_verified(finding) && !is_verified(known)) known = std::move(finding);
  known.count = count;
  known.follows = follows;
  return false;
}

}  // namespace heisen::findings
