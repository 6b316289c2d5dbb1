#include "backends/cpu/detectors/races/word_check.hpp"

#include <algorithm>
#include <utility>

namespace heisen::detectors {
namespace {

constexpr std::size_t longest_list = 128, longest_exact_list = 96, kept_when_thinning = 32;

/// A thread's launches are small too, but come in hundreds.
std::uint64_t allowance_for_long_lists(const LoggedLaunch& launch) {
  constexpr WarpId most_warps = 16;
  return launch.warp_count > most_warps || launch.task->is_launched_by_thread() ? 1 << 10 : 1 << 19;
}

Record without_bytes(Record record, unsigned bytes) {
  bytes = record.bytes() & ~bytes;
  return bytes != 0 ? record.with(record.lane(), bytes) : Record();
}

bool same_but_for_bytes(Record one, Record other) {
  return one.with(one.lane(), 0) == other.with(other.lane(), 0);
}

/// Whether all that conflicts with the old record conflicts with the new one too.
bool outranks(Record mine, Record old) {
  return !mine.is_strong() && (mine.writes() || (!old.writes() && old.is_read_only() <= mine.is_read_only()));
}

bool is_strong_write(Record record) { return record.is_strong() && record.writes(); }

}  // namespace

/// A later access must not replace one that shows who has observed a write, unless it says as much. An
/// overtaken write needs no witness, unless another strong access could race with it.
bool WordCheck::stays_as_witness(std::span<const Record> records, std::size_t index, Record mine) const {
  const Record old = records[index];
  if (!is_witness(old) || !m_view.launch.has_warp(old.warp())) return false;
  const std::vector<Stamp>& stamps = m_view.launch.stamps;
  if (old.thread() == mine.thread() && stamps[old.stamp()].time == stamps[mine.stamp()].time &&
      is_witness(mine))
    return false;
  return std::ranges::any_of(records.first(index), [&](Record write) {
    if (!is_strong_write(write) || !write.overlaps(old) || is_dead(write)) return false;
    return !write.overtaken() || !m_strong_alike || write.strength() == Strength::volatile_access;
  });
}

Record WordCheck::age(std::span<const Record> records, std::size_t index, Record mine, unsigned lane) {
  const Record old = records[index];
  if (old == Record() || is_dead(old)) return {};
  const unsigned bytes = old.bytes() & mine.bytes();
  if (bytes == 0) return old;
  const bool overtakes = mine.writes() && old.writes() && bytes == old.bytes() && is_witness(mine) &&
                         are_atomic_together(old, mine);
  const bool in_block = m_view.order.has_warp(old.warp());
  // A block-scope access in this block would race with a strong one from outside, and not with `mine`.
  if (is_alike(old, mine) && (in_block || !mine.is_strong() || !m_has_narrow_scopes) &&
      ((overtakes && in_block) || m_view.follows(old.with(old.lane(), bytes), lane)) &&
      !stays_as_witness(records, index, mine))
    return without_bytes(old, bytes);
  return overtakes ? old.as_overtaken() : old;
}

bool WordCheck::displace_peers(Record mine) {
  if (mine.is_strong() && !mine.writes()) return true;
  std::vector<Record>& records = m_scratch;
  const bool overtakes = is_witness(mine);
  bool has_overtaken_peer = false;
  Record *first = nullptr, *second = nullptr;
  for (Record& old : records) {
    const bool is_peer =
        (mine.bytes() & ~old.bytes()) == 0 && m_view.launch.has_warp(old.warp()) && is_alike(old, mine);
    if (!is_peer) {
      // Whoever follows this read has the writes before it behind them, and may yet race with `mine`.
      if (mine.is_strong() && is_witness(old)) first = second = nullptr;
    } else if (old.overtaken()) {
      // One from another block is kept for block-scope accesses to race with.
      if (overtakes && std::exchange(has_overtaken_peer, true) &&
          !stays_as_witness(records, &old - records.data(), mine))
        old = without_bytes(old, mine.bytes());
    } else if (second == nullptr) {
      (first == nullptr ? first : second) = &old;
    }
  }
  if (second == nullptr || (m_fine_order && m_history.has_room())) return true;
  if (!overtakes && !lies_further(*first, *second, mine)) return false;
  *second = without_bytes(*second, mine.bytes());
  return true;
}

void WordCheck::insert(Record mine, unsigned lane) {
  std::vector<Record>& records = m_scratch;
  if (const auto twin =
          std::ranges::find_if(records, [&](Record old) { return same_but_for_bytes(old, mine); });
      twin != records.end() && !(mine.is_strong() && twin->overlaps(mine))) {
    *twin = mine.with(mine.lane(), twin->bytes() | mine.bytes());
    return;
  }
  if (!displace_peers(mine)) return;
  std::erase(records, Record());
  if (records.size() == 3) {
    const auto is_outranked = [&](Record old) {
      return (old.bytes() & ~mine.bytes()) == 0 && outranks(mine, old) && m_view.follows(old, lane);
    };
    const bool needs_witnesses =
        std::ranges::any_of(records, [&](Record old) { return is_strong_write(old) && !is_outranked(old); });
    std::erase_if(records,
                  [&](Record old) { return !(needs_witnesses && is_witness(old)) && is_outranked(old); });
  }
  const bool is_too_long =
      records.size() > longest_exact_list &&
      (m_view.launch.spent_on_long_lists += records.size()) > allowance_for_long_lists(m_view.launch);
  if (is_too_long || (records.size() > 4 && !m_history.has_room())) thin(mine);
  records.push_back(mine);
}

/// Keeps, of the records like `mine`, the first, the furthest from it, and the newest.
void WordCheck::thin(Record mine) {
  std::vector<Record>& records = m_scratch;
  const std::size_t newest =
      records.size() - (m_history.has_room() ? std::min(records.size(), kept_when_thinning) : 0);
  Record first;
  unsigned furthest = 0, seen = 0;
  std::size_t last_lost_witness = 0;
  for (std::size_t index = 0; index < newest; ++index) {
    Record& old = records[index];
    if (old.sort() != mine.sort() || (old.bytes() & ~mine.bytes()) != 0) continue;
    if (seen++ == 0) first = old;
    const bool comparable = m_view.launch.has_warp(first.warp()) && m_view.launch.has_warp(old.warp());
    const unsigned distance = comparable ? m_view.distance(first, old) : 3;
    if (seen > 2 && distance <= furthest) {
      if (is_witness(old)) last_lost_witness = index;
      old = {};
    }
    furthest = seen == 1 ? 0 : std::max(furthest, distance);
  }
  // Who has observed the strong writes before it is now forgotten, so all are taken to have.
  std::ranges::replace_if(std::span(records).first(last_lost_witness), is_strong_write, Record());
  std::erase(records, Record());
}

/// A read has nothing to prune but its own thread's last one, until the list has grown.
bool WordCheck::append_quickly(History::List& list, Record mine) {
  if (mine.writes() || list.records.size() >= list.tidy_at || !m_history.has_room()) return false;
  if (m_region.space == cpu::Space::shared && list.period != m_period) return false;
  std::vector<Record>& records = list.records;
  const auto own = std::find_if(records.rbegin(), records.rend(), [&](Record old) {
    return old.thread() == mine.thread() && old.bytes() == 15 && mine.bytes() == 15 && is_alike(old, mine);
  });
  if (own != records.rend() && m_view.launch.stamps[own->stamp()].lane_shift == 2 &&
      !stays_as_witness(records, records.rend() - own - 1, mine)) {
    *own = mine;
    if (mine.is_strong()) std::rotate(own.base() - 1, own.base(), records.end());
  } else {
    m_history.append(list, mine);
  }
  return true;
}

void WordCheck::assign_scratch(std::size_t word, Cell& cell, Record mine) {
  m_history.assign(cell, m_scratch);
  m_history.store(word, cell);
  if (!cell.has_list()) return;
  History::List& list = m_history.list(cell);
  list.tidy_at = m_fine_order || mine.is_strong() ? std::min(longest_list, 2 * list.records.size() + 8) : 0;
  list.period = m_period;
}

[[gnu::flatten]] const WordCheck::Verdict* WordCheck::judge(std::size_t word, Record mine, unsigned lane) {
  Cell cell = m_history.cell(word);
  m_view.lane_mattered = mine.lane() != lane;
  const std::span<const Record> records = m_history.records(cell);
  const bool raced = find_races(records, word, mine, lane);
  if (cell.has_list() && append_quickly(m_history.list(cell), mine)) return nullptr;

  m_scratch.clear();
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (const Record aged = age(records, index, mine, lane); aged != Record()) m_scratch.push_back(aged);
  }
  insert(mine, lane);
  const Cell before = cell;
  assign_scratch(word, cell, mine);
  return !cell.has_list() && !raced && !m_view.lane_mattered && !before.has_list() ? remember(before, mine)
                                                                                   : nullptr;
}

