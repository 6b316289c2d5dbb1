// WordCheck's rules for whether an access races with a record.
#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "backends/cpu/detectors/races/atomicity.hpp"
#include "backends/cpu/detectors/races/word_check.hpp"

namespace heisen::detectors {
namespace {

bool is_volatile(Record record) { return record.strength() == Strength::volatile_access; }

}  // namespace

const Record* WordCheck::last_of_thread(std::span<const Record> records, Record access) const {
  const LoggedLaunch& launch = m_view.owner_of(access);
  const auto found = std::find_if(records.rbegin(), records.rend(), [&](Record old) {
    if (old.warp() != access.warp() || !old.is_strong()) return false;
    // A record of bytes or halves stands for several lanes.
    for (const unsigned byte : cpu::EachLane(old.bytes() & access.bytes())) {
      if (launch.lanes_of(old.with(old.lane(), 1U << byte)) ==
          launch.lanes_of(access.with(access.lane(), 1U << byte)))
        return true;
    }
    return false;
  });
  return found != records.rend() ? &*found : nullptr;
}

bool WordCheck::completes_volatile_update(std::span<const Record> before, Record store) const {
  const Record* load = last_of_thread(before, store);
  return is_volatile(store) && load != nullptr && is_volatile(*load) && !load->writes();
}

bool WordCheck::scopes_cover(Record one, Record other) const {
  return (one.strength() != Strength::block && other.strength() != Strength::block) ||
         m_view.share_block(one, other) || m_view.meet_in_cluster(one, other);
}

bool WordCheck::are_atomic_together(Record one, Record other) const {
  return one.is_strong() && other.is_strong() && scopes_cover(one, other) &&
         sizes_agree(m_view.op_of(one), m_view.op_of(other));
}

bool WordCheck::is_witness(Record record) const {
  if (!record.is_strong() || record.warp() < m_horizon) return false;
  const cpu::Op& op = m_view.op_of(record);
  return op.code != cpu::Code::store && !op.discards_result;
}

/// An atomic that has observed the write hands it on to those that observe the atomic.
bool WordCheck::was_observed(const Pair& pair, bool by_volatile_loads) {
  m_view.lane_mattered = true;
  if (!pair.old.is_strong() || !pair.old.writes()) return false;
  boost::container::small_vector<Record, 8> carriers{pair.old};
  const auto observes = [&](Record later) {
    return (pair.old.bytes() & ~later.bytes()) == 0 && is_witness(later) &&
           (by_volatile_loads || !is_volatile(later)) &&
           std::ranges::any_of(carriers, [&](Record write) { return are_atomic_together(write, later); });
  };
  for (const Record later : pair.records.subspan(pair.index + 1)) {
    if (!observes(later)) continue;
    Pair with_observer = pair;
    with_observer.old = later.with(later.lane(), pair.old.bytes());
    if (m_view.follows(with_observer.old, pair.lane) || was_signalled(with_observer)) return true;
    if (later.writes()) carriers.push_back(later);
  }
  return false;
}

/// Volatile accesses and atomics go past the caches, so they see what a flag's writer has fenced even where
/// their own thread has not.
bool WordCheck::was_signalled(const Pair& pair) {
  return (m_op.order == cpu::Order::volatile_access || is_read_modify_write(m_op)) &&
         m_view.was_signalled(pair.old, pair.lane);
}

bool WordCheck::is_polled(const Pair& pair) const {
  const auto polls = [&](Record record) {
    if (!m_view.launch.has_warp(record.warp())) return false;
    const cpu::Op& op = m_view.op_of(record);
    return op.reads_flag || (op.may_poll && !is_volatile(record));
  };
  return polls(pair.mine) || std::ranges::any_of(pair.records, polls);
}

/// Threads may take turns by a flag that each reads and then writes, which no clock shows. So here a write
/// must really have come between the load and the store, and been undone by it.
bool WordCheck::overwrites_unseen(const Pair& pair) {
  m_view.lane_mattered = true;
  const Record* load = last_of_thread(pair.records, pair.mine);
  if (!is_volatile(pair.mine) || load == nullptr || load > &pair.records[pair.index] || load->writes())
    return false;
  const std::vector<Stamp>& stamps = m_view.launch.stamps;
  if (m_view.op_of(*load).order != cpu::Order::volatile_access ||
      stamps[load->stamp()].time != stamps[pair.mine.stamp()].time || m_view.follows(pair.old, pair.lane))
    return false;
  return m_op.stores_loaded_value || (is_volatile(pair.old) && !stores_same(pair));
}

/// Volatile is atomic with other strong accesses, but seldom meant to be, except on a flag that is polled.
std::optional<Race::Cause> WordCheck::judge_volatile(const Pair& pair) {
  const Record old = pair.old, mine = pair.mine;
  const bool both_write = old.writes() && mine.writes();
  if (both_write ? !is_volatile(old) && !is_volatile(mine) : !is_volatile(old) || !is_volatile(mine))
    return std::nullopt;
  if (is_polled(pair))
    return both_write && overwrites_unseen(pair) ? std::optional(Race::Cause::lost_update) : std::nullopt;
  if (m_view.follows(old, pair.lane) || was_signalled(pair)) return std::nullopt;
  if ((old.overtaken() && is_volatile(mine) && mine.writes()) || was_observed(pair, false))
    return std::nullopt;
  if (both_write && (completes_volatile_update(pair.records, mine.with(mine.lane(), old.bytes())) ||
                     completes_volatile_update(pair.records.first(pair.index), old)))
    return Race::Cause::lost_update;
  return m_view.launch.has_warp(old.warp()) ? std::optional(Race::Cause::volatile_access) : std::nullopt;
}

Race::Cause WordCheck::judge_read_only(const Pair& pair) {
  if (!m_view.follows(pair.old, pair.lane)) return Race::Cause::unordered;
  if (pair.mine.is_read_only()) return Race::Cause::read_only_after_write;
  const bool is_own =
      pair.old.warp() == pair.mine.warp() && m_view.launch.lanes_of(pair.old) == cpu::lane_bit(pair.lane);
  return is_own ? Race::Cause::write_after_own_read_only : Race::Cause::write_after_read_only;
}

/// A retry loop that stands in for a narrower atomic touches only the bytes that it changes: it puts the
/// others back as they are, or tries again. Puts the swap that matters in the place of an old one.
bool WordCheck::is_beside_emulation(Pair& pair) {
  const cpu::Op& old_op = m_view.op_of(pair.old);
  const bool mine_is_wide = may_emulate(m_op, old_op);
  if (!mine_is_wide && !may_emulate(old_op, m_op)) return false;
  m_view.lane_mattered = true;
  if (!(mine_is_wide ? m_op : old_op).is_compare_exchange()) return true;
  for (const unsigned byte : cpu::EachLane(pair.old.bytes())) {
    const Record swap = m_history.last_swap(pair.word, byte);
    if (mine_is_wide ? swap != pair.mine
                     : !m_view.owner_of(pair.old).has_warp(swap.warp()) || m_view.follows(swap, pair.lane))
      continue;
    if (!mine_is_wide) pair.old = swap.with(swap.lane(), 1U << byte);
    return false;
  }
  return true;
}

bool WordCheck::stores_same(const Pair& pair) const {
  return m_stores_same && m_stores_same(pair.old, pair.lane, pair.word, pair.old.bytes());
}

std::optional<Race::Cause> WordCheck::judge_pair(Pair& pair) {
  const Record old = pair.old, mine = pair.mine;
  if ((old.is_read_only() || mine.is_read_only()) && m_view.launch.has_warp(old.warp()))
    return judge_read_only(pair);
  if (are_atomic_together(old, mine)) return judge_volatile(pair);
  if (m_view.follows(old, pair.lane)) return std::nullopt;
  // A plain access that does not follow the atomic which has overtaken a write races with that atomic.
  if (old.is_strong() && ((old.overtaken() && !mine.is_strong()) || was_observed(pair, true)))
    return std::nullopt;
  if (old.is_strong() && mine.is_strong()) {
    if (was_signalled(pair)) return std::nullopt;
    return scopes_cover(old, mine) ? Race::Cause::mixed_sizes : Race::Cause::unordered;
  }
  if (is_beside_emulation(pair)) return std::nullopt;
  return old.sort() == mine.sort() && stores_same(pair) ? Race::Cause::equal_stores : Race::Cause::unordered;
}

bool WordCheck::find_races(std::span<const Record> records, std::size_t word, Record mine, unsigned lane) {
  bool found = false;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const Record old = records[index];
    if (!old.overlaps(mine) || !(old.writes() || mine.writes()) || old.warp() < m_horizon) continue;
    Pair pair{records, index, word, old.with(old.lane(), old.bytes() & mine.bytes()), mine, lane};
    const std::optional<Race::Cause> cause = judge_pair(pair);
    if (!cause) continue;
    Party earlier = m_view.party(pair.old);
    earlier.is_one_of_many = !old.writes() && std::ranges::any_of(records, [&](Record other) {
      return other.stamp() == old.stamp() && other.thread() != old.thread() && other.overlaps(old);
    });
    m_listener.found(
        {m_region, word * 4 + std::countr_zero(pair.old.bytes()), earlier, m_view.party(mine), *cause});
    // Work in place does these at every word, and must stay quick.
    found |= cause != Race::Cause::write_after_own_read_only && cause != Race::Cause::write_after_read_only;
  }
  return found;
}

}  // namespace heisen::detectors
