#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "backends/cpu/device/memory/global_memory.hpp"
#include "backends/cpu/device/memory/outside_memory.hpp"
#include "backends/cpu/device/observer.hpp"

namespace heisen::detectors {

/// Global memory as a launch found it: as it is now, but for the pages that were kept before the launch first
/// wrote to them.
class StartingMemory {
 public:
  explicit StartingMemory(const cpu::GlobalMemory& memory) : m_memory(memory) {}

  /// False once the launch has written too much.
  bool is_known() const { return m_bytes <= most_bytes; }

  /// For one that writes to global memory, from the observer's hook.
  void keep(const cpu::Access& access);
  /// Any span may be given, before it is written.
  void keep(const cpu::Span& span);
  void keep_freed(cpu::Allocation& block);

 private:
  friend class MemoryCopy;
  static constexpr std::size_t most_bytes = 64 << 20, page_bytes = cpu::Allocation::page_bytes;

  /// Null if the page has been kept already, or cannot be.
  std::vector<std::byte>* keep_page(cpu::Allocation& allocation, std::size_t offset);

  const cpu::GlobalMemory& m_memory;
  std::unordered_map<cpu::Address, std::vector<std::byte>> m_pages;
  std::array<cpu::Address, 64> m_recent{};  ///< A direct-mapped cache of its keys.
  std::set<cpu::Address> m_freed;
  std::size_t m_bytes = 0;
};

/// A private copy of that memory, made page by page as it is used.
class MemoryCopy final : public cpu::OutsideMemory {
 public:
  explicit MemoryCopy(const StartingMemory& start) : m_start(start) {}

  cpu::GlobalMemory& memory() { return m_memory; }

  cpu::Allocation* owner(cpu::Address address) override;
  cpu::Allocation* allocate(cpu::MemoryKind kind, std::size_t bytes, const cpu::Origin& origin) override;
  void release(cpu::Allocation& allocation, const cpu::Origin& origin) override;
  cpu::Allocation* find_variable(const ptx::Variable& /*variable*/) override { return nullptr; }
  void fetch(cpu::Allocation& allocation, std::size_t offset, std::size_t count) override;

 private:
  const StartingMemory& m_start;
  std::map<cpu::Address, cpu::Allocation> m_copies, m_own;
  std::size_t m_own_bytes = 0;
  cpu::GlobalMemory m_memory{this};
};

}  // namespace heisen::detectors
