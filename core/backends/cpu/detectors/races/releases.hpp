#pragma once

#include <unordered_map>
#include <vector>

#include "backends/cpu/detectors/races/block_order.hpp"

namespace heisen::detectors {

/// What each word of a region carries from the strong writes that gave it its value to the strong reads
/// that observe it. Atomics continue a release sequence; any other write ends it, unless it is a strong
/// one by the thread that released. Under weak memory, a stale read gets what the word carried then.
class Releases {
 public:
  /// The PTX model also knows patterns of several accesses to the word, and chains of atomics whose scopes
  /// differ. `generous` covers them all: no sequence ends, and only fences and acquisitions need the scope.
  explicit Releases(bool generous = false) : m_is_generous(generous) {}

  bool empty() const { return m_words.empty() && m_pasts.empty(); }

  void read(BlockOrder& order, const cpu::Access& access, unsigned lane) const;
  void write(BlockOrder& order, const cpu::Access& access, unsigned lane);
  void overwrite(const cpu::Access& access);
  /// For when all launches that released here are retired.
  void clear() {
    m_words.clear();
    m_pasts.clear();
  }

 private:
  struct Word {
    std::uint64_t sequence = 0;
    std::uint32_t last_writer = 0;
    const cpu::Op* last_write = nullptr;  ///< A read of another size observes nothing.
    Clock device{};
    Clock completed{};  ///< For a grid's barrier: `device` as it was when all had last arrived.
  };

  /// What a write replaced, for all and for its own block.
  struct Past {
    std::uint64_t moment = 0;
    Word word{};
    WarpId block = no_warp;
    BlockOrder::Released local{};
  };

  void remember(std::size_t index, Past past);

  bool m_is_generous;
  std::unordered_map<std::size_t, Word> m_words;
  std::unordered_map<std::size_t, std::vector<Past>> m_pasts;  ///< The oldest first.
  std::uint64_t m_sequences = 0;
};

}  // namespace heisen::detectors
