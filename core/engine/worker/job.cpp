#include "engine/worker/job.hpp"

#include "engine/worker/backend.hpp"
#include "engine/worker/batched_trials.hpp"

namespace heisen::worker {
namespace {

/// The first trial also loads the kernels, so the second shows how long one takes.
constexpr int trials_before_capture = 2;
constexpr std::uint64_t fewest_trials_worth_a_batch = 16, fewest_provoked_trials_worth_a_batch = 100;
/// Weak memory gives what sequential memory does too, only less often.
constexpr std::uint64_t trials_for_a_sequential_one = 4;

/// SplitMix64's mixer, twice, so that neighbouring seeds share no trials.
std::uint64_t seed_of_trial(std::uint64_t seed, std::uint64_t trial) {
  const auto mix = [](std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  };
  return mix(mix(seed) + (trial + 1) * 0x9e3779b97f4a7c15);
}

class JobRun {
 public:
  JobRun(const protocol::Job& job, const Plugin& plugin, protocol::Channel& channel)
      : m_job(job),
        m_code(plugin.code(job.variant)),
        m_fast_graphs(protocol::decode_info(backend().describe()).fast_graphs),
        // Replay needs the host between the passes of a launch.
        m_may_batch(m_fast_graphs && plugin.info().variants.at(job.variant).self_contained &&
                    job.settings.replay_passes <= 1),
        m_tally(channel, job, m_code.declaration, !m_fast_graphs) {}

  void perform() {
    try {
      backend().configure(protocol::encode(m_job.settings).c_str());
      add_bench();
      m_tally.excuse(m_benches.front().cannot_show_because());
      if (m_benches.front().is_skipped()) m_tally.skip_trials();
      m_tally.start_clock();
      if (m_may_batch) try_batches();
      while (m_tally.trials_left() > 0) run_plain_trial();
    } catch (const std::exception& error) {
      m_tally.abandon(error.what(), m_in_trials);
    }
    backend().set_phase(HEISEN_PHASE_SETUP);
    // Releasing runs the plugin's code, so it must not fall to the next job. After a fault it cannot work.
    if (!m_tally.is_cut_short()) m_benches.clear();
    m_tally.send_last();
  }

 private:
  void add_bench() {
    m_in_trials = false;
    m_benches.emplace_back(m_code, m_job);
    m_in_trials = true;
  }

  void begin_trial(std::uint64_t trial) const {
    if (m_job.mixes_memory) {
      protocol::BackendSettings settings = m_job.settings;
      settings.weak_memory = trial % trials_for_a_sequential_one != 0;
      backend().configure(protocol::encode(settings).c_str());
    }
    backend().begin_trial(seed_of_trial(m_job.settings.seed, trial));
  }

  /// The device is idle before and after the scenario's code, which may thus use any stream, and the host.
  void run_plain_trial() {
    Bench& bench = m_benches.front();
    const Inspector& inspector = bench.inspector();
    begin_trial(m_tally.next_trial());
    inspector.clear_complaints(1, bench.stream());
    inspector.restore(bench.stream());
    require(cudaStreamSynchronize(bench.stream()), "restoring the buffers");

    bench.enqueue_trial(bench.stream());
    require(cudaDeviceSynchronize(), "running a trial");

    std::vector<Complaint> complaints(bench.oracles().size());
    inspector.verify(0, bench.stream());
    inspector.fetch_complaints(1, complaints.data(), bench.stream());
    require(cudaStreamSynchronize(bench.stream()), "verifying a trial");
    m_refused |= m_tally.count_one(bench.oracles(), complaints.data());
    m_tally.send_if_due();
  }

  void try_batches() {
    os::Clock::duration trial_time{};
    for (int i = 0; i < trials_before_capture && m_tally.trials_left() > 0; ++i) {
      const auto start = os::Clock::now();
      run_plain_trial();
      trial_time = os::Clock::now() - start;
    }
    const bool provoked = !m_job.settings.plan.empty();
    const std::uint64_t fewest =
        provoked ? fewest_provoked_trials_worth_a_batch : fewest_trials_worth_a_batch;
    // A graph would leave a refused launch out, and the error with it.
    if (m_refused || m_tally.trials_left() < fewest) return;
    const BatchShape shape = choose_shape(m_benches.front(), m_tally.trials_left(), trial_time, provoked);
    while (m_benches.size() < shape.lanes * shape.benches_in_a_lane) add_bench();
    const Seeding seeding = [this](std::uint64_t trial) { begin_trial(trial); };
    if (run_batched_trials(m_benches, shape, provoked ? seeding : nullptr, m_tally)) return;
    m_tally.add_note(
        "it is declared self-contained, but its trial cannot be captured as a graph, so it ran plainly");
  }

  const protocol::Job& m_job;
  const VariantCode& m_code;
  bool m_fast_graphs;
  bool m_may_batch;
  bool m_in_trials = false;
  bool m_refused = false;
  Tally m_tally;
  std::deque<Bench> m_benches;
};

}  // namespace

void run_job(const protocol::Job& job, const Plugin& plugin, protocol::Channel& channel) {
  JobRun(job, plugin, channel).perform();
}

}  // namespace heisen::worker
