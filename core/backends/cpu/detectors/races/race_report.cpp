#include "backends/cpu/detectors/races/race_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/detectors/races/unused_reads.hpp"
#include "backends/cpu/detectors/remedies/updates.hpp"
#include "backends/cpu/detectors/stream_names.hpp"
#include "backends/cpu/detectors/weak_memory/overtaking.hpp"
#include "backends/cpu/detectors/wording.hpp"
#include "findings/advice/races.hpp"
#include "findings/benign.hpp"
#include "findings/source_names.hpp"

namespace heisen::detectors {
namespace {

using RaceCause = Race::Cause;

template <class Work>
bool is_task(const Party& party) {
  return party.task != nullptr && std::holds_alternative<Work>(party.task->submission.work);
}

cpu::Site site_of(const Party& party) {
  return party.launch != nullptr ? party.launch->stamps[party.record.stamp()].site : cpu::Site{};
}
bool is_code(const Party& party, cpu::Code code) {
  return party.launch != nullptr && site_of(party).op->code == code;
}
bool frees(const Party& party) { return is_task<cpu::Release>(party) || is_code(party, cpu::Code::call); }

/// 0 for lanes of one warp, 1 for warps of one block, 2 for blocks of one launch.
unsigned reach_of(const Party& one, const Party& other) {
  return one.record.warp() == other.record.warp()                                   ? 0
         : one.launch->block_of(one.record) == other.launch->block_of(other.record) ? 1
                                                                                    : 2;
}

bool share_line(const Party& one, const Party& other) {
  const Spot first = one.launch->locate(one.record), second = other.launch->locate(other.record);
  return first.line != 0 && first.line == second.line && first.file == second.file;
}

bool is_nearly_synchronous(const Party& party) {
  return is_task<cpu::Copy>(party) && std::get<cpu::Copy>(party.task->submission.work).nearly_synchronous;
}

std::uint64_t host_hash(const Party& party) {
  return party.launch != nullptr
             ? 0
             : hash_of(party.host != nullptr ? *party.host : party.task->submission.call.stack) +
                   party.writes;
}

Spot locate(const Party& party) {
  if (party.launch != nullptr) return party.launch->locate(party.record);
  const Act act = frees(party)                   ? Act::free
                  : is_task<cpu::Acquire>(party) ? Act::allocation
                  : party.writes                 ? Act::write
                                                 : Act::read;
  return party.host != nullptr ? party.host->spot(act) : locate_call(party.task->submission.call, act);
}

bool checks_guess(const Party& load, const Party& swap) {
  return load.launch != nullptr && swap.launch != nullptr && site_of(load).op->is_guess &&
         !load.record.is_strong() && site_of(swap).op->is_compare_exchange();
}

/// The toolkit builds atomicAdd for bfloat16 this way, before sm_90.
bool is_librarys_guess(const Party& party) {
  const cpu::Site site = site_of(party);
  const auto frames = frames_of(site);
  return site.op->is_guess && findings::is_library_code({site.kernel(), frames});
}

bool is_widened_beside(const Party& load, const Party& narrow) {
  if (!is_code(load, cpu::Code::load) || narrow.launch == nullptr) return false;
  const cpu::Site site = site_of(load);
  const unsigned bytes = site.op->access_bytes(), narrow_bytes = site_of(narrow).op->access_bytes();
  const auto frames = frames_of(site);
  return narrow_bytes != 0 && narrow_bytes < bytes && bytes <= 4 &&
         findings::is_widened_atomic({site.kernel(), frames});
}

/// Within one launch. CUB's volatile accesses are its relaxed atomics, and where it works in place it knows
/// that each non-coherent load comes first.
bool starts_too_early(const Party& earlier, const Party& later) {
  return earlier.launch != nullptr && later.launch != nullptr && later.launch->overlaps(*earlier.launch);
}

bool is_librarys_early_read(const Party& earlier, const Party& later) {
  return starts_too_early(earlier, later) && !later.writes &&
         findings::is_benign_early_read({site_of(later).kernel(), frames_of(site_of(later))});
}

bool is_intended(const Party& earlier, const Party& later, RaceCause cause) {
  const auto first = frames_of(site_of(earlier)), second = frames_of(site_of(later));
  const std::string_view kernel = site_of(later).kernel();
  const auto is_librarys_volatile = [&](const Party& party, const auto& frames) {
    return party.record.strength() == Strength::volatile_access &&
           findings::is_library_code({kernel, frames});
  };
  if (cause == RaceCause::volatile_access || cause == RaceCause::lost_update)
    return is_librarys_volatile(earlier, first) || is_librarys_volatile(later, second);
  if (cause == RaceCause::write_after_read_only || cause == RaceCause::write_after_own_read_only)
    return findings::is_library_code({kernel, {}});
  return findings::is_benign_race({kernel, first, earlier.writes}, {kernel, second, later.writes});
}

/// For the causes that say it all.
std::optional<Advice> advice_for(RaceCause cause) {
  switch (cause) {
    case RaceCause::unordered: break;
    case RaceCause::mixed_sizes: return RaceAdvice::use_one_size;
    case RaceCause::lost_update: return RaceAdvice::volatile_update_is_not_atomic;
    case RaceCause::read_only_after_write:
    case RaceCause::write_after_read_only:
    case RaceCause::write_after_own_read_only: return RaceAdvice::read_only_load_of_written_data;
    case RaceCause::equal_stores: return RaceAdvice::equal_stores;
    case RaceCause::volatile_access: return RaceAdvice::volatile_orders_nothing;
    case RaceCause::checked_guess: return RaceAdvice::load_guess_atomically;
    case RaceCause::unused_read: return RaceAdvice::skip_unused_read;
  }
  return std::nullopt;
}

std::vector<Advice> advise_within_launch(const Party& earlier, const Party& later) {
  const Record one = earlier.record, other = later.record;
  if (is_code(earlier, cpu::Code::copy_async)) return {RaceAdvice::wait_for_async_copy};
  if (is_code(earlier, cpu::Code::warpgroup_product)) return {RaceAdvice::wait_for_product};
  if (is_code(earlier, cpu::Code::copy_bulk)) {
    if (site_of(earlier).op->kind<cpu::AsyncKind>() != cpu::AsyncKind::bulk)
      return {RaceAdvice::wait_for_own_mbarrier};
    return {one.writes() ? RaceAdvice::wait_for_bulk_target : RaceAdvice::wait_for_bulk_source};
  }
  if (one.is_strong() && other.is_strong()) return {RaceAdvice::widen_atomic_scope};
  const unsigned reach = reach_of(earlier, later);
  constexpr Advice causes[] = {RaceAdvice::lanes_out_of_step, RaceAdvice::no_barrier_between,
                               RaceAdvice::blocks_unordered};
  const Advice cause = causes[reach];
  const auto& features = std::get<cpu::Launch>(later.task->submission.work).kernel->features;
  if (one.is_strong() || other.is_strong()) {
    // Blocks add up their results, and take a ticket to learn which of them may read the sum.
    const bool is_summed = site_of(earlier).op->discards_result && one.writes() && !other.writes();
    if (reach == 2 && is_summed && features.sees_schedule) return {RaceAdvice::fence_both_sides};
    return {cause, RaceAdvice::make_both_atomic};
  }
  if (one.writes() != other.writes() && share_line(earlier, later)) {
    if (reach == 2) return {cause, RaceAdvice::atomic_or_separate_array};
    return {cause, RaceAdvice::atomic_or_separate_array,
            reach == 0 ? RaceAdvice::warp_barrier_before_write : RaceAdvice::barrier_before_write};
  }
  if (is_code(earlier, cpu::Code::store) && is_code(later, cpu::Code::store) && share_line(earlier, later) &&
      site_of(later).op->order == cpu::Order::weak) {
    const cpu::Op& store = *site_of(later).op;
    if (!replaces_what_was_read(*store.routine->function, store.statement))
      return {RaceAdvice::another_index};
    return {cause, RaceAdvice::atomic_or_separate_array};
  }
  if (reach != 2)
    return {cause, reach == 0 ? RaceAdvice::warp_barrier_or_atomic : RaceAdvice::barrier_or_atomic};
  if (!features.fine_order && !features.sees_schedule) return {cause, RaceAdvice::atomic_or_split_launch};
  return {RaceAdvice::fence_both_sides};
}

std::vector<Advice> advise(Kind kind, const Party& earlier, const Party& later, RaceCause cause) {
  if (kind == Kind::host_race && earlier.launch != nullptr &&
      earlier.launch->signalled_at != cpu::Task::never) {
    return {RaceAdvice::fence_for_host};
  }
  if (kind == Kind::host_race) {
    return {RaceAdvice::wait_before_host_access};
  }
  if (kind == Kind::use_after_free) {
    return {earlier.task == later.task ? RaceAdvice::barrier_before_free : RaceAdvice::keep_use_within_life};
  }
  const auto is_fetch = [](const Party& party) {
    return is_code(party, cpu::Code::texture) && !party.writes && party.record.is_read_only();
  };
  if (kind == Kind::global_race && (is_fetch(earlier) || is_fetch(later)))
    return {RaceAdvice::texture_of_written_data};
  const std::optional<Advice> own = advice_for(cause);
  const bool is_copy = is_code(earlier, cpu::Code::copy_async);
  if (own && !(cause == RaceCause::equal_stores && (is_copy || kind == Kind::stream_race))) return {*own};
  if (kind == Kind::shared_race && reach_of(earlier, later) == 2 && !site_of(earlier).op->is_asynchronous())
    return {RaceAdvice::order_blocks_of_cluster};
  if (kind != Kind::stream_race) {
    std::vector<Advice> advice = advise_within_launch(earlier, later);
    if (earlier.record.is_read_only() || later.record.is_read_only())
      advice.emplace_back(RaceAdvice::read_only_load_of_written_data);
    return advice;
  }
  if (earlier.task->id == later.task->id &&
      (earlier.task->is_launched_by_thread() || later.task->is_launched_by_thread())) {
    return {earlier.task->depth() != later.task->depth() ? RaceAdvice::child_runs_beside_parent
                                                         : RaceAdvice::order_children};
  }
  if (starts_too_early(earlier, later)) return {RaceAdvice::wait_for_grid_ahead};
  if (is_nearly_synchronous(earlier) || is_nearly_synchronous(later)) {
    return {RaceAdvice::pageable_copy_returns_early};
  }
  return {RaceAdvice::order_streams};
}

Kind kind_of(const cpu::Region& region, const Party& earlier, const Party& later) {
  if (earlier.host != nullptr || later.host != nullptr) return Kind::host_race;
  if (frees(earlier) || frees(later) || is_task<cpu::Acquire>(earlier) || is_task<cpu::Acquire>(later))
    return Kind::use_after_free;
  if (earlier.task != later.task) return Kind::stream_race;
  return region.space == cpu::Space::shared ? Kind::shared_race : Kind::global_race;
}

std::string name_place(const cpu::Region& region, std::size_t offset, const Party& earlier,
                       const Party& later) {
  std::size_t bytes = 0;
  for (const Party* party : {&earlier, &later}) {
    const std::size_t own = party->launch != nullptr && !is_code(*party, cpu::Code::texture)
                                ? site_of(*party).op->element_bytes
                                : 0;
    if (own != 0 && (bytes == 0 || own < bytes)) bytes = own;
  }
  if (bytes == 0) return name_element(region, static_cast<std::int64_t>(offset), 1);
  return fmt::format("{} ({})",
                     name_element(region, static_cast<std::int64_t>(offset / bytes * bytes), bytes),
                     count_of(bytes, "byte"));
}

}  // namespace

bool RaceReporter::has_unused_read(const Race& race) {
  // After so many, the load's other values are taken to be thrown away like all those before.
  constexpr std::uint64_t most_steps_for_a_load = 5'000'000;
  const Party& reader = race.earlier.writes ? race.later : race.earlier;
  const Party& writer = race.earlier.writes ? race.earlier : race.later;
  if (!is_code(reader, cpu::Code::load)) return false;
  const LoggedLaunch& launch = *reader.launch;
  PastRead read{std::get<cpu::Launch>(launch.task->submission.work), launch.op_of(reader.record),
                race.region.base + race.offset / 4 * 4};
  std::uint64_t& steps = m_steps_replayed[&read.load];
  if (steps > most_steps_for_a_load) return true;
  const std::uint64_t steps_before = steps;
  if (race.region.space == cpu::Space::shared)
    read.barriers_passed = launch.stamps[reader.record.stamp()].barriers_passed;
  if (reader.is_one_of_many) {
    if (use_of(read, steps) == ReadUse::thrown_away) return true;
    // As when a block's threads clamp their indices to the last element, which its owner then writes.
    const std::uint64_t block = launch.block_of(reader.record);
    if (writer.launch != &launch || launch.block_of(writer.record) != block) return false;
    const std::uint32_t owner =
        launch.thread_of(writer.record, cpu::first_lane(launch.lanes_of(writer.record)));
    for (std::uint32_t thread = 0;
         thread < read.launch.block[0] * read.launch.block[1] * read.launch.block[2]; ++thread) {
      read.thread = {block, thread};
      if (steps - steps_before > most_steps_for_a_load ||
          (thread != owner && use_of(read, steps) == ReadUse::used))
        return false;
    }
  }
  for (const unsigned lane : cpu::EachLane(launch.lanes_of(reader.record))) {
    read.thread = {launch.block_of(reader.record), launch.thread_of(reader.record, lane)};
    if (use_of(read, steps) != ReadUse::thrown_away) return false;
  }
  return true;
}

void RaceReporter::found(const Race& race) {
  const cpu::Region& region = race.region;
  const Party &earlier = race.earlier, &later = race.later;
  const Kind kind = kind_of(region, earlier, later);
  RaceCause cause = race.cause;
  if (checks_guess(earlier, later) || checks_guess(later, earlier)) cause = RaceCause::checked_guess;
  const bool doubtful =
      kind == Kind::stream_race && (is_nearly_synchronous(earlier) || is_nearly_synchronous(later));
  const bool mild = cause >= RaceCause::write_after_own_read_only || doubtful;
  std::uint64_t detail = host_hash(earlier) * 3 + host_hash(later);
  // A library's kernel is told from its other uses only by where it was launched.
  // And each order of two calls needs a wait of its own.
  for (const auto& [task, other] : {std::pair(earlier.task, later.task), {later.task, earlier.task}}) {
    if (task != other && task != nullptr)
      detail += hash_of(task->submission.call.stack) * (other != nullptr && task->id < other->id ? 5 : 1);
  }
  // One pair of instructions can be intended for this cause, and a bug for another.
  if (cause == RaceCause::write_after_read_only) ++detail;
  const bool within_launch = kind == Kind::global_race || kind == Kind::shared_race;
  Sightings::Key key{kind,   mild ? Severity::warning : Severity::error,  site_of(earlier), site_of(later),
                     detail, within_launch ? reach_of(earlier, later) : 0};
  if (!mild && (within_launch || kind == Kind::stream_race) && !m_sightings.has(key) &&
      has_unused_read(race)) {
    cause = RaceCause::unused_read;
    key.severity = Severity::warning;
  }
  m_sightings.sight(
      key,
      [&](Diagnosis& finding) {
        if (cause == RaceCause::checked_guess && (is_librarys_guess(earlier) || is_librarys_guess(later)))
          return false;
        if (cause == RaceCause::equal_stores && findings::is_compilers_scratch(region.name)) return false;
        if (is_widened_beside(earlier, later) || is_widened_beside(later, earlier)) return false;
        if (within_launch ? is_intended(earlier, later, race.cause) : is_librarys_early_read(earlier, later))
          return false;
        const std::string place = name_place(region, race.offset, earlier, later);
        finding.message = kind != Kind::use_after_free
                              ? "on " + place
                              : fmt::format("of {}, which nothing keeps within the memory's life", place);
        finding.advice = advise(kind, earlier, later, cause);
        if (within_launch && !mild && later.task->attachments.find<Overtaking>() != nullptr)
          finding.advice.emplace_back(RaceAdvice::load_may_overtake_store);
        finding.locations = {locate(earlier), locate(later)};
        if (earlier.task != later.task) name_streams(finding, earlier.task, later.task);
        if (frees(earlier) || is_task<cpu::Acquire>(earlier))
          std::swap(finding.locations[0], finding.locations[1]);
        if (within_launch && key.reach != 2)
          add_context(finding, later.launch->locate_last_barrier(later.record));
        for (const Party* party : {&earlier, &later}) {
          if (party->launch != nullptr) add_context(finding, locate_launch(*party->task));
        }
        add_allocation(finding, region);
        return true;
      },
      {earlier.task, later.task, &region});
}

}  // namespace heisen::detectors
