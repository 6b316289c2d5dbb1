// The fast path, for self-contained variants on a GPU. A batch of trials, each followed by one kernel
// that verifies and restores, is captured once as a CUDA graph. Several benches run their batches at
// the same time, which hides the latency between small kernels, and the host only reads a few bytes
// for each trial when a batch has ended.
#pragma once

#include <deque>

#include "engine/worker/bench.hpp"
#include "engine/worker/tally.hpp"

namespace heisen::worker {

struct BatchShape {
  std::size_t benches = 1;
  std::size_t trials = 1;
};

/// For `trials` more trials like one that took `trial_time` on the plain path.
BatchShape choose_shape(const Bench& bench, std::uint64_t trials, os::Clock::duration trial_time);

/// Runs all the trials that are left, or none, returning false, when they cannot be captured.
bool run_graph_trials(std::deque<Bench>& benches, std::size_t batch_trials, Tally& tally);

}  // namespace heisen::worker
