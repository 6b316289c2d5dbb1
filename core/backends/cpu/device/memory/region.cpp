#include "backends/cpu/device/memory/region.hpp"

#include <algorithm>
#include <thread>

#include "backends/cpu/device/memory/outside_memory.hpp"
#include "backends/cpu/device/random.hpp"

namespace heisen::cpu {
namespace {

/// The states of a page. It starts as `fresh`.
enum : std::uint8_t { filled, fresh, being_filled };

}  // namespace

void Allocation::touch_pages(std::size_t offset, std::size_t count, bool overwrites) {
  if (outside != nullptr) return outside->fetch(*this, offset, count);
  if (overwrites) storage.expect_use(offset, count);
  for (std::size_t page = offset / page_bytes; page <= (offset + count - 1) / page_bytes; ++page) {
    const std::atomic_ref state(untouched[page]);
    std::uint8_t seen = state.load(std::memory_order_acquire);
    if (seen != fresh || !state.compare_exchange_strong(seen, being_filled)) {
      while (state.load(std::memory_order_acquire) != filled) std::this_thread::yield();
      continue;
    }
    const std::size_t start = page * page_bytes, end = std::min(start + page_bytes, bytes);
    if (!overwrites || start < offset || offset + count < end)
      Random(Random(garbage_seed + page).next()).fill_with_garbage(data + start, end - start);
    state.store(filled, std::memory_order_release);
    --std::atomic_ref(untouched_count);
  }
}

void Allocation::copy_facts(const Allocation& other) {
  static_cast<Region&>(*this) = {other.space, other.base, other.bytes,
                                 nullptr,     other.name, other.element_bytes};
  kind = other.kind;
  is_variable = other.is_variable;
  read_only = other.read_only;
  made = other.made;
}

std::unique_ptr<Allocation> Allocation::duplicate() const {
  auto copy = std::make_unique<Allocation>();
  copy->copy_facts(*this);
  copy->storage = Buffer(bytes);
  copy->data = copy->storage.data();
  std::copy_n(data, bytes, copy->data);
  copy->untouched = untouched;
  copy->untouched_count = untouched_count;
  copy->garbage_seed = garbage_seed;
  return copy;
}

}  // namespace heisen::cpu
