// Where in the source a new line could go, for the accesses of a finding. Each list has the best first.
#pragma once

#include "backends/cpu/detectors/remedies/insertion.hpp"
#include "backends/cpu/device/code/site.hpp"

namespace heisen::detectors {

using Seams = std::vector<Seam>;

/// A site's lines in the user's own files, outermost first.
std::vector<StackFrame> own_frames(const cpu::Site& site);

/// In the function where the two paths of calls part, and as far out as still lies between the accesses.
Seams seams_between(const cpu::Site& earlier, const cpu::Site& later);

/// From the statement itself outwards, through its callers.
Seams seams_beside(const std::vector<StackFrame>& frames, EditPlace side);

/// Adds those that it lacks.
void append(Seams& seams, const Seams& more);

}  // namespace heisen::detectors
