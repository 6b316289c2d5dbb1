// Checks one warp's access against the records of each word that it touches, and records it there.
//
// A record goes when a later one of the same sort follows it: whatever races with the old one then races
// with the new. Of concurrent records of one sort, the two that lie furthest apart (in different blocks,
// else warps, else lanes) are enough where only whole barriers order anything, since no thread can follow
// both without following all. In a kernel with finer order all are kept, within a budget for the region. Long
// lists are slow, so only a small launch has an allowance for them. Otherwise a word keeps 96. A race may
// then be missed, but none is made up.
//
// A word's strong records stay in the order in which they were made, so each strong read has observed the
// strong writes before it. It stays as a witness to that for as long as they do. An atomic that observes a
// write overtakes it, and stands for it from then on.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "backends/cpu/detectors/races/atomicity.hpp"
#include "backends/cpu/detectors/races/history.hpp"
#include "backends/cpu/detectors/races/viewpoint.hpp"

namespace heisen::detectors {

class WordCheck {
 public:
  /// Whether the lane's store leaves those bytes of the word as an earlier plain store did.
  using StoresSame = std::function<bool(Record earlier, unsigned lane, std::size_t word, unsigned bytes)>;

  /// Records of warps below `horizon` are dead. `stores_same` may be empty.
  WordCheck(RaceListener& listener, const cpu::Step& step, const cpu::Region& region, History& history,
            Viewpoint& view, WarpId horizon, std::vector<Record>& scratch, StoresSame stores_same)
      : m_listener(listener),
        m_op(step.op),
        m_region(region),
        m_history(history),
        m_view(view),
        m_scratch(scratch),
        m_stores_same(std::move(stores_same)),
        m_horizon(region.space == cpu::Space::shared
                      ? view.order.first_warp() - step.warp.block->rank * view.launch.stride
                      : horizon),
        m_is_private(region.space == cpu::Space::shared && view.launch.blocks_per_cluster == 1),
        m_fine_order(step.grid().kernel.features.fine_order),
        m_strong_alike(std::popcount(step.grid().kernel.features.strong_sorts) <= 1),
        m_has_narrow_scopes((step.grid().kernel.features.strong_sorts & cpu::Features::narrow_scope) != 0),
        m_period(view.order.period(*step.warp.block)) {}

  /// `mine` holds the bytes and the lane; `lane` is the one that really makes the access.
  void check(std::size_t word, Record mine, unsigned lane);

  /// The commonest case: each lane accesses the whole word at its offset.
  void check_words(const cpu::PerLane<std::uint64_t>& offsets, cpu::LaneMask lanes, Record access);
  /// The same for all 32 lanes, on consecutive words.
  void check_consecutive_words(std::size_t first_word, Record access);

  /// For the bytes [begin, end), all by the record's one lane. It is the work of a twin.
  void check_for_twin(std::size_t begin, std::size_t end, Record access);

 private:
  /// What a word's records and an access look like, but for their lanes.
  using Pattern = std::array<std::uint64_t, 4>;
  /// Neighbouring words tend to have the same past. Then they get the same verdict.
  struct Verdict {
    Pattern pattern;
    unsigned placed_slot;     ///< A mask of the slot that gets the new record, if one does.
    unsigned changed_slots;   ///< A mask. The others among them are cleared.
    bool holds_for_any_lane;  ///< It changes nothing, and none of the records is the lane's own.
  };
  static constexpr unsigned most_verdicts = 6;

  static Pattern pattern_of(const Cell& cell, Record mine);
  /// Checks one word in the quickest way that applies, and returns the verdict if it will serve again.
  const Verdict* decide(std::size_t word, Record mine, unsigned lane);
  /// For neighbouring lanes on consecutive words. Returns those whose verdict holds for any lane.
  cpu::LaneMask check_run(std::size_t first_word, cpu::LaneMask lanes, Record access);
  /// Returns the lanes that the verdict fitted. `first_word` is that of the lowest lane.
  cpu::LaneMask apply_in_step(const Verdict& verdict, std::size_t first_word, cpu::LaneMask lanes,
                              Record access);
  const Verdict* judge_plain(const Cell& cell, const Pattern& pattern, Record mine);
  const Verdict* remember(const Cell& before, Record mine);
  const Verdict* keep(const Pattern& pattern, unsigned placed_slot, unsigned changed_slots);

