#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "heisen/finding.hpp"

namespace heisen::findings {

/// Findings in the order of their first sighting. Those of one kind and severity whose first two
/// locations are the same lines, in either order, are one finding with a count. Where there is no
/// line, the kernel and the role stand in for it.
class FindingLog {
 public:
  /// True when the finding is new.
  /// Of repeats, the first with the greatest weight stands as the example.
  bool add(Finding finding, unsigned weight = 0);
  const std::vector<Finding>& all() const { return m_findings; }

 private:
  std::vector<Finding> m_findings;
  std::vector<unsigned> m_weights;
  std::unordered_map<std::string, std::size_t> m_index;
};

}  // namespace heisen::findings
