#include "backends/cpu/detectors/remedies/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/remedies/advice.hpp"
#include "backends/cpu/detectors/remedies/seams.hpp"
#include "findings/finding_log.hpp"
#include "findings/wording.hpp"

namespace heisen::detectors {
namespace {

/// A launch's trials may take so many steps, and so many times its own.
constexpr std::uint64_t steps_for_a_launch = 12'000'000, times_its_own = 16;
/// Launches of the kernel in which a finding is given the chance to show again.
constexpr unsigned most_attempts = 3;
constexpr std::size_t most_sightings = 4;

const cpu::Routine* entry_of(const cpu::Site& site) {
  const cpu::Op* outermost = site.op;
  for (const cpu::CallPath* step = site.path; step != nullptr; step = step->outer) outermost = step->call;
  return outermost->routine;
}

/// The copies that unrolling makes of one pair of accesses all have the same.
std::string path_of(const Sightings::Key& key) {
  std::string path = std::to_string(key.reach);
  for (const cpu::Site& site : {key.first, key.second}) {
    if (site.op == nullptr) continue;
    for (const StackFrame& frame : own_frames(site)) path += fmt::format(" {}", frame.line);
    path += ';';
  }
  return path;
}

}  // namespace

RemedySeeker::RemedySeeker(Inquiry& inquiry) : Detector(inquiry) {
  m_sightings.listen(
      [this](const Sightings::Key& key, const Contenders&, const Diagnosis& finding) { note(key, finding); });
}

void RemedySeeker::restart() {
  m_kernels.clear();
  m_allowance = {steps_for_a_process};
}

void RemedySeeker::note(const Sightings::Key& key, const Diagnosis& finding) {
  if (!m_settings.remedies || key.first.op == nullptr || !may_be_mended(finding)) return;
  Cases& cases = m_kernels[entry_of(key.second.op != nullptr ? key.second : key.first)];
  const auto [index, is_new] =
      cases.by_identity.try_emplace(findings::identity_of(findings::word(finding)), cases.all.size());
  if (is_new) cases.all.emplace_back();
  Case& one = cases.all[index->second];
  // The journal may have started anew, and then needs to be told again.
  cases.has_news = true;
  one.is_reported = false;
  if (!one.paths.insert(path_of(key)).second) {
    if (path_of(one.sightings.front().key) == path_of(key)) one.sightings.front().finding = finding;
    return;
  }
  one.is_open = true;
  one.attempts = 0;
  // What was verified has not been tried on this.
  one.remedy.reset();
  one.failed.reset();
  if (one.mend) one.mend = Mend{};
  const auto narrower =
      std::ranges::find_if(one.sightings, [&](const Sighting& other) { return other.key.reach < key.reach; });
  one.sightings.insert(narrower, {key, finding});
  if (one.sightings.size() > most_sightings) one.sightings.pop_back();
}

void RemedySeeker::work_on(Case& one, Cases& cases, const EndedLaunch& launch, Allowance& allowance) {
  one.is_open = ++one.attempts < most_attempts;
  Trials trials(launch, one.sightings.front(), m_sightings, allowance);
  if (!trials.reproduce()) return;

  // One cause often makes several findings.
  std::vector<Proposal> proposals = cases.verified;
  const std::size_t borrowed = proposals.size();
  std::ranges::move(propose(one.sightings, trials.clues(), std::get<cpu::Launch>(launch.submission.work)),
                    std::back_inserter(proposals));
  std::vector<Edit> failed;
  for (std::size_t index = 0; index < proposals.size(); ++index) {
    const Proposal& proposal = proposals[index];
    const Trials::Verdict verdict = trials.judge(proposal);
    if (verdict == Trials::Verdict::too_costly) return;
    if (verdict == Trials::Verdict::fails && index >= borrowed) failed.push_back(proposal.edits.front());
    if (verdict != Trials::Verdict::works) continue;
    if (index >= borrowed) cases.verified.push_back(proposal);
    const Mend mend = trials.mend_for(proposal);
    for (Case& each : cases.all) {
      if (&each != &one && !(each.is_open && trials.has_also_ended(each.sightings.front()))) continue;
      each.remedy = proposal;
      each.mend = mend;
      each.is_open = each.is_reported = false;
    }
    return;
  }
  one.mend = Mend{};
  one.failed = std::move(failed);
  one.is_open = one.is_reported = false;
}

void RemedySeeker::report(Case& one) {
  if (std::exchange(one.is_reported, true) || !one.mend) return;
  Diagnosis finding = one.sightings.front().finding;
  finding.mend = one.mend;
  if (one.remedy) advise_after_success(finding, *one.remedy);
  if (one.failed) advise_after_failure(finding, *one.failed);
  m_sightings.revise(std::move(finding));
}

void RemedySeeker::seek(const EndedLaunch& launch) {
  const auto found = m_kernels.find(std::get<cpu::Launch>(launch.submission.work).kernel->entry);
  if (found == m_kernels.end() || !found->second.has_news || launch.blocks == 0) return;
  Cases& cases = found->second;
  const std::uint64_t granted =
      std::min(m_allowance.steps, steps_for_a_launch + times_its_own * launch.steps);
  Allowance allowance{launch.memory.is_known() ? granted : 0};
  const std::uint64_t before = allowance.steps;
  // A wide race's edit often ends the narrow ones. Two stores get no barrier of their own, but may share in
  // one.
  std::vector<Case*> order;
  order.reserve(cases.all.size());
  for (Case& one : cases.all) order.push_back(&one);
  std::ranges::stable_sort(order, {}, [](const Case* one) {
    const Sightings::Key& key = one->sightings.front().key;
    return std::pair(is_between_stores(key), -static_cast<int>(key.reach));
  });
  for (Case* one : order) {
    try {
      if (one->is_open) work_on(*one, cases, launch, allowance);
    } catch (...) {
      // Whatever keeps a trial from running must not touch the check itself.
      one->is_open = false;
    }
  }
  for (Case& one : cases.all) report(one);
  m_allowance.take(before - allowance.steps);
  cases.has_news = std::ranges::any_of(cases.all, &Case::is_open);
}

void RemedySeeker::grid_started(cpu::Grid& grid, const cpu::GlobalMemory& memory) {
  if (m_settings.remedies && grid.scrutiny == cpu::Scrutiny::full) grid.attachments.get<Start>(memory);
}

void RemedySeeker::grid_ended(const cpu::Grid& grid) {
  const StartingMemory* start = start_of(grid);
  if (start == nullptr || grid.is_dropped || m_kernels.empty()) return;
  seek({grid.task.submission, *start, grid.had_company || grid.task.nesting, m_settings.weak_memory,
        grid.steps, grid.blocks_started});
}

void RemedySeeker::texel_access(const cpu::TexelAccess& access) {
  if (access.stored == nullptr) return;
  for (const cpu::Span& texel : access.texels) discarding(access, texel);
}

void RemedySeeker::bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) {
  for (const cpu::BulkCopy::Piece& piece : copy.pieces) discarding(step, piece.to);
}

void RemedySeeker::discarding(const cpu::Step& step, const cpu::Span& span) {
  if (StartingMemory* start = start_of(step.grid())) start->keep(span);
}

void RemedySeeker::heap_freeing(const cpu::Step& step, cpu::Allocation& allocation) {
  if (StartingMemory* start = start_of(step.grid())) start->keep_freed(allocation);
}

}  // namespace heisen::detectors
