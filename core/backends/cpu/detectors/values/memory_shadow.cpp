#include "backends/cpu/detectors/values/memory_shadow.hpp"

#include <algorithm>
#include <bit>

namespace heisen::detectors {
namespace {

/// Room for a widened load, and for reading eight bytes at a time.
constexpr std::size_t slack = 40;

/// Calls `visit(offset, bytes)` for the part of the range in each page.
template <class Visit>
void for_each_piece(std::size_t offset, std::size_t bytes, std::size_t page_bytes, Visit visit) {
  for (const std::size_t end = offset + bytes; offset < end; offset += bytes) {
    bytes = std::min(end - offset, page_bytes - offset % page_bytes);
    visit(offset, bytes);
  }
}

}  // namespace

MemoryShadow::MemoryShadow(std::size_t bytes, bool defined, Tag unwritten)
    : m_bytes(bytes),
      m_unwritten(unwritten),
      m_defined(bytes + slack),
      m_whole_pages(bytes / page_bytes + 2) {
  if (defined) define(0, bytes);
}

bool MemoryShadow::is_defined(std::size_t offset, std::size_t bytes) const {
  bool defined = true;
  for_each_piece(offset, bytes, page_bytes, [&](std::size_t start, std::size_t count) {
    if (!defined || is_whole(start / page_bytes)) return;
    // All bytes equal the first exactly when the range equals itself moved by one.
    const std::byte* bits = m_defined.data() + start;
    defined = bits[0] == std::byte{0xFF} && std::memcmp(bits, bits + 1, count - 1) == 0;
  });
  return defined;
}

Taint MemoryShadow::read(std::size_t offset, unsigned bytes) const {
  const std::uint64_t bits = undefined_bits(offset, bytes);
  if (bits == 0 || tags() == nullptr) return {bits, bits != 0 ? m_unwritten : 0};
  const Tag low = static_cast<std::uint32_t>(bits) != 0 ? tags()[offset / 4] : 0;
  const Tag high = (bits >> 32) != 0 ? tags()[offset / 4 + 1] : 0;
  return {bits, (low | high) != 0 ? worse(low, high) : m_unwritten};
}

void MemoryShadow::write(std::size_t offset, unsigned bytes, const Taint& taint) {
  if (taint.bits == 0) return define(offset, bytes);
  open(offset, bytes);
  const std::uint64_t defined = ~taint.bits;
  std::memcpy(m_defined.data() + offset, &defined, bytes);
  if (tags() == nullptr && taint.tag == 0) return;
  if (tags() == nullptr) m_tags = cpu::Buffer(m_bytes + slack);
  std::fill_n(tags() + offset / 4, (bytes + 3) / 4, taint.tag);
}

void MemoryShadow::define(std::size_t offset, std::size_t bytes) {
  for_each_piece(offset, bytes, page_bytes, [&](std::size_t start, std::size_t count) {
    const std::size_t page = start / page_bytes;
    if (count == std::min(page_bytes, m_bytes - page * page_bytes)) m_whole_pages.data()[page] = std::byte{1};
    if (!is_whole(page)) std::memset(m_defined.data() + start, 0xFF, count);
  });
}

void MemoryShadow::forget(std::size_t offset, std::size_t bytes) {
  if (bytes == 0) return;
  open(offset, bytes);
  std::memset(m_defined.data() + offset, 0, bytes);
  if (tags() != nullptr) std::fill(tags() + offset / 4, tags() + (offset + bytes + 3) / 4, 0);
}

void MemoryShadow::look_at_whole() {
  m_is_whole = is_defined(0, m_bytes);
  m_next_look *= 2;
}

void MemoryShadow::open(std::size_t offset, std::size_t bytes) {
  m_is_whole = false;
  m_questions = 0;
  m_next_look = 1 + m_bytes / 256;
  for (std::size_t page = offset / page_bytes; page * page_bytes < offset + bytes; ++page) {
    if (!is_whole(page)) continue;
    m_whole_pages.data()[page] = std::byte{0};
    std::memset(m_defined.data() + page * page_bytes, 0xFF,
                std::min(page_bytes, m_bytes - page * page_bytes));
  }
}

void MemoryShadow::copy(const cpu::Span& to, const cpu::Span& from) {
  const MemoryShadow* source = from.region->attachments.find<MemoryShadow>();
  for_each_piece(from.offset, from.bytes, page_bytes, [&](std::size_t start, std::size_t count) {
    const std::size_t target_start = to.offset + (start - from.offset);
    if (source == nullptr || source->is_defined(start, count)) {
      if (auto* target = to.region->attachments.find<MemoryShadow>()) target->define(target_start, count);
      return;
    }
    auto& target = to.region->attachments.get<MemoryShadow>(to.region->bytes, true);
    const unsigned step = (start | target_start | count) % 4 == 0 ? 4 : 1;
    for (std::size_t done = 0; done < count; done += step)
      target.write(target_start + done, step, source->read(start + done, step));
  });
}

}  // namespace heisen::detectors