  /// The access, and one of the word's records that it conflicts with.
  struct Pair {
    std::span<const Record> records;
    std::size_t index, word;
    Record old;  ///< `records[index]`, cut down to the bytes that both touch.
    Record mine;
    unsigned lane;
  };

  // What races: conflicts.cpp.
  /// Reports each race, and returns whether the next word must be judged anew for it.
  bool find_races(std::span<const Record> records, std::size_t word, Record mine, unsigned lane);
  std::optional<Race::Cause> judge_pair(Pair& pair);
  std::optional<Race::Cause> judge_volatile(const Pair& pair);
  /// The newest strong record that the access's thread has left on its bytes. Null if there is none.
  const Record* last_of_thread(std::span<const Record> records, Record access) const;
  bool completes_volatile_update(std::span<const Record> before, Record store) const;
  Race::Cause judge_read_only(const Pair& pair);
  bool scopes_cover(Record one, Record other) const;
  bool are_atomic_together(Record one, Record other) const;
  /// A strong read whose value its thread gets to know.
  bool is_witness(Record record) const;
  bool was_observed(const Pair& pair, bool by_volatile_loads);
  bool was_signalled(const Pair& pair);
  bool is_polled(const Pair& pair) const;
  bool overwrites_unseen(const Pair& pair);
  bool is_beside_emulation(Pair& pair);
  bool stores_same(const Pair& pair) const;

  // What is kept: word_check.cpp.
  /// Applies all the rules. Returns the verdict, if it will serve again.
  const Verdict* judge(std::size_t word, Record mine, unsigned lane);
  [[gnu::always_inline]] bool is_dead(Record record) const {
    if (record.warp() < m_horizon) return true;
    return m_is_private && m_view.order.is_settled(record.warp(), m_view.launch.stamps[record.stamp()].time);
  }
  /// Whether the two conflict with just the same accesses.
  [[gnu::always_inline]] bool is_alike(Record old, Record mine) const {
    if (old.sort() != mine.sort()) return false;
    if (mine.is_strong()) return have_one_form(m_view.op_of(old), m_op);
    return old.is_read_only() == mine.is_read_only() || !m_view.launch.has_warp(old.warp());
  }
  /// Of three concurrent records that are alike, whether `mine` is to stay in place of the second.
  [[gnu::always_inline]] bool lies_further(Record first, Record second, Record mine) const {
    return m_view.distance(first, mine) > m_view.distance(first, second);
  }
  /// What remains of an old record once `mine` is there.
  Record age(std::span<const Record> records, std::size_t index, Record mine, unsigned lane);
  bool stays_as_witness(std::span<const Record> records, std::size_t index, Record mine) const;
  /// Puts `mine` among the aged records in the scratch list, if it adds anything.
  void insert(Record mine, unsigned lane);
  /// Drops the peers that `mine` makes needless. Returns false if it is they that make it so.
  bool displace_peers(Record mine);
  void thin(Record mine);
  void assign_scratch(std::size_t word, Cell& cell, Record mine);
  bool append_quickly(History::List& list, Record mine);
  /// Returns whether every word with the same records will fare alike.
  bool judge_for_twin(std::size_t word, Record mine);

  RaceListener& m_listener;
  const cpu::Op& m_op;
  const cpu::Region& m_region;
  History& m_history;
  Viewpoint& m_view;
  std::vector<Record>& m_scratch;
  StoresSame m_stores_same;
  WarpId m_horizon;
  bool m_is_private;  ///< No other block can reach the region, so a barrier of this one ends all races.
  bool m_fine_order;
  bool m_strong_alike;       ///< All strong accesses of the kernel are atomic together.
  bool m_has_narrow_scopes;  ///< Some are not atomic with those of other blocks.
  std::uint64_t m_period;    ///< Changes with the block and with each of its barriers.

  std::array<Verdict, most_verdicts> m_verdicts;
  unsigned m_verdict_count = 0;
  /// A whole word's records before and after `judge_for_twin`.
  std::optional<std::pair<Cell, Cell>> m_last_change;
};

}  // namespace heisen::detectors
