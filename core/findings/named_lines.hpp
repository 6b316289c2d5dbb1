#pragma once

#include "heisen/finding.hpp"

namespace heisen::findings {

/// Calls `visit` with the file and the line of each location, caller and edit.
template <class SomeFinding, class Visit>
void for_each_named_line(SomeFinding& finding, Visit visit) {
  for (auto& location : finding.locations) {
    visit(location.file, location.line);
    for (auto& caller : location.stack) visit(caller.file, caller.line);
  }
  if (!finding.remedy) return;
  for (auto& edit : finding.remedy->edits) visit(edit.file, edit.line);
}

}  // namespace heisen::findings
