#include "engine/worker/graph_trials.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heisen::worker {
namespace {

constexpr std::uint64_t most_benches = 16;
/// Benches that do not fit into the cache together only slow each other down.
constexpr std::uint64_t cache_bytes = 24 << 20;
/// A set-up costs about as much as running this many small trials.
constexpr std::uint64_t fewest_trials_for_a_bench = 512;
constexpr std::chrono::milliseconds longest_batch{20};

/// A bench with its batch.
class Lane {
 public:
  Lane(Bench& bench, Complaint* complaints) : m_bench(bench), m_complaints(complaints) {}

  bool capture(std::size_t trials) {
    m_bench.inspector().restore(m_bench.stream());
    require(cudaStreamBeginCapture(m_bench.stream(), cudaStreamCaptureModeGlobal), "capturing trials");
    bool sound = true;
    try {
      enqueue(trials);
    } catch (const std::runtime_error&) {
      sound = false;  // If capturing is not the cause, the plain path will meet it too.
    }
    cudaGraph_t captured = nullptr;
    sound &= cudaStreamEndCapture(m_bench.stream(), &captured) == cudaSuccess;
    const Graph graph(captured);
    cudaGraphExec_t ready = nullptr;
    sound = sound && cudaGraphInstantiate(&ready, graph.get(), 0) == cudaSuccess;
    m_batch.reset(ready);
    m_batch_trials = trials;
    return cudaGetLastError() == cudaSuccess && sound;
  }

  /// Starts a batch, or `most` trials if that is fewer, and says how many.
  std::uint64_t start(std::uint64_t most) {
    m_in_flight = std::min<std::uint64_t>(most, m_batch_trials);
    if (m_in_flight == m_batch_trials) {
      require(cudaGraphLaunch(m_batch.get(), m_bench.stream()), "starting trials");
    } else if (m_in_flight > 0) {
      enqueue(m_in_flight);
    }
    return m_in_flight;
  }

  void finish(Tally& tally) {
    if (m_in_flight == 0) return;
    require(cudaStreamSynchronize(m_bench.stream()), "running trials");
    tally.count_batch(m_bench.oracles(), m_complaints, std::exchange(m_in_flight, 0));
  }

 private:
  void enqueue(std::size_t trials) {
    const Inspector& inspector = m_bench.inspector();
    inspector.clear_complaints(trials, m_bench.stream());
    for (std::size_t slot = 0; slot < trials; ++slot) {
      m_bench.enqueue_trial();
      inspector.verify_and_restore(slot, m_bench.stream());
    }
    require(cudaGetLastError(), "enqueueing trials");
    inspector.fetch_complaints(trials, m_complaints, m_bench.stream());
  }

  Bench& m_bench;
  Complaint* m_complaints;  ///< Pinned.
  GraphExec m_batch;
  std::size_t m_batch_trials = 0;
  std::size_t m_in_flight = 0;
};

}  // namespace

BatchShape choose_shape(const Bench& bench, std::uint64_t trials, os::Clock::duration trial_time) {
  const std::uint64_t benches = std::clamp<std::uint64_t>(
      std::min(cache_bytes / bench.working_bytes(), trials / fewest_trials_for_a_bench), 1, most_benches);
  // Capturing costs by the trial in a batch, and launching by the batch: the square root balances them.
  const auto balanced = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(trials) / benches));
  const std::uint64_t timely = longest_batch / std::max(trial_time, os::Clock::duration{1});
  return {benches, std::clamp<std::uint64_t>(std::min(balanced, timely), 1, most_trials_in_a_batch)};
}

bool run_graph_trials(std::deque<Bench>& benches, std::size_t batch_trials, Tally& tally) {
  const std::size_t complaints_each = batch_trials * benches.front().oracles().size();
  void* memory = nullptr;
  require(cudaMallocHost(&memory, benches.size() * complaints_each * sizeof(Complaint)), "preparing trials");
  const PinnedMemory complaints(memory);

  std::deque<Lane> lanes;
  for (Bench& bench : benches) {
    if (bench.oracles().size() != benches.front().oracles().size()) return false;
    Lane& lane = lanes.emplace_back(bench, static_cast<Complaint*>(memory) + lanes.size() * complaints_each);
    if (!lane.capture(batch_trials)) return false;
  }
  tally.set_path(TrialPath::graph, lanes.size());

  // Lanes start and finish in the same rotation, so trials are counted in the order of their numbers.
  std::uint64_t unstarted = tally.trials_left();
  for (std::size_t turn = 0; tally.trials_left() > 0; ++turn) {
    Lane& lane = lanes[turn % lanes.size()];
    lane.finish(tally);
    unstarted -= lane.start(unstarted);
    tally.send_if_due();
  }
  require(cudaDeviceSynchronize(), "running trials");
  return true;
}

}  // namespace heisen::worker
