// What is left to advise, once edits have been tried.
#pragma once

#include "backends/cpu/detectors/remedies/proposals.hpp"

namespace heisen::detectors {

/// Keeps the causes, and drops the suggestions that the proposal takes the place of.
void advise_after_success(Diagnosis& finding, const Proposal& proposal);

/// Drops what the edits stood for, and says what is wrong instead.
void advise_after_failure(Diagnosis& finding, std::span<const Edit> failed);

}  // namespace heisen::detectors
