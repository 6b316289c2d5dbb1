#include "backends/gpu/mirror/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backends/common/launch_limits.hpp"
#include "backends/cpu/detectors/wording.hpp"
#include "backends/cpu/device/code/routine.hpp"
#include "backends/cpu/device/lanes.hpp"
#include "backends/gpu/mirror/blocks.hpp"
#include "findings/advice/faults.hpp"
#include "findings/advice/races.hpp"
#include "protocol/plan.hpp"

namespace heisen::mirror {
namespace {

using Ending = Execution::Ending;

/// Races are judged by order, so blocks need not run side by side. Few at once get to their ends soonest.
constexpr std::uint64_t spread_at_once = 2, prefix_at_once = 8;
constexpr std::uint64_t most_spread = 4096, most_spread_if_drawing = 65'536, most_in_prefix = 65'536;
constexpr std::size_t most_pages_remembered = 16'384;
constexpr std::uint64_t most_steps_rerun = 200'000, launches_rerun = 2;

bool needs_others(const Execution& execution) {
  return execution.ending == Ending::waits || execution.ending == Ending::gave_up;
}

std::vector<std::uint64_t> numbers_from(std::uint64_t first, std::uint64_t count) {
  std::vector<std::uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// What the resident blocks take, with the detectors' shadows of their memory.
bool fits_in_host(const cpu::Launch& launch) {
  constexpr std::uint64_t most_bytes = 768 << 20, shadowed = 3, raced = 8, model_blocks = 256;
  const cpu::Kernel& kernel = *launch.kernel;
  const std::uint64_t warps = (common::volume(launch.block) + cpu::warp_size - 1) / cpu::warp_size;
  const std::uint64_t block =
      warps * (kernel.entry->frame_bytes + shadowed * cpu::warp_size * kernel.info.local_bytes) +
      raced * (kernel.info.static_shared_bytes + launch.dynamic_shared_bytes);
  const std::uint64_t resident = launch.resident_blocks != 0 ? launch.resident_blocks : model_blocks;
  return block * std::min(resident, common::volume(launch.grid)) <= most_bytes;
}

std::string why_not_mirrored(const Execution& execution) {
  if (needs_others(execution)) return "it waits for blocks or work that the mirror cannot run with it";

  return execution.because;
}

}  // namespace

Attempt Launcher::plan(const Request& request, const Allowance& allowance, Stream stream, Approach approach) {
  Attempt attempt{.launch = request.launch, .stream = stream, .call = request.call, .allowance = allowance};
  cpu::Launch& launch = attempt.launch;
  const cpu::Extent clusters{launch.grid[0] / launch.cluster[0], launch.grid[1] / launch.cluster[1],
                             launch.grid[2] / launch.cluster[2]};
  if (approach == Approach::spread) {
    launch.chosen_clusters =
        spread_over(clusters, request.subject->traits.draws ? most_spread_if_drawing : most_spread,
                    m_seed = protocol::mix(m_seed, 1));
  } else if (!m_sampler.takes_all() && common::volume(clusters) > most_in_prefix) {
    launch.chosen_clusters = numbers_from(0, most_in_prefix);
  }
  attempt.is_whole = approach == Approach::whole;
  launch.resident_blocks =
      attempt.is_whole
          ? request.resident_blocks
          : (approach == Approach::spread ? spread_at_once : prefix_at_once) * launch.cluster_blocks();
  // Only a launch that was mirrored can be overtaken here, and only by the first try at the next.
  launch.starts_early &= m_replica.order.is_last(stream, m_last_launch);
  return attempt;
}

Execution Launcher::execute(Attempt attempt, const Subject& subject, Outcome& outcome) {
  if (!m_sampler.takes_all() && !fits_in_host(attempt.launch))
    return {.ending = Ending::inexact,
            .task = m_replica.order.mark(attempt.stream),
            .because = "its resident threads would take too much of the host's memory"};
  // What one such kernel has drawn here, another may draw on the device.
  if (subject.traits.draws) attempt.after.push_back(m_last_to_draw);
  m_replica.memory.tensor_maps = subject.kernel->features.bulk_copies ? &m_maps : nullptr;
  Execution execution = m_replica.execute(std::move(attempt));
  m_last_launch = execution.task;
  if (subject.traits.draws) m_last_to_draw = execution.task;
  m_steps += execution.steps;

  // A launch lives on in the race detector's log, which needs only the blocks that ran.
  auto& launch = std::get<cpu::Launch>(execution.task->submission.work);
  const std::size_t started = execution.blocks_started / launch.cluster_blocks() + 1;
  if (started < launch.chosen_clusters.size())
    launch.chosen_clusters =
        std::vector(launch.chosen_clusters.data(), launch.chosen_clusters.data() + started);

  if (execution.ending == Ending::gave_up) m_replica.memory.forget_accesses();
  outcome.findings.insert(outcome.findings.end(), execution.findings.begin(), execution.findings.end());
  return execution;
}

void Launcher::restart() {
  m_replica.unwritten.define_all();
  m_replica.memory.close();
  m_last_launch = nullptr;
}

// The device is full, and all that it holds waits. That is for ever if the word is one that a block which has
// no room would write.
void Launcher::look_for_late_writer(const Request& request, Attempt attempt, const Execution& stall,
                                    Outcome& outcome) {
  const std::uint64_t blocks = common::volume(request.launch.grid), started = stall.blocks_started;
  const Piece* piece = stall.poll ? m_replica.memory.find(stall.poll->address) : nullptr;
  if (piece == nullptr || piece->data == nullptr || request.launch.cluster_blocks() != 1 ||
      request.resident_blocks == 0 || started >= blocks ||
      started - stall.blocks_ended < request.resident_blocks)
    return;
  const std::size_t offset = stall.poll->address - piece->base;
  const auto word = [&] {
    return std::vector(piece->data + offset, piece->data + offset + stall.poll->bytes);
  };
  const std::vector<std::byte> before = word();
  attempt.launch.chosen_clusters = numbers_from(started, std::min(blocks - started, request.resident_blocks));
  attempt.launch.starts_early = false;
  attempt.allowance.for_waiting = attempt.allowance.for_sample;
  Outcome ignored;
  const Execution late = execute(std::move(attempt), *request.subject, ignored);
  m_replica.memory.forget_accesses();
  if (late.ending == Ending::gave_up || piece->data == nullptr || word() == before) return;

  Diagnosis finding{
      .kind = Kind::deadlock,
      .message = fmt::format(
          "with all {} that the GPU holds waiting; {} is changed only by the {} that cannot start",
          detectors::count_of(request.resident_blocks, "block"),
          detectors::name_element(*piece, static_cast<std::int64_t>(offset), stall.poll->bytes),
          blocks - started),
      .advice = {FaultAdvice::wait_only_for_resident_blocks},
      .locations = {stall.poll->place}};
  detectors::add_context(finding, detectors::locate_launch(*stall.task));
  outcome.findings.push_back(std::move(finding));
  outcome.reach = Outcome::Reach::part;
  outcome.because.clear();
}

// As the CPU back end's reruns do: see reruns.hpp.
void Launcher::try_other_orders(const Subject& subject, Attempt attempt, Outcome& outcome) {
  attempt.launch.chosen_clusters.clear();
  attempt.launch.resident_blocks = 0;
  attempt.launch.starts_early = false;
  attempt.allowance.for_sample.steps = attempt.allowance.for_new_blocks.steps = 2 * most_steps_rerun;
  for (const auto schedule : {Attempt::Schedule::ascending, Attempt::Schedule::descending}) {
    restart();
    attempt.schedule = schedule;
    Outcome rerun;
    execute(attempt, subject, rerun);
    for (Diagnosis& finding : rerun.findings) {
      finding.advice.emplace_back(RaceAdvice::seen_in_rerun);
      outcome.findings.push_back(std::move(finding));
    }
  }
}

Outcome Launcher::mirror(const Request& request, const Allowance& allowance, Stream stream,
                         bool may_restart) {
  Subject& subject = *request.subject;
  const Clock::time_point start = Clock::now();
  m_steps = 0;
  if (m_replica.order.is_all_awaited() || m_replica.memory.pages_remembered() > most_pages_remembered)
    m_replica.memory.forget_accesses();
  if (subject.traits.listens || subject.traits.signals) m_replica.order.entangle(stream);

  const std::uint64_t blocks = common::volume(request.launch.grid);
  Approach approach = m_sampler.takes_all() ? std::max(subject.approach, Approach::prefix) : subject.approach;
  Outcome outcome{.blocks_in_grid = blocks};
  Attempt attempt = plan(request, allowance, stream, approach);
  Execution execution = execute(attempt, subject, outcome);
  while (needs_others(execution) && approach != Approach::whole && blocks > attempt.launch.resident_blocks) {
    approach = approach == Approach::spread ? Approach::prefix : Approach::whole;
    if (!may_restart) break;
    restart();
    attempt = plan(request, allowance, stream, approach);
    execution = execute(attempt, subject, outcome);
  }

  const bool is_finished = execution.ending == Ending::finished;
  if (is_finished || !may_restart) subject.approach = approach;
  subject.has_needed_help |= needs_others(execution) || execution.ending == Ending::inexact;
  subject.ends_alone = !subject.has_needed_help;
  may_be_stuck |= subject.traits.listens && !subject.ends_alone;
  outcome.because = why_not_mirrored(execution);
  outcome.suspicion = execution.suspicion;
  outcome.may_fault = execution.may_fault;
  if (outcome.because.empty()) {
    outcome.blocks = execution.blocks_ended;
    outcome.reach = is_finished && outcome.blocks == blocks ? Outcome::Reach::whole : Outcome::Reach::part;
  }

  // On the device, threads that draw may write other places than here.
  const bool sees_schedule = subject.kernel->features.sees_schedule;
  if (!is_finished || sees_schedule) {
    m_replica.unwritten.define_all();
  } else if (outcome.reach == Outcome::Reach::whole) {
    m_replica.unwritten.after_whole_launch();
  } else {
    m_replica.unwritten.after_part_of_launch();
  }

  if (may_restart && execution.ending == Ending::waits && attempt.is_whole)
    look_for_late_writer(request, attempt, execution, outcome);
  if (may_restart && outcome.reach == Outcome::Reach::whole && sees_schedule && outcome.findings.empty() &&
      execution.steps <= most_steps_rerun && subject.share.mirrors < launches_rerun &&
      !subject.traits.is_librarys) {
    try_other_orders(subject, attempt, outcome);
    m_replica.unwritten.define_all();
  }
  m_sampler.charge(subject.share, m_steps, Clock::now() - start);
  return outcome;
}

void Launcher::pass(const Subject& subject, Stream stream) {
  if (subject.traits.listens || subject.traits.signals) m_replica.order.entangle(stream);
  may_be_stuck |= subject.traits.listens && !subject.ends_alone;
  m_replica.order.mark(stream);
  m_replica.unwritten.define_all();
}

}  // namespace heisen::mirror
