#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "backends/cpu/device/memory/layout.hpp"
#include "backends/cpu/device/memory/region.hpp"
#include "backends/cpu/device/model.hpp"
#include "backends/cpu/device/random.hpp"

namespace heisen::cpu {

/// Every allocation, found by address. Addresses are handed out in ascending order and come round again
/// only after terabytes, so a stale pointer still names the allocation that it came from.
class GlobalMemory {
 public:
  explicit GlobalMemory(OutsideMemory* outside) : m_outside(outside) {}
  GlobalMemory() = default;
  OutsideMemory* outside() const { return m_outside; }

  void reseed(std::uint64_t seed);
  void fill_with_garbage(std::byte* data, std::size_t bytes) { m_garbage.fill_with_garbage(data, bytes); }

  /// Null when there is not enough memory. Heap blocks start with what the last freed one of their
  /// size held, as the hardware's allocator would hand that block back.
  Allocation* allocate(MemoryKind kind, std::size_t bytes, const Origin& origin);
  Allocation& register_host(Address address, std::size_t bytes, const Origin& origin);
  void release(Allocation& allocation, const Origin& origin);
  /// Makes a freed allocation that recurs as good as new.
  void revive(Allocation& allocation);

  /// For virtual memory: see Device.
  Address reserve(std::size_t bytes, std::size_t alignment, Address wanted);
  void unreserve(Address address) { m_reserved.erase(address); }
  bool is_reserved(Address address) const;
  void move(Address from, Address to);

  /// The allocation that holds the address, or whose unowned margin does.
  Allocation* owner(Address address) const {
    const Address slot = (address - layout::global_start) >> layout::slot_shift;
    return slot < m_slots.size() ? m_slots[slot] : registered_owner(address);
  }

  /// Those not freed, by address.
  std::vector<Allocation*> live() const;
  /// The smallest allocations that together fit in `most_bytes`, at the same addresses and without their
  /// attachments. Registered memory, which the program may have freed, is left out.
  GlobalMemory partial_copy(std::size_t most_bytes) const;
  std::size_t device_bytes() const { return m_device_bytes; }
  void set_heap_limit(std::size_t bytes) { m_heap_limit = bytes; }

 private:
  Allocation* registered_owner(Address address) const;
  /// The first of `count` free slots; layout::slot_count when there are none.
  std::size_t take_slots(std::size_t count);
  bool place(Allocation& allocation);
  void fill(Allocation& allocation);
  std::size_t* usage_of(MemoryKind kind);
  void forget_oldest_freed();

  OutsideMemory* m_outside = nullptr;
  std::map<Address, std::unique_ptr<Allocation>> m_allocations;
  std::vector<Allocation*> m_slots;
  std::map<Address, std::size_t> m_reserved;
  std::size_t m_next_slot = 0;
  std::deque<Address> m_freed;
  std::map<std::size_t, std::vector<Buffer>> m_old_heap_blocks;  ///< By size.
  std::size_t m_old_heap_bytes = 0;
  std::size_t m_device_bytes = 0, m_heap_bytes = 0, m_heap_limit = model::default_heap_bytes;
  Random m_garbage;
};

}  // namespace heisen::cpu
