#include "backends/cpu/device/memory/global_memory.hpp"

#include <algorithm>
#include <new>

#include "backends/cpu/device/memory/outside_memory.hpp"

namespace heisen::cpu {
namespace {

constexpr std::size_t freed_remembered = 1 << 15;

std::size_t slots_for(std::size_t bytes) { return (bytes + layout::slot_bytes - 1) / layout::slot_bytes + 1; }
std::size_t slot_of(Address address) { return (address - layout::global_start) >> layout::slot_shift; }
Address address_of_slot(std::size_t slot) { return layout::global_start + slot * layout::slot_bytes; }
/// One that is mapped to reserved addresses has no margins.
std::size_t slots_of(const Allocation& allocation) {
  return slots_for(allocation.bytes) - (allocation.base % layout::slot_bytes == 0 ? 1 : 0);
}
std::size_t heap_block_bytes(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

}  // namespace

void GlobalMemory::reseed(std::uint64_t seed) {
  m_garbage = Random(seed);
  m_old_heap_blocks.clear();
  m_old_heap_bytes = 0;
}

Allocation* GlobalMemory::allocate(MemoryKind kind, std::size_t bytes, const Origin& origin) {
  if (m_outside != nullptr) return m_outside->allocate(kind, bytes, origin);
  std::size_t* usage = usage_of(kind);
  const std::size_t limit = kind == MemoryKind::heap ? m_heap_limit : model::memory_bytes;
  if (bytes > limit || (usage != nullptr && *usage > limit - bytes)) return nullptr;

  auto allocation = std::make_unique<Allocation>();
  allocation->kind = kind;
  allocation->bytes = bytes;
  allocation->made = origin;
  try {
    if (!place(*allocation)) return nullptr;
    if (!allocation->host_visible()) fill(*allocation);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  allocation->data = allocation->storage.data();
  std::fill_n(m_slots.begin() + slot_of(allocation->base), slots_for(bytes), allocation.get());
  if (usage != nullptr) *usage += bytes;
  const Address base = allocation->base;
  return (m_allocations[base] = std::move(allocation)).get();
}

bool GlobalMemory::place(Allocation& allocation) {
  for (int attempt = 0; attempt < 64; ++attempt) {
    const std::size_t slot = take_slots(slots_for(allocation.bytes));
    if (slot == layout::slot_count) return false;
    allocation.base = layout::global_start + slot * layout::slot_bytes + layout::slot_bytes / 2;
    if (!allocation.host_visible()) return true;
    allocation.storage =
        Buffer::map_at(reinterpret_cast<void*>(allocation.base), std::max<std::size_t>(allocation.bytes, 1));
    if (allocation.storage.data() != nullptr) return true;
  }
  return false;
}

std::size_t GlobalMemory::take_slots(std::size_t count) {
  std::size_t run = 0;
  for (std::size_t looked = 0; looked < layout::slot_count + count; ++looked) {
    if (m_next_slot == layout::slot_count) m_next_slot = run = 0;
    if (m_next_slot == m_slots.size()) m_slots.push_back(nullptr);
    run = m_slots[m_next_slot] == nullptr && !is_reserved(address_of_slot(m_next_slot)) ? run + 1 : 0;
    ++m_next_slot;
    if (run == count) return m_next_slot - count;
  }
  return layout::slot_count;
}

Address GlobalMemory::reserve(std::size_t bytes, std::size_t alignment, Address wanted) {
  constexpr std::size_t room_to_grow = 1 << 30, most_bytes = layout::slot_count * layout::slot_bytes / 2;
  if (bytes > most_bytes || alignment > most_bytes) return 0;
  bool is_free = wanted >= layout::global_start && wanted % alignment == 0 &&
                 slot_of(wanted) < m_slots.size() && slot_of(wanted + bytes) <= m_slots.size();
  for (Address at = wanted; is_free && at < wanted + bytes; at += layout::slot_bytes)
    is_free = m_slots[slot_of(at)] == nullptr && !is_reserved(at);
  if (!is_free) {
    // The slots around it stay empty, so an overrun has no owner, and a later reservation can follow it.
    const std::size_t slot = take_slots((alignment + bytes + room_to_grow) / layout::slot_bytes);
    if (slot == layout::slot_count) return 0;
    wanted = (address_of_slot(slot) / alignment + 1) * alignment;
  }
  m_reserved[wanted] = bytes;
  return wanted;
}

bool GlobalMemory::is_reserved(Address address) const {
  const auto after = m_reserved.upper_bound(address);
  return after != m_reserved.begin() && address - std::prev(after)->first < std::prev(after)->second;
}

void GlobalMemory::move(Address from, Address to) {
  auto record = m_allocations.extract(from);
  Allocation& allocation = *record.mapped();
  // Its first slots stay its own, for when it comes back.
  if (is_reserved(from)) std::fill_n(m_slots.begin() + slot_of(from), slots_of(allocation), nullptr);
  allocation.base = record.key() = to;
  std::fill_n(m_slots.begin() + slot_of(to), slots_of(allocation), &allocation);
  m_allocations.insert(std::move(record));
}

void GlobalMemory::fill(Allocation& allocation) {
  const bool on_heap = allocation.kind == MemoryKind::heap;
  const std::size_t bytes = on_heap ? heap_block_bytes(allocation.bytes) : allocation.bytes;
  if (const auto old = m_old_heap_blocks.find(bytes); on_heap && old != m_old_heap_blocks.end()) {
    allocation.storage = std::move(old->second.back());
    old->second.pop_back();
    if (old->second.empty()) m_old_heap_blocks.erase(old);
    m_old_heap_bytes -= bytes;
    return;
  }
  allocation.storage = Buffer(bytes);
  if (allocation.kind == MemoryKind::variable) return;
  allocation.untouched_count = (allocation.bytes + Allocation::page_bytes - 1) / Allocation::page_bytes;
  allocation.untouched.assign(allocation.untouched_count, 1);
  allocation.garbage_seed = m_garbage.next();
}

Allocation& GlobalMemory::register_host(Address address, std::size_t bytes, const Origin& origin) {
  auto& allocation = m_allocations[address] = std::make_unique<Allocation>();
  allocation->kind = MemoryKind::registered;
  allocation->base = address;
  allocation->bytes = bytes;
  allocation->data = reinterpret_cast<std::byte*>(address);
  allocation->made = origin;
  return *allocation;
}

void GlobalMemory::release(Allocation& allocation, const Origin& origin) {
  if (m_outside != nullptr) return m_outside->release(allocation, origin);
  if (allocation.kind == MemoryKind::registered) {
    m_allocations.erase(Address{allocation.base});
    return;
  }
  if (std::size_t* usage = usage_of(allocation.kind)) *usage -= allocation.bytes;
  const std::size_t block_bytes = heap_block_bytes(allocation.bytes);
  if (allocation.kind == MemoryKind::heap && m_old_heap_bytes + block_bytes <= m_heap_limit) {
    m_old_heap_blocks[block_bytes].push_back(std::move(allocation.storage));
    m_old_heap_bytes += block_bytes;
  }
  allocation.freed = origin;
  allocation.storage = Buffer();
  allocation.data = nullptr;
  allocation.untouched = std::vector<std::uint8_t>();
  allocation.untouched_count = 0;
  allocation.attachments.clear();
  if (allocation.recurs) return;
  m_freed.push_back(allocation.base);
  if (m_freed.size() > freed_remembered) forget_oldest_freed();
}

void GlobalMemory::revive(Allocation& allocation) {
  fill(allocation);
  allocation.data = allocation.storage.data();
  allocation.freed.reset();
  m_device_bytes += allocation.bytes;
}

void GlobalMemory::forget_oldest_freed() {
  const auto oldest = m_allocations.find(m_freed.front());
  m_freed.pop_front();
  std::fill_n(m_slots.begin() + slot_of(oldest->first), slots_for(oldest->second->bytes), nullptr);
  m_allocations.erase(oldest);
}

Allocation* GlobalMemory::registered_owner(Address address) const {
  if (m_outside != nullptr) return m_outside->owner(address);
  auto after = m_allocations.upper_bound(address);
  if (after == m_allocations.begin()) return nullptr;
  Allocation& allocation = *(--after)->second;
  return address - allocation.base < allocation.bytes ? &allocation : nullptr;
}

std::vector<Allocation*> GlobalMemory::live() const {
  std::vector<Allocation*> result;
  for (const auto& [address, allocation] : m_allocations) {
    if (!allocation->freed) result.push_back(allocation.get());
  }
  return result;
}

GlobalMemory GlobalMemory::partial_copy(std::size_t most_bytes) const {
  GlobalMemory copy;
  copy.m_slots.resize(m_slots.size());
  copy.m_next_slot = m_next_slot;
  copy.m_heap_bytes = m_heap_bytes;
  copy.m_heap_limit = m_heap_limit;
  std::vector<Allocation*> originals = live();
  std::ranges::stable_sort(originals, {}, &Allocation::bytes);
  for (const Allocation* original : originals) {
    if (original->kind == MemoryKind::registered) continue;
    if (original->bytes > most_bytes) break;
    most_bytes -= original->bytes;
    auto& made = copy.m_allocations[original->base] = original->duplicate();
    std::fill_n(copy.m_slots.begin() + slot_of(made->base), slots_of(*made), made.get());
  }
  return copy;
}

std::size_t* GlobalMemory::usage_of(MemoryKind kind) {
  if (kind == MemoryKind::heap) return &m_heap_bytes;
  return kind == MemoryKind::device || kind == MemoryKind::managed ? &m_device_bytes : nullptr;
}

}  // namespace heisen::cpu
