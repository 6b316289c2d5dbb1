// From trials to outcomes, and from outcomes to a verdict.
#pragma once

#include "heisen/result.hpp"

namespace heisen::engine {

/// Adds the trials that follow those in `total`. Nothing counts after a cut, so the sum is the same
/// however the trials were shared out among workers or shards.
void append(VariantResult& total, const VariantResult& next);

/// `causes_named` says that the back end names a bug's kind, so that a wrong result alone is not it.
Outcome outcome_of(const VariantResult& variant, bool causes_named);

/// Needs the outcomes.
Verdict verdict_of(const Result& result);

}  // namespace heisen::engine
