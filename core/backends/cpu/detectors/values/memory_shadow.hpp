#pragma once

#include <cstring>

#include "backends/cpu/detectors/values/taint.hpp"
#include "backends/cpu/device/memory/region.hpp"

namespace heisen::detectors {

/// The host writes such memory unseen, so it has no shadow.
inline bool is_host_memory(const cpu::Region* region) {
  return region == nullptr ||
         (region->space == cpu::Space::global && cpu::as_allocation(*region)->host_visible());
}

/// Which bits of a region are defined, and a Tag for each word. A region without one is wholly defined.
/// Zero means never written, and whole defined pages are only marked, so untouched and copied-in memory
/// cost next to nothing.
class MemoryShadow : public cpu::Attachment {
 public:
  static constexpr unsigned place = 0;

  /// `unwritten` is the tag of bytes that nothing has written.
  MemoryShadow(std::size_t bytes, bool defined, Tag unwritten = 0);

  bool is_defined(std::size_t offset, std::size_t bytes) const;
  /// Whether all of it is known to be defined. It looks again now and then, the more seldom the more often it
  /// is asked in vain.
  bool is_known_whole() {
    if (!m_is_whole && ++m_questions == m_next_look) look_at_whole();
    return m_is_whole;
  }
  /// For up to 8 bytes that are aligned to their size.
  std::uint64_t undefined_bits(std::size_t offset, unsigned bytes) const {
    if (is_whole(offset / page_bytes)) return 0;
    std::uint64_t defined = 0;
    std::memcpy(&defined, m_defined.data() + offset, sizeof defined);
    return ~defined & (~std::uint64_t{0} >> (64 - 8 * bytes));
  }
  Taint read(std::size_t offset, unsigned bytes) const;
  void write(std::size_t offset, unsigned bytes, const Taint& taint);

  void define(std::size_t offset, std::size_t bytes);
  /// For up to 32 bytes that are aligned to their size.
  void define_aligned(std::size_t offset, unsigned bytes) {
    if (is_whole(offset / page_bytes)) return;
    std::byte* bits = m_defined.data() + offset;
    if (bytes < 4) bits[0] = bits[bytes - 1] = std::byte{0xFF};
    for (unsigned done = 0; done + 4 <= bytes; done += 4) std::memset(bits + done, 0xFF, 4);
  }
  /// As if never written.
  void forget(std::size_t offset, std::size_t bytes);

  void discard(std::size_t offset, std::size_t bytes) {
    forget(offset, bytes);
    m_has_discards = true;
  }
  bool has_discards() const { return m_has_discards; }

  static void define(const cpu::Span& span) {
    if (auto* shadow = span.region->attachments.find<MemoryShadow>()) shadow->define(span.offset, span.bytes);
  }
  /// Gives `to` the state of `from`; both have regions, and the same length.
  static void copy(const cpu::Span& to, const cpu::Span& from);

 private:
  static constexpr std::size_t page_bytes = 4096;

  bool is_whole(std::size_t page) const { return m_whole_pages.data()[page] != std::byte{0}; }
  /// Spells out the bits of pages that were only marked.
  void open(std::size_t offset, std::size_t bytes);
  void look_at_whole();
  Tag* tags() const { return reinterpret_cast<Tag*>(m_tags.data()); }

  std::size_t m_bytes;
  bool m_has_discards = false, m_is_whole = false;
  std::uint64_t m_questions = 0, m_next_look = 0;
  Tag m_unwritten;
  cpu::Buffer m_defined, m_whole_pages;
  cpu::Buffer m_tags;  ///< Made when the first undefined value is stored.
};

}  // namespace heisen::detectors
