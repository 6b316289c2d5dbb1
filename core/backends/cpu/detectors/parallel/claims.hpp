// Keeps the threads of a parallel pass out of each other's global memory.
//
// An allocation that a launch writes has an owner for each word, or for each half or byte if the launch
// stores such. A thread claims what it is about to touch: to write, it must be the only one there, and to
// read, no other may have written. Whether some claim fails does not depend on the order in which they are
// made. And as a claim comes before its access, the host's threads never race. An allocation that is only
// read needs no owners, and that is what each is taken for until a write shows otherwise.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "backends/cpu/device/observer.hpp"

namespace heisen::detectors {

/// Thrown when the pass cannot vouch for the launch.
struct Doubt {};
/// Thrown when it must begin again, with owners for one more allocation or with finer ones.
struct Restart {};

/// The owners of one allocation, and what it held before. Any thread may claim.
class Ledger {
 public:
  /// Threads are numbered from 1, and below this.
  static constexpr std::uint32_t most_threads = 1U << 30;
  /// A read in this name conflicts with every write, as a non-coherent or asynchronous one does.
  static constexpr std::uint32_t nobody = most_threads;

  /// `grain` is the bytes that share an owner; 0 for an allocation that is only read.
  Ledger(cpu::Allocation& memory, unsigned grain, std::uint64_t threads);

  const cpu::Allocation& memory() const { return m_memory; }
  unsigned grain() const { return m_grain; }

  /// Returns the lanes that read only what they have written; empty if a claim fails.
  std::optional<cpu::LaneMask> claim(const cpu::Access& access, std::uint32_t first_thread);
  bool claim_for_nobody(const cpu::Span& read);

  // These are for when all threads have ended.
  void undo();
  void define_written();

 private:
  struct PageState;
  class PageLock;

  std::uint32_t* owners(std::size_t offset) const {
    return reinterpret_cast<std::uint32_t*>(m_owners.data()) + (offset >> m_shift);
  }
  PageState& state_of(std::size_t page) const;
  std::size_t bytes_in(std::size_t page) const;
  void save(std::size_t page);

  cpu::Allocation& m_memory;
  unsigned m_grain, m_shift;
  cpu::Buffer m_owners, m_before, m_pages;
  std::mutex m_mutex;
  std::vector<std::size_t> m_saved;
};

/// The ledgers of one launch.
class Claims {
 public:
  explicit Claims(const cpu::Task& launch, std::uint64_t threads) : m_launch(launch), m_threads(threads) {}

  /// `grain` is what a write needs, or 0 for a read. Throws Restart or Doubt.
  Ledger& ledger_for(cpu::Allocation& memory, unsigned grain);

  /// Puts memory back as it was, and keeps only what was learnt of the grains.
  void undo();
  void define_written();

 private:
  const cpu::Task& m_launch;
  std::uint64_t m_threads;
  std::mutex m_mutex;
  std::map<const cpu::Allocation*, Ledger> m_ledgers;
  std::map<const cpu::Allocation*, unsigned> m_grains;
};

}  // namespace heisen::detectors
