#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/device/attachments.hpp"
#include "backends/cpu/device/code/site.hpp"
#include "backends/cpu/device/device.hpp"
#include "backends/cpu/device/memory/buffer.hpp"

namespace heisen::cpu {

struct Block;
class OutsideMemory;

/// Only instructions name `generic` and `constant`. A constant is a read-only variable in global memory.
enum class Space : std::uint8_t { generic, global, shared, local, parameter, constant };

/// Bytes with bounds of their own: an allocation, one block's shared variable, a warp's stacks, or a
/// launch's parameters.
struct Region {
  Space space = Space::global;
  Address base = 0;  ///< Generic.
  std::size_t bytes = 0;
  std::byte* data = nullptr;
  std::string name{};             ///< A variable's is mangled.
  std::size_t element_bytes = 0;  ///< 0 when unknown.
  bool starts_zeroed = false;     ///< For shared memory.
  Block* block = nullptr;         ///< Whose shared memory it is.
  Attachments attachments{};
};

/// Who allocated or freed: a runtime call, or a thread's malloc or free.
struct Origin {
  HostCall call{};
  Site site{};
};

struct Allocation : Region {
  static constexpr std::size_t page_bytes = 4096;

  MemoryKind kind = MemoryKind::device;
  bool is_variable = false;  ///< Declared in the program, and never freed.
  bool read_only = false;
  bool recurs = false;  ///< A graph's, which each of its launches brings back.
  Origin made{};
  std::optional<Origin> freed{};  ///< A freed allocation keeps its addresses for a while, but no data.
  Buffer storage{};

  /// Pages get their garbage when first touched, so reserving memory costs nothing.
  std::vector<std::uint8_t> untouched{};
  std::size_t untouched_count = 0;
  std::uint64_t garbage_seed = 0;
  OutsideMemory* outside =
      nullptr;  ///< If set, it fills the pages, for as long as `untouched_count` is not 0.

  bool host_visible() const {
    return kind == MemoryKind::pinned || kind == MemoryKind::managed || kind == MemoryKind::registered;
  }

  bool has_untouched_pages() { return std::atomic_ref(untouched_count).load(std::memory_order_acquire) != 0; }
  /// Call it before using `data`, from any thread. Pages that an overwrite covers whole need no garbage.
  void touch(std::size_t offset, std::size_t count, bool overwrites = false) {
    if (has_untouched_pages() && count != 0) touch_pages(offset, count, overwrites);
  }

  /// Takes its addresses, name, kind and origin, and nothing that it holds.
  void copy_facts(const Allocation& other);
  /// With the same contents in storage of its own, and no attachments.
  std::unique_ptr<Allocation> duplicate() const;

 private:
  void touch_pages(std::size_t offset, std::size_t count, bool overwrites);
};

/// Null unless the region is global memory.
inline Allocation* as_allocation(Region& region) {
  return region.space == Space::global ? static_cast<Allocation*>(&region) : nullptr;
}
inline const Allocation* as_allocation(const Region& region) {
  return region.space == Space::global ? static_cast<const Allocation*>(&region) : nullptr;
}

/// Part of a region. The region is null for ordinary host memory.
struct Span {
  Region* region = nullptr;
  std::size_t offset = 0, bytes = 0;

  std::byte* data() const { return region->data + offset; }
};

}  // namespace heisen::cpu
