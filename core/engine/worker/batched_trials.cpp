#include "engine/worker/batched_trials.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heisen::worker {
namespace {

constexpr std::uint64_t most_lanes = 16, most_benches_in_a_lane = 4;
/// Benches that do not fit into the cache together only slow each other down.
constexpr std::uint64_t cache_bytes = 24 << 20;
/// A set-up costs about as much as running this many small trials.
constexpr std::uint64_t fewest_trials_for_a_lane = 512, fewest_provoked_trials_for_a_lane = 64;
/// Sharing a lane saves only a part of each trial.
constexpr std::uint64_t fewest_trials_for_a_sharer = 16384;
/// Streams beyond the driver's usual number of queues share one, which would order what nothing orders.
constexpr std::uint64_t hardware_queues = 8;
constexpr std::chrono::milliseconds longest_batch{20};

/// Benches with their batch. It runs on the stream of the first, which also takes the complaints.
class Lane {
 public:
  Lane(std::vector<Bench*> members, Complaint* complaints, const Seeding& seeding)
      : m_members(std::move(members)),
        m_bench(*m_members.front()),
        m_complaints(complaints),
        m_seeding(seeding) {
    std::vector<const Inspector*> inspectors;
    for (const Bench* member : m_members) {
      member->inspector().restore(m_bench.stream());
      inspectors.push_back(&member->inspector());
    }
    if (m_members.size() > 1) m_joint = Inspector::join(std::move(inspectors));
  }

  bool capture(std::size_t trials) {
    require(cudaStreamBeginCapture(m_bench.stream(), cudaStreamCaptureModeGlobal), "capturing trials");
    bool sound = true;
    try {
      enqueue(0, trials);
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

  void start(std::uint64_t first_trial, std::size_t trials) {
    m_in_flight = trials;
    if (m_batch && !m_seeding && trials == m_batch_trials) {
      require(cudaGraphLaunch(m_batch.get(), m_bench.stream()), "starting trials");
    } else if (trials > 0) {
      enqueue(first_trial, trials);
    }
  }

  void finish(Tally& tally) {
    if (m_in_flight == 0) return;
    require(cudaStreamSynchronize(m_bench.stream()), "running trials");
    tally.count_batch(m_bench.oracles(), m_complaints, std::exchange(m_in_flight, 0));
  }

 private:
  void enqueue(std::uint64_t first_trial, std::size_t trials) {
    const Inspector& inspector = m_bench.inspector();
    inspector.clear_complaints(trials, m_bench.stream());
    std::size_t slot = 0;
    for (; m_joint && slot + m_members.size() <= trials; slot += m_members.size()) {
      for (Bench* member : m_members) member->enqueue_trial(m_bench.stream());
      inspector.verify_and_restore(*m_joint, slot, m_bench.stream());
    }
    for (; slot < trials; ++slot) {
      if (m_seeding) m_seeding(first_trial + slot);
      m_bench.enqueue_trial(m_bench.stream());
      inspector.verify_and_restore(slot, m_bench.stream());
    }
    require(cudaGetLastError(), "enqueueing trials");
    inspector.fetch_complaints(trials, m_complaints, m_bench.stream());
  }

  std::vector<Bench*> m_members;
  Bench& m_bench;
  std::optional<Inspector::Joint> m_joint;
  Complaint* m_complaints;  ///< Pinned.
  const Seeding& m_seeding;
  GraphExec m_batch;
  std::size_t m_batch_trials = 0;
  std::size_t m_in_flight = 0;
};

}  // namespace

BatchShape choose_shape(const Bench& bench, std::uint64_t trials, os::Clock::duration trial_time,
                        bool provoked) {
  const std::uint64_t fitting = cache_bytes / bench.working_bytes();
  const std::uint64_t worthwhile =
      provoked ? std::min(trials / fewest_provoked_trials_for_a_lane, hardware_queues / bench.stream_count())
               : trials / fewest_trials_for_a_lane;
  const std::uint64_t lanes = std::clamp<std::uint64_t>(std::min(fitting, worthwhile), 1, most_lanes);
  const std::uint64_t sharing =
      provoked || !bench.inspector().can_fuse()
          ? 1
          : std::clamp<std::uint64_t>(std::min(fitting, trials / fewest_trials_for_a_sharer) / lanes, 1,
                                      most_benches_in_a_lane);
  // Capturing costs by the trial in a batch, and launching by the batch: the square root balances them.
  const auto balanced = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(trials) / lanes));
  const std::uint64_t timely = longest_batch / std::max(trial_time, os::Clock::duration{1});
  return {lanes, sharing, std::clamp<std::uint64_t>(std::min(balanced, timely), 1, most_trials_in_a_batch)};
}

bool run_batched_trials(std::deque<Bench>& benches, const BatchShape& shape, const Seeding& seeding,
                        Tally& tally) {
  const Bench& first = benches.front();
  for (const Bench& bench : benches)
    if (bench.oracles().size() != first.oracles().size() ||
        bench.inspector().can_fuse() != first.inspector().can_fuse())
      return false;
  const std::size_t complaints_each = shape.trials * first.oracles().size();
  void* memory = nullptr;
  require(cudaMallocHost(&memory, shape.lanes * complaints_each * sizeof(Complaint)), "preparing trials");
  const PinnedMemory complaints(memory);

  std::deque<Lane> lanes;
  for (std::size_t index = 0; index < shape.lanes; ++index) {
    std::vector<Bench*> members;
    for (std::size_t at = index; at < benches.size(); at += shape.lanes) members.push_back(&benches[at]);
    Lane& lane = lanes.emplace_back(std::move(members),
                                    static_cast<Complaint*>(memory) + index * complaints_each, seeding);
    if (!seeding && !lane.capture(shape.trials)) return false;
  }
  // Capturing one trial shows that the variant is as self-contained as it says.
  if (seeding && !lanes.front().capture(1)) return false;
  tally.start_batches(seeding ? TrialPath::plain : TrialPath::graph, lanes.size());

  // Lanes start and finish in the same rotation, so trials are counted in the order of their numbers.
  std::uint64_t next = tally.next_trial();
  const std::uint64_t end = next + tally.trials_left();
  for (std::size_t turn = 0; tally.trials_left() > 0; ++turn) {
    Lane& lane = lanes[turn % lanes.size()];
    lane.finish(tally);
    const std::size_t trials = std::min<std::uint64_t>(shape.trials, end - next);
    lane.start(next, trials);
    next += trials;
    tally.send_if_due();
  }
  require(cudaDeviceSynchronize(), "running trials");
  return true;
}

}  // namespace heisen::worker
