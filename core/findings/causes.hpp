// How the findings of one process bear on each other.
#pragma once

#include <vector>

#include "findings/diagnosis.hpp"

namespace heisen::findings {

/// Two lines that race in earnest often store equal values too.
void drop_outranked_warnings(std::vector<Diagnosis>& findings);

/// A GPU may catch one side of a race of which the mirror has both.
void drop_half_seen_races(std::vector<Diagnosis>& findings);

/// A read that loses a race can find nothing written, and is seen to before the race is.
void put_causes_first(std::vector<Diagnosis>& findings);

}  // namespace heisen::findings
