// The recent writes to global and shared memory: for each word, who wrote it, what it held before, and who
// has read that write. Memory itself holds the latest values.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "backends/cpu/detectors/races/clock.hpp"
#include "backends/cpu/device/memory/region.hpp"

namespace heisen::detectors {

class WriteLog {
 public:
  /// Some lanes of a warp, at one of its times.
  struct Epoch {
    WarpId warp = no_warp;
    cpu::LaneMask lanes = 0;
    Time time = 0;
  };
  struct Author {
    Epoch epoch{};
    WarpId block = no_warp, cluster = no_warp;  ///< Their first warps.
    const cpu::Op* op = nullptr;
  };
  struct Write {
    std::uint64_t moment = 0;
    Author author{};
    std::uint32_t earlier = 0;  ///< Links are one more than an index, or 0.
    std::array<std::byte, 4> replaced{};
    std::uint32_t last_reader = 0;
    std::uint8_t readers = 0;
    bool is_public = false;  ///< No thread can read what came before it.
  };
  struct Line {
    static constexpr std::size_t bytes = 128, words = bytes / 4;

    WarpId owner = no_warp;  ///< The block whose shared memory it is.
    std::array<std::uint32_t, words> newest{};
    std::array<std::byte, bytes> values{};  ///< As last seen.
    Clock from_host{};                      ///< What the host may have known when it last wrote here.
  };

  /// The moment of the latest write.
  std::uint64_t now() const { return m_now; }
  bool empty() const { return m_lines.empty(); }
  bool is_full() const { return m_writes.size() + m_lines.size() >= capacity; }
  void clear();

  /// The line of that offset; null when the log has nothing on it.
  Line* find(const cpu::Region& region, std::size_t offset, WarpId owner);
  Line& start(const cpu::Region& region, std::size_t offset, WarpId owner);
  /// Logs as public whatever has changed the span's words behind the log's back. True if anything has.
  bool catch_up(Line& line, const cpu::Span& span);
  /// For bytes that no thread is about to write, but a copy.
  void publish(const cpu::Span& span, WarpId owner);
  /// One thread's write, within the line. Returns its moment.
  std::uint64_t add(Line& line, const cpu::Span& span, const std::byte* value, const Author& author);

  Write* newest(const Line& line, std::size_t word) { return at(line.newest[word % Line::words]); }
  Write* before(const Write& write) { return at(write.earlier); }
  /// The write that the word held at that moment; null if that is not in the log.
  Write* current_at(const Line& line, std::size_t word, std::uint64_t moment);
  /// Copies what the span held at that moment.
  void read(const Line& line, const cpu::Span& span, std::uint64_t moment, std::byte* value);

  /// A write that many have read becomes public.
  void note_reader(Write& write, const Epoch& reader);
  template <class Test>
  bool any_reader(const Write& write, Test test) const {
    for (std::uint32_t link = write.last_reader; link != 0; link = m_readers[link - 1].earlier) {
      if (test(m_readers[link - 1].epoch)) return true;
    }
    return false;
  }

 private:
  static constexpr std::size_t capacity = 1 << 17;

  struct Reader {
    Epoch epoch{};
    std::uint32_t earlier = 0;
  };

  Write* at(std::uint32_t link) { return link != 0 ? &m_writes[link - 1] : nullptr; }
  Write& append(Line& line, std::size_t word);

  std::uint64_t m_now = 0;
  std::unordered_map<const std::byte*, Line> m_lines;  ///< By where their bytes lie.
  std::vector<Write> m_writes;
  std::vector<Reader> m_readers;
  /// The last look-up. The lanes of an access mostly repeat it.
  const std::byte* m_last_key = nullptr;
  Line* m_last_line = nullptr;
};

/// The words that a span touches are [first_word, end_word).
inline std::size_t first_word(const cpu::Span& span) { return span.offset / 4; }
inline std::size_t end_word(const cpu::Span& span) { return (span.offset + span.bytes + 3) / 4; }

}  // namespace heisen::detectors
