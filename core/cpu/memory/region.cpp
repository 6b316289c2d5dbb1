#include "cpu/memory/region.hpp"

#include <algorithm>

#include "cpu/random.hpp"

namespace heisen::cpu {

void Allocation::touch_pages(std::size_t offset, std::size_t count, bool overwrites) {
  if (overwrites) storage.expect_use(offset, count);
  for (std::size_t page = offset / page_bytes; page <= (offset + count - 1) / page_bytes; ++page) {
    if (!untouched[page]) continue;
    untouched[page] = false;
    --untouched_count;
    const std::size_t start = page * page_bytes, end = std::min(start + page_bytes, bytes);
    if (overwrites && offset <= start && end <= offset + count) continue;
    Random(Random(garbage_seed + page).next()).fill_with_garbage(data + start, end - start);
  }
}

}  // namespace heisen::cpu
