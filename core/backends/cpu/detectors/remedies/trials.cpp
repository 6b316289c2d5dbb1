#include "backends/cpu/detectors/remedies/trials.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/cpu/detectors/remedies/insertion.hpp"
#include "backends/cpu/detectors/remedies/updates.hpp"
#include "backends/cpu/detectors/reruns/replay.hpp"
#include "backends/cpu/device/code/program.hpp"
#include "findings/advice/races.hpp"
#include "findings/finding_log.hpp"
#include "findings/wording.hpp"

namespace heisen::detectors {
namespace {

constexpr unsigned most_rounds = 8, fewest_rounds = 2;
constexpr std::uint64_t steps_for_all_rounds = 16'000'000, most_steps_unsampled = 300'000;
/// What setting up a replay, and decoding a statement, count as.
constexpr std::uint64_t steps_for_a_replay = 5'000, steps_for_a_statement = 50;

std::string identity(const Diagnosis& finding) { return findings::identity_of(findings::word(finding)); }

bool is_same_line(const Spot& one, const Spot& other) {
  return one.line == other.line && one.file == other.file;
}

bool is_race_in_launch(const Diagnosis& finding) {
  return finding.kind == Kind::global_race || finding.kind == Kind::shared_race;
}

bool has_access_at(const Diagnosis& race, const Spot& line) {
  return is_same_line(race.locations[0], line) || is_same_line(race.locations[1], line);
}

/// The clusters of the finding's threads, the first and the last.
std::vector<std::uint64_t> sample_of(const cpu::Launch& launch, std::uint64_t blocks,
                                     const Diagnosis& finding) {
  const auto rank_of = [&](const cpu::Extent& block) {
    std::uint64_t rank = 0;
    for (unsigned axis = 3; axis-- > 0;)
      rank = rank * (launch.grid[axis] / launch.cluster[axis]) + block[axis] / launch.cluster[axis];
    return rank;
  };
  std::set<std::uint64_t> ranks{rank_of(launch.block_at(0)), rank_of(launch.block_at(blocks - 1))};
  for (const Spot& spot : finding.locations) {
    if (spot.place && spot.grid == launch.grid) ranks.insert(rank_of(spot.place->block));
  }
  return {ranks.begin(), ranks.end()};
}

void gather_routines(const cpu::Routine& routine, std::vector<const cpu::Routine*>& found) {
  if (std::ranges::count(found, &routine) != 0) return;
  found.push_back(&routine);
  for (const cpu::Call& call : routine.calls) {
    if (call.callee != nullptr) gather_routines(*call.callee, found);
  }
}

/// A barrier between an update's read and its write only leaves the write to race with itself.
bool is_trace_of(const Diagnosis& target, bool is_update, const Diagnosis& finding) {
  if (finding.kind != target.kind || finding.severity != Severity::error) return false;
  if (!is_race_in_launch(target)) return is_same_line(finding.locations[0], target.locations[0]);
  if (!is_update) return identity(finding) == identity(target);
  return has_access_at(target, finding.locations[0]) && has_access_at(target, finding.locations[1]);
}

}  // namespace

bool Trials::is_target(const Diagnosis& finding) const {
  return is_trace_of(m_target.finding, m_splits_update, finding);
}

Mend Trials::mend_for(const Proposal& proposal) const {
  const cpu::Routine& entry = *std::get<cpu::Launch>(m_launch.work).kernel->entry;
  const bool may_harm_others = std::ranges::any_of(proposal.barriers, [&](const Seam& seam) {
    return has_other_caller_in_branch(seam, *entry.module, *entry.function);
  });
  return {proposal.edits, !may_harm_others, m_rounds, m_sampled_blocks};
}

bool Trials::has_also_ended(const Sighting& other) const {
  return (m_sampled_blocks == 0 || other.key.reach < 2) && m_unedited.contains(identity(other.finding)) &&
         std::ranges::none_of(m_remaining,
                              [&](const Diagnosis& one) { return is_trace_of(other.finding, true, one); });
}

bool Trials::is_known(const Diagnosis& finding) const {
  if (m_known.knows(finding) || m_unedited.contains(identity(finding))) return true;
  if (finding.severity == Severity::error) return false;
  // Whether two racing stores are equal depends on the schedule.
  Diagnosis graver = finding;
  graver.severity = Severity::error;
  return !is_target(graver) && is_known(graver);
}

std::optional<Trials::Outcome> Trials::run(cpu::Kernel* kernel, unsigned round, Clues* clues) {
  if (!m_allowance.take(steps_for_a_replay)) return std::nullopt;
  cpu::Submission launch = m_launch;
  const bool is_edited = std::exchange(std::get<cpu::Launch>(launch.work).kernel, kernel) != kernel;
  const bool starts_early = advises(m_target.finding, RaceAdvice::wait_for_grid_ahead);
  EarlyAccess early(m_target.key.second);
  MemoryCopy copy(m_ended.memory);
  const Replayed replayed =
      replay({.launch = launch,
              .memory = copy.memory(),
              .had_company = m_ended.had_company,
              .round = round,
              .seed = round,
              .most_steps = std::min(m_most_steps, m_allowance.steps + 1),
              .weak_memory = m_clues.needs_stale_reads,
              .watcher = starts_early ? static_cast<cpu::Observer*>(&early) : clues,
              .stops_at = [&](const Diagnosis& finding) { return is_edited && is_target(finding); }});
  if (!m_allowance.take(replayed.steps)) return std::nullopt;

  Outcome outcome{early.was_seen, replayed.is_complete, {}, replayed.steps};
  for (const Sighting& sighting : replayed.sightings) {
    if (!is_edited) m_unedited.insert(identity(sighting.finding));
    if (!is_target(sighting.finding)) {
      outcome.others.push_back(sighting.finding);
    } else if (is_edited || identity(sighting.finding) == identity(m_target.finding)) {
      outcome.shows_target = true;
    }
  }
  if (!is_edited) m_unedited_rounds.insert(round);
  return outcome;
}

bool Trials::reproduce_on(const cpu::Submission& launch) {
  m_launch = launch;
  m_unedited_rounds.clear();
  m_most_steps = 4 * m_ended.steps + 100'000;
  m_rounds = most_rounds;
  for (m_first_round = 0; m_first_round < m_rounds; ++m_first_round) {
    const std::optional<Outcome> outcome =
        run(std::get<cpu::Launch>(launch.work).kernel, m_first_round, &m_clues);
    if (!outcome) return false;
    m_rounds =
        std::clamp<std::uint64_t>(steps_for_all_rounds / (outcome->steps + 1), fewest_rounds, most_rounds);
    if (!outcome->shows_target || !outcome->is_complete) continue;
    // The edits cost steps of their own, and so does waiting under another schedule.
    m_most_steps = 8 * outcome->steps + 100'000;
    m_rounds = std::max(m_rounds, m_first_round + 1);
    return true;
  }
  return false;
}

bool Trials::reproduce() {
  const Sightings::Key& key = m_target.key;
  for (const auto& [store, load] : {std::pair(key.first.op, key.second.op), {key.second.op, key.first.op}}) {
    m_splits_update |= store != nullptr && load != nullptr && store->code == cpu::Code::store &&
                       load->code == cpu::Code::load &&
                       replaces_what_was_read(*store->routine->function, store->statement);
  }
  cpu::Submission submission = m_ended.submission;
  auto& launch = std::get<cpu::Launch>(submission.work);
  const std::vector<std::uint64_t> sample = sample_of(launch, m_ended.blocks, m_target.finding);
  const std::uint64_t clusters = m_ended.blocks / launch.cluster_blocks();
  std::vector<std::uint64_t> all = launch.chosen_clusters;
  if (m_ended.steps > most_steps_unsampled && 2 * sample.size() <= clusters && !launch.cooperative) {
    launch.chosen_clusters = sample;
    m_sampled_blocks = sample.size() * launch.cluster_blocks();
    if (reproduce_on(submission)) return true;
  }
  // The mirror may have run only some.
  const bool is_part = m_ended.blocks != std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  if (is_part && all.empty()) std::iota(all.insert(all.end(), clusters, 0), all.end(), 0);
  if (is_part) all.resize(clusters);
  launch.chosen_clusters = std::move(all);
  m_sampled_blocks = is_part ? m_ended.blocks : 0;
  if ((fewest_rounds + 1) * m_ended.steps > m_allowance.steps) return false;
  if (reproduce_on(submission)) return true;
  m_clues.needs_stale_reads = m_ended.weak_memory;
  if (!m_ended.weak_memory || !reproduce_on(submission)) return false;
  // It comes by chance, so an edit must outlast many times the rounds that it took to show.
  m_rounds = most_rounds * (m_first_round + 2);
  return true;
}

std::optional<bool> Trials::has_nothing_new(const Outcome& outcome, unsigned round) {
  const auto is_excused = [&](const Diagnosis& finding) {
    // A read that loses another race may find nothing written, or not, by the schedule.
    const auto explains_it = [&](const Diagnosis& race) {
      return is_race_in_launch(race) && has_access_at(race, finding.locations[0]);
    };
    return is_known(finding) ||
           (finding.kind == Kind::uninitialized_read && std::ranges::any_of(outcome.others, explains_it));
  };
  if (std::ranges::all_of(outcome.others, is_excused)) return true;
  if (m_unedited_rounds.contains(round)) return false;
  if (!run(std::get<cpu::Launch>(m_launch.work).kernel, round, nullptr)) return std::nullopt;
  return std::ranges::all_of(outcome.others, is_excused);
}

Trials::Verdict Trials::judge(const Proposal& proposal) {
  const cpu::Kernel& original = *std::get<cpu::Launch>(m_launch.work).kernel;
  std::vector<const cpu::Routine*> routines;
  gather_routines(*original.entry, routines);
  std::map<const ptx::Function*, ptx::Function> edited;
  for (const cpu::Routine* routine : routines) {
    if (!m_allowance.take(steps_for_a_statement * routine->function->body.size())) return Verdict::too_costly;
    ptx::Function function = *routine->function;
    if (proposal.make(*routine->module, function)) edited[routine->function] = std::move(function);
  }
  if (edited.empty()) return Verdict::not_applicable;
  if (std::ranges::any_of(proposal.barriers, &Seam::is_in_branch))
    forbid_early_exits(edited.try_emplace(original.entry->function, *original.entry->function).first->second);
  cpu::Program program(*original.program, std::move(edited));
  cpu::Kernel* kernel = program.twin_of(original);

  m_remaining.clear();
  for (unsigned count = 0; count < m_rounds; ++count) {
    const unsigned round = (m_first_round + count) % m_rounds;
    const std::optional<Outcome> outcome = run(kernel, round, nullptr);
    if (outcome && (outcome->shows_target || !outcome->is_complete)) return Verdict::fails;
    const std::optional<bool> is_clean = outcome ? has_nothing_new(*outcome, round) : std::nullopt;
    if (is_clean != true) return is_clean ? Verdict::fails : Verdict::too_costly;
    std::ranges::copy(outcome->others, std::back_inserter(m_remaining));
  }
  return Verdict::works;
}

}  // namespace heisen::detectors
