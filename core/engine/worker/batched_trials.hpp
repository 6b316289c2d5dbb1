// The fast path, for self-contained variants on a GPU. A batch of trials, each followed by one kernel
// that verifies and restores, is captured once as a CUDA graph. Several benches run their batches at
// the same time, which hides the latency between small kernels, and the host only reads a few bytes
// for each trial when a batch has ended. What then limits small trials is the rate at which a GPU starts
// kernels, so in a long run a few benches take turns on one stream and share one verifying kernel.
//
// A graph would freeze a provoked trial's seed, so those batches are enqueued trial by trial. The
// benches then hide one another's delays.
#pragma once

#include <deque>
#include <functional>

#include "engine/worker/bench.hpp"
#include "engine/worker/tally.hpp"

namespace heisen::worker {

struct BatchShape {
  std::size_t lanes = 1;  ///< Batches in flight at once.
  std::size_t benches_in_a_lane = 1;
  std::size_t trials = 1;
};

/// Gives the back end the seed of the trial with this number.
using Seeding = std::function<void(std::uint64_t trial)>;

/// For `trials` more trials like one that took `trial_time` on the plain path.
BatchShape choose_shape(const Bench& bench, std::uint64_t trials, os::Clock::duration trial_time,
                        bool provoked);

/// Runs all the trials that are left, or none, returning false, when they cannot be captured.
/// `seeding` is empty unless they are provoked.
bool run_batched_trials(std::deque<Bench>& benches, const BatchShape& shape, const Seeding& seeding,
                        Tally& tally);

}  // namespace heisen::worker
