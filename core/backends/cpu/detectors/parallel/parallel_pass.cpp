#include "backends/cpu/detectors/parallel/parallel_pass.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "backends/cpu/detectors/all_detectors.hpp"
#include "backends/cpu/detectors/parallel/claimant.hpp"
#include "backends/cpu/device/schedule/lone_blocks.hpp"
#include "support/os/parallel.hpp"

namespace heisen::detectors {
namespace {

/// A smaller launch is soon over anyway, and gains from the variety of the dispatcher's schedules.
constexpr std::uint64_t fewest_blocks = 4, fewest_warps = 256;
constexpr std::uint64_t steps_worth_a_thread = 20'000;

/// One try at a launch, shared by its threads.
class Attempt {
 public:
  /// From the mildest.
  enum class Outcome : std::uint8_t { ended, restart, doubt };

  Attempt(const cpu::LoneLaunch& launch, const protocol::BackendSettings& settings, Claims& claims,
          std::uint64_t blocks)
      : m_launch(launch), m_settings(settings), m_claims(claims), m_blocks(blocks) {}

  Outcome run(std::uint64_t threads) {
    try {
      os::run_on_threads(threads, [&] { work(threads); });
    } catch (const std::system_error&) {
      return Outcome::doubt;  // The system has no more threads to give.
    }
    return m_steps > m_launch.most_steps ? Outcome::doubt : m_outcome.load();
  }
  std::uint64_t steps() const { return m_steps; }

 private:
  void work(std::uint64_t threads) {
    common::Journal unused;
    Inquiry inquiry(unused);
    inquiry.sightings.only_notice();
    inquiry.settings.checks = m_settings.checks;
    try {
      if (m_settings.checks && m_launch.task.submission.scrutiny != cpu::Scrutiny::none) {
        AllDetectors<Claimant> detectors(inquiry);
        detectors.get<Claimant>().join(m_claims);
        return run_blocks(detectors, inquiry.sightings, threads);
      }
      Claimant claimant(inquiry);
      claimant.join(m_claims);
      run_blocks(claimant, inquiry.sightings, threads);
    } catch (const Restart&) {
      Outcome so_far = Outcome::ended;
      m_outcome.compare_exchange_strong(so_far, Outcome::restart);
    } catch (...) {
      // Whatever it was, the ordinary run will meet it again and knows what to do.
      m_outcome = Outcome::doubt;
    }
  }

  void run_blocks(cpu::Observer& observer, const Sightings& sightings, std::uint64_t threads) {
    std::uint64_t ended = 0;
    cpu::LoneBlocks blocks(m_launch, observer, m_settings.policy,
                           [&](std::uint64_t steps, const cpu::Warp& warp) {
                             if (sightings.any()) throw Doubt{};
                             m_blocks_ended += std::exchange(ended, 0);
                             report(steps, warp);
                           });
    // Neighbouring blocks share pages, so a thread takes several. Fewer towards the end, for all to end
    // together.
    for (std::uint64_t first = 0; first < m_blocks;) {
      const std::uint64_t count = std::clamp<std::uint64_t>((m_blocks - first) / (8 * threads), 1, 256);
      first = m_next_block.fetch_add(count);
      for (const std::uint64_t end = std::min(first + count, m_blocks); first < end; ++first) {
        if (m_outcome != Outcome::ended) return;
        blocks.run(first);
        if (sightings.any()) throw Doubt{};
        ++ended;
      }
      m_blocks_ended += std::exchange(ended, 0);
    }
    m_steps += blocks.unreported_steps();
  }

  void report(std::uint64_t steps, const cpu::Warp& warp) {
    if ((m_steps += steps) > m_launch.most_steps) throw Doubt{};
    if (m_outcome != Outcome::ended) throw Restart{};
    if (!m_launch.pulse || std::this_thread::get_id() != m_caller) return;
    const cpu::Block& block = *warp.block;
    m_launch.pulse({&block.grid->launch, m_launch.number,
                    warp.ready.empty() ? block.last_barrier : warp.ready.front().site(), m_blocks_ended,
                    m_blocks});
  }

  const cpu::LoneLaunch& m_launch;
  const protocol::BackendSettings& m_settings;
  Claims& m_claims;
  const std::uint64_t m_blocks;
  const std::thread::id m_caller = std::this_thread::get_id();
  std::atomic<Outcome> m_outcome = Outcome::ended;
  alignas(64) std::atomic<std::uint64_t> m_next_block = 0;
  std::atomic<std::uint64_t> m_blocks_ended = 0, m_steps = 0;
};

}  // namespace

std::optional<std::uint64_t> ParallelPass::operator()(const cpu::LoneLaunch& lone) {
  const auto& launch = std::get<cpu::Launch>(lone.task.submission.work);
  const cpu::Kernel& kernel = *launch.kernel;
  const auto volume = [](const cpu::Extent& extent) {
    return std::uint64_t{extent[0]} * extent[1] * extent[2];
  };
  const std::uint64_t blocks = volume(launch.grid);
  const bool recurses = kernel.stack_bytes != kernel.info.local_bytes;
  if (kernel.features.ties_blocks || recurses || launch.cluster_blocks() > 1 || blocks < fewest_blocks ||
      blocks >= Ledger::most_threads)
    return std::nullopt;
  const std::uint64_t warps = blocks * ((volume(launch.block) + cpu::warp_size - 1) / cpu::warp_size);
  if (warps < fewest_warps || warps >= Ledger::most_threads / cpu::warp_size) return std::nullopt;
  Experience& experience = m_kernels[&kernel];
  if (experience.to_leave_out != 0) {
    --experience.to_leave_out;
    return std::nullopt;
  }

  const std::uint64_t cores = m_settings.cores != 0 ? m_settings.cores : os::available_cores();
  const std::uint64_t threads =
      std::min({cores, blocks, 1 + warps * experience.steps_for_a_warp / steps_worth_a_thread});
  Claims claims(lone.task, warps * cpu::warp_size);
  for (;;) {
    Attempt attempt(lone, m_settings, claims, blocks);
    const Attempt::Outcome outcome = attempt.run(threads);
    if (outcome == Attempt::Outcome::ended) {
      claims.define_written();
      experience = {.steps_for_a_warp = attempt.steps() / warps};
      return attempt.steps();
    }
    claims.undo();
    if (outcome == Attempt::Outcome::doubt) break;
  }
  experience.to_leave_out = experience.last_left_out = 2 * experience.last_left_out + 1;
  return std::nullopt;
}

}  // namespace heisen::detectors
