#include "backends/cpu/detectors/remedies/starting_memory.hpp"

#include <algorithm>
#include <cstring>

namespace heisen::detectors {
namespace {

/// For what a copy allocates itself, beside the executor's other windows; see layout.hpp.
constexpr cpu::Address own_window = 0x1900'0000'0000, own_spacing = 16 << 20;
constexpr std::size_t bookkeeping_bytes = 128;

}  // namespace

std::vector<std::byte>* StartingMemory::keep_page(cpu::Allocation& allocation, std::size_t offset) {
  const std::size_t start = offset / page_bytes * page_bytes;
  const cpu::Address page = allocation.base + start;
  cpu::Address& recent = m_recent[page * 0x9E3779B97F4A7C15 >> 58];
  if (recent == page || !is_known()) return nullptr;
  recent = page;
  const auto [entry, is_new] = m_pages.try_emplace(page);
  if (!is_new) return nullptr;
  const std::size_t bytes = std::min(page_bytes, allocation.bytes - start);
  allocation.touch(start, bytes);
  entry->second.assign(allocation.data + start, allocation.data + start + bytes);
  m_bytes += bytes + bookkeeping_bytes;
  if (is_known()) return &entry->second;
  m_pages = {};
  return nullptr;
}

void StartingMemory::keep(const cpu::Access& access) {
  cpu::Allocation& allocation = *cpu::as_allocation(access.region);
  const cpu::Op& op = access.op;
  if (op.code != cpu::Code::atomic && access.contiguous)
    return keep({&allocation, access.offsets[0], std::size_t{cpu::warp_size} * op.access_bytes()});
  for (const unsigned lane : cpu::EachLane(access.writing)) {
    std::vector<std::byte>* page = keep_page(allocation, access.offsets[lane]);
    if (page == nullptr || op.code != cpu::Code::atomic) continue;
    // An atomic has taken effect already, but each lane holds what it found. The first to come found the
    // start.
    for (unsigned other = cpu::warp_size; other-- > lane;) {
      const std::size_t offset = access.offsets[other];
      if (!cpu::has_lane(access.writing, other) || offset / page_bytes != access.offsets[lane] / page_bytes)
        continue;
      for (unsigned element = 0; element < op.elements; ++element) {
        const std::uint64_t old = access.frame.get(op.rows[element], op.element_bytes * 8, other);
        std::memcpy(page->data() + offset % page_bytes + std::size_t{element} * op.element_bytes, &old,
                    op.element_bytes);
      }
    }
  }
}

void StartingMemory::keep(const cpu::Span& span) {
  cpu::Allocation* allocation = span.region != nullptr ? cpu::as_allocation(*span.region) : nullptr;
  if (allocation == nullptr || span.bytes == 0) return;
  for (std::size_t page = span.offset / page_bytes; page <= (span.offset + span.bytes - 1) / page_bytes;
       ++page)
    keep_page(*allocation, page * page_bytes);
}

void StartingMemory::keep_freed(cpu::Allocation& block) {
  keep({&block, 0, block.bytes});
  if (is_known()) m_freed.insert(block.base);
}

cpu::Allocation* MemoryCopy::owner(cpu::Address address) {
  if (const auto own = m_own.find(address / own_spacing); own != m_own.end()) return &own->second;
  const cpu::Allocation* original = m_start.m_memory.owner(address);
  if (original == nullptr) return nullptr;
  const auto [entry, is_new] = m_copies.try_emplace(original->base);
  cpu::Allocation& copy = entry->second;
  if (!is_new) return &copy;

  copy.copy_facts(*original);
  if (!m_start.m_freed.contains(original->base)) copy.freed = original->freed;
  if (copy.freed) return &copy;
  copy.storage = cpu::Buffer(copy.bytes);
  copy.data = copy.storage.data();
  copy.untouched_count = (copy.bytes + cpu::Allocation::page_bytes - 1) / cpu::Allocation::page_bytes;
  copy.untouched.assign(copy.untouched_count, 1);
  copy.outside = this;
  return &copy;
}

void MemoryCopy::fetch(cpu::Allocation& allocation, std::size_t offset, std::size_t count) {
  constexpr std::size_t page_bytes = cpu::Allocation::page_bytes;
  for (std::size_t page = offset / page_bytes; page <= (offset + count - 1) / page_bytes; ++page) {
    if (allocation.untouched[page] == 0) continue;
    const std::size_t start = page * page_bytes, bytes = std::min(page_bytes, allocation.bytes - start);
    if (const auto kept = m_start.m_pages.find(allocation.base + start); kept != m_start.m_pages.end()) {
      std::ranges::copy(kept->second, allocation.data + start);
    } else {
      cpu::Allocation& original = *m_start.m_memory.owner(allocation.base);
      original.touch(start, bytes);
      std::copy_n(original.data + start, bytes, allocation.data + start);
    }
    allocation.untouched[page] = 0;
    --allocation.untouched_count;
  }
}

cpu::Allocation* MemoryCopy::allocate(cpu::MemoryKind kind, std::size_t bytes, const cpu::Origin& origin) {
  constexpr std::size_t most_own = cpu::layout::window_bytes / own_spacing;
  if (bytes > cpu::model::default_heap_bytes - m_own_bytes || m_own.size() == most_own) return nullptr;
  m_own_bytes += bytes;
  const cpu::Address base = own_window + m_own.size() * own_spacing + own_spacing / 4;
  cpu::Allocation& allocation = m_own[base / own_spacing];
  allocation.base = base;
  allocation.bytes = bytes;
  allocation.kind = kind;
  allocation.made = origin;
  allocation.storage = cpu::Buffer(bytes);
  allocation.data = allocation.storage.data();
  return &allocation;
}

void MemoryCopy::release(cpu::Allocation& allocation, const cpu::Origin& origin) {
  if (m_own.contains(allocation.base / own_spacing)) m_own_bytes -= allocation.bytes;
  allocation.freed = origin;
  allocation.storage = {};
  allocation.data = nullptr;
  allocation.untouched_count = 0;
  allocation.attachments.clear();
}

}  // namespace heisen::detectors
