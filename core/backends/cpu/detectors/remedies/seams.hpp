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

/// Whether the seam lies in an inlined helper that the module also calls within a branch, from a line that
/// the kernel lacks. No trial of this kernel says whether all threads would come there.
bool has_other_caller_in_branch(const Seam& seam, const ptx::Module& module, const ptx::Function& kernel);

/// Adds those that it lacks.
void append(Seams& seams, const Seams& more);

}  // namespace heisen::detectors
