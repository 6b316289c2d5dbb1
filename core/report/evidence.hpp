// Gathering evidence from several trials, runs or processes, and readying it for a report.
#pragma once

#include "control/messages.hpp"
#include "findings/suppressions.hpp"
#include "heisen/options.hpp"
#include "heisen/result.hpp"

namespace heisen::report {

Evidence evidence_of(control::BackendReport report);

/// Adds `more`, merging repeats.
void merge(Evidence& total, const Evidence& more);

/// A compiler may name a file relative to its build folder. That is sought among those above `binary`.
void find_sources(Evidence& evidence, const std::string& binary);

/// Applies suppressions and strictness, and fills in the source text.
void polish(Evidence& evidence, const findings::Suppressions& suppressions, bool strict);

bool has_error_finding(const Evidence& evidence);
bool has_error_finding(const Evidence& evidence, Kind kind);

}  // namespace heisen::report