// A bulk write takes the place of all records, since waiting for it shows nothing of what it followed. A read
// takes the place of its twin's last one, which completes first.
bool WordCheck::judge_for_twin(std::size_t word, Record mine) {
  Cell cell = m_history.cell(word);
  const bool had_list = cell.has_list();
  const std::span<const Record> records = m_history.records(cell);
  const bool raced = find_races(records, word, mine, mine.lane());
  m_scratch.clear();
  if (!mine.writes()) {
    if (had_list && append_quickly(m_history.list(cell), mine)) return false;
    for (std::size_t index = 0; index < records.size(); ++index) {
      if (records[index].thread() == mine.thread() && !records[index].writes()) continue;
      if (const Record aged = age(records, index, mine, mine.lane()); aged != Record())
        m_scratch.push_back(aged);
    }
  }
  insert(mine, mine.lane());
  assign_scratch(word, cell, mine);
  return !raced && !had_list && !cell.has_list();
}

void WordCheck::check_for_twin(std::size_t begin, std::size_t end, Record access) {
  const unsigned lane = access.lane();
  for (std::size_t word = begin / 4; word * 4 < end; ++word) {
    m_history.touch(word);
    const unsigned bytes = bytes_within(word, begin, end);
    const Cell before = m_history.cell(word);
    if (bytes != 15 || access.is_strong()) {
      check(word, access.with(lane, bytes), lane);
    } else if (m_last_change && m_last_change->first.slots == before.slots) {
      m_history.store(word, m_last_change->second);
    } else if (judge_for_twin(word, access)) {
      m_last_change = {before, m_history.cell(word)};
    }
  }
}

}  // namespace heisen::detectors
