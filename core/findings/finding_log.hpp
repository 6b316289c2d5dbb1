#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "heisen/finding.hpp"

namespace heisen::findings {

/// Equal for findings of one kind and severity whose first two locations are the same lines, in either
/// order. Where there is no line, the kernel and the role stand in for it.
std::string identity_of(const Finding& finding);

/// Findings in the order of their first sighting. Those of one identity are one finding with a count:
/// the first, or the first that has a verified remedy.
class FindingLog {
 public:
  /// True when the finding is new.
  bool add(Finding finding);
  /// For a list whose findings may follow each other.
  void add_all(std::vector<Finding> findings);
  const std::vector<Finding>& all() const { return m_findings; }

 private:
  std::vector<Finding> m_findings;
  std::unordered_map<std::string, std::size_t> m_index;
};

}  // namespace heisen::findings
