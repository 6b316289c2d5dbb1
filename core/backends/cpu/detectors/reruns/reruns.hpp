// Happens-before judges one execution. That is enough unless a kernel acts on what an atomic or volatile read
// returns: then who got a lock first decides what is ordered, and a lock that lacks a fence on one side is
// right in half of all schedules. So such a launch, if it is small, runs again on a copy of the memory that
// it began with: warps in ascending order, then descending, then at random. Each rerun is an execution that
// CUDA permits, so its findings are as true as any. The program sees nothing of it.
//
// The planner only watches. Its plans are carried out between the device's runs, as replays (replay.hpp). A
// rerun ends quietly where it needs memory that was too large to copy.
#pragma once

#include "backends/cpu/detectors/reruns/planner.hpp"

namespace heisen::detectors {

/// Adds to the inquiry what it did not know, and stops at the first rerun that shows a new error. Returns
/// the steps of the last.
std::uint64_t carry_out(const RerunPlan& plan, Inquiry& inquiry);

}  // namespace heisen::detectors
