#include "backends/gpu/mirror/unwritten.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/values/memory_shadow.hpp"

namespace heisen::mirror {
namespace {

using detectors::MemoryShadow;
using detectors::Taint;

constexpr std::size_t shadow_page = cpu::Allocation::page_bytes;

/// Calls `visit(offset, bytes, taint)` for each word of the range that has an undefined bit.
template <class Visit>
void for_each_undefined(const Piece& piece, std::size_t offset, std::size_t bytes, Visit visit) {
  const auto* shadow = piece.attachments.find<MemoryShadow>();
  const std::size_t end = std::min(offset + bytes, piece.bytes);
  if (shadow == nullptr || shadow->is_defined(offset, end - offset)) return;
  for (; offset < end; offset += 4) {
    const auto size = static_cast<unsigned>(std::min<std::size_t>(4, end - offset));
    if (const Taint taint = shadow->read(offset, size); taint.bits != 0) visit(offset, size, taint);
  }
}

void define_what_lost_its_poison(Piece& piece, std::size_t start, std::size_t bytes) {
  for_each_undefined(piece, start, bytes, [&](std::size_t offset, unsigned size, const Taint& taint) {
    bool is_poison = piece.poison.has_value();
    for (unsigned byte = 0; is_poison && byte < size; ++byte)
      is_poison =
          (taint.bits >> 8 * byte & 0xFF) == 0 || piece.data[offset + byte] == std::byte{*piece.poison};
    if (taint.tag == 0 && !is_poison) piece.attachments.find<MemoryShadow>()->define(offset, size);
  });
}

}  // namespace

Unwritten::Unwritten(Memory& memory) : m_memory(memory) { memory.on_fetch = define_what_lost_its_poison; }

void Unwritten::add(Piece& piece, std::uint8_t poison) {
  piece.poison = poison;
  piece.attachments.get<MemoryShadow>(piece.bytes, false);
  m_shadowed.insert(piece.base);
}

void Unwritten::define(const cpu::Span& span) {
  if (span.region != nullptr) MemoryShadow::define(span);
}

void Unwritten::define_all() {
  const auto define_piece = [](Piece& piece) {
    piece.attachments.drop<MemoryShadow>();
    piece.spoilt_pages.clear();
  };
  for (Piece* piece : m_memory.open_pieces()) define_piece(*piece);
  for (const Address address : std::exchange(m_shadowed, {}))
    if (Piece* piece = m_memory.find(address)) define_piece(*piece);
  m_has_spoilt_pages = false;
}

void Unwritten::after_whole_launch() {
  for (Piece* piece : m_memory.open_pieces()) {
    if (piece->attachments.find<MemoryShadow>() == nullptr) continue;
    m_shadowed.insert(piece->base);
    for (const std::size_t page : piece->pages) {
      bool is_spoilt = false;
      for_each_undefined(*piece, page * shadow_page, shadow_page,
                         [&](std::size_t, unsigned, const Taint& taint) { is_spoilt |= taint.tag != 0; });
      if (is_spoilt) piece->spoilt_pages.insert(page);
      m_has_spoilt_pages |= is_spoilt;
    }
  }
}

void Unwritten::after_part_of_launch() {
  constexpr std::size_t most_kept = 1 << 16;
  struct Word {
    Piece* piece;
    std::size_t offset;
    unsigned bytes;
    Taint taint;
  };
  std::vector<Word> kept;
  // What an earlier launch has spoilt cannot be told from this one's.
  if (m_has_spoilt_pages) return define_all();
  for (Piece* piece : m_memory.open_pieces()) {
    for (const std::size_t page : piece->pages) {
      for_each_undefined(*piece, page * shadow_page, shadow_page,
                         [&](std::size_t offset, unsigned bytes, const Taint& taint) {
                           if (taint.tag != 0 && kept.size() < most_kept)
                             kept.push_back({piece, offset, bytes, taint});
                         });
    }
  }
  define_all();
  for (const auto& [piece, offset, bytes, taint] : kept)
    piece->attachments.get<MemoryShadow>(piece->bytes, true).write(offset, bytes, taint);
  after_whole_launch();
}

std::vector<cpu::Span> Unwritten::spoilt_parts(const cpu::Span& span) {
  std::vector<cpu::Span> parts;
  if (span.region == nullptr) return parts;
  const std::set<std::size_t>& pages = static_cast<Piece*>(span.region)->spoilt_pages;
  const std::size_t end = span.offset + span.bytes;
  for (auto page = pages.lower_bound(span.offset / shadow_page);
       page != pages.end() && *page * shadow_page < end; ++page) {
    const std::size_t first = std::max(span.offset, *page * shadow_page);
    parts.push_back({span.region, first, std::min(end, (*page + 1) * shadow_page) - first});
  }
  return parts;
}

}  // namespace heisen::mirror
