#pragma once

#include <array>
#include <boost/intrusive/list_hook.hpp>
#include <deque>
#include <span>
#include <vector>

#include "backends/cpu/detectors/races/deferred_reads.hpp"
#include "backends/cpu/detectors/races/record.hpp"
#include "backends/cpu/device/memory/region.hpp"

namespace heisen::detectors {

/// A word's records: room for a write and two reads, or the number of a longer list.
struct Cell {
  static constexpr Record list_mark{std::uint64_t{1} << 63};  ///< No record has warp 0.

  std::array<Record, 3> slots;

  bool has_list() const { return slots[0] == list_mark; }
};

/// The accesses by kernels to one region that could still race: at most six bytes for each byte touched,
/// and lists within a budget. Each slot of the cells has a plane of its own, so unused slots take no memory.
class History
    : public cpu::Attachment,
      public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  static constexpr unsigned place = 1;
  static constexpr std::size_t page_words = 1024;

  struct List {
    std::vector<Record> records;
    std::uint32_t tidy_at = 0;  ///< Until it is this long, a record may be appended without pruning others.
    std::uint64_t period = 0;   ///< The barrier interval in which that was decided.
  };

  History(std::size_t bytes, std::uint32_t generation);

  std::uint32_t generation() const { return m_generation; }
  Record* plane(unsigned slot) const { return reinterpret_cast<Record*>(m_planes[slot].data()); }
  Cell cell(std::size_t word) const { return {{plane(0)[word], plane(1)[word], plane(2)[word]}}; }
  /// Call `touch` for the word first.
  void store(std::size_t word, const Cell& cell) {
    for (unsigned slot = 0; slot < cell.slots.size(); ++slot) {
      if (plane(slot)[word] != cell.slots[slot]) plane(slot)[word] = cell.slots[slot];
    }
  }
  void touch(std::size_t word) {
    if (m_touched[word / page_words] == 0) touch_page(word / page_words);
  }
  std::size_t touched_pages() const { return m_touched_pages; }
  bool all_touched() const { return m_touched_pages == m_touched.size(); }

  List& list(const Cell& cell) { return m_lists[cell.slots[1].bits()]; }
  /// Slots may be empty.
  std::span<const Record> records(const Cell& cell) const {
    return cell.has_list() ? std::span<const Record>(m_lists[cell.slots[1].bits()].records) : cell.slots;
  }
  /// Replaces the cell's records, in its own slots if they fit.
  void assign(Cell& cell, std::span<const Record> records);
  void append(List& list, Record record);
  /// Whether lists may grow just to tell concurrent accesses apart.
  bool has_room() const;

  /// The last compare-and-swap of a retry loop that changed the byte, if there was one.
  Record last_swap(std::size_t word, unsigned byte) const {
    return m_swaps.data() != nullptr ? reinterpret_cast<const Record*>(m_swaps.data())[word * 4 + byte]
                                     : Record();
  }
  void note_swap(std::size_t offset, Record swap);

  template <class Visit>
  void for_each(Visit visit) const {
    for_each(0, m_bytes, visit);
  }
  /// Calls `visit(word, record)` for each record of the bytes [begin, end), cut down to those bytes.
  template <class Visit>
  void for_each(std::size_t begin, std::size_t end, Visit visit) const {
    for (std::size_t word = begin / 4; word * 4 < end; ++word) {
      if (m_touched[word / page_words] == 0) {
        word |= page_words - 1;
        continue;
      }
      const Cell own = cell(word);
      for (const Record record : records(own)) {
        if (const unsigned bytes = record.bytes() & bytes_within(word, begin, end))
          visit(word, record.with(record.lane(), bytes));
      }
    }
  }

  DeferredReads deferred;  ///< Those of shared memory that are not recorded yet.

 private:
  void touch_page(std::size_t page);

  std::uint32_t m_generation;
  std::size_t m_bytes, m_words;
  std::array<cpu::Buffer, 3> m_planes;
  cpu::Buffer m_swaps;  ///< A record for each byte. Made when it is first needed.
  std::vector<std::uint8_t> m_touched;
  std::size_t m_touched_pages = 0, m_lowest_page = ~std::size_t{0}, m_advised_page = 0;
  std::deque<List> m_lists;
  std::vector<std::size_t> m_idle_lists;
  std::size_t m_listed_records = 0;
};

}  // namespace heisen::detectors
