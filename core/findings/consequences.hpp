#pragma once

#include "findings/diagnosis.hpp"

namespace heisen::findings {

/// Whether a correct program could earn this by acting on a wrong number that its host code was given: by
/// sizing a buffer or a launch with it, or by leaving out work, a write or a free.
bool may_follow_from_misled_host(const Diagnosis& finding);

}  // namespace heisen::findings
