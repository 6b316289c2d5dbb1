// From trials to outcomes, and from outcomes to a verdict.
#pragma once

#include "heisen/result.hpp"

namespace heisen::engine {

/// Adds the trials that follow those in `total`. Nothing counts after a cut, so the sum is the same
/// however the trials were shared out among workers or shards.
void append(VariantResult& total, const VariantResult& next);

/// Sets the outcomes and the verdict, and gives an inconclusive variant a gap that says why, if it has none.
/// `causes_named` says that the back end names a bug's kind, so that a wrong result alone is not it.
void judge(Result& result, bool causes_named);

}  // namespace heisen::engine
