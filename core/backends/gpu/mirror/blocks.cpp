#include "backends/gpu/mirror/blocks.hpp"

#include <array>
#include <unordered_set>

#include "backends/cpu/device/random.hpp"

namespace heisen::mirror {

std::vector<std::uint64_t> spread_over(const cpu::Extent& grid, std::uint64_t most, std::uint64_t seed) {
  constexpr std::uint64_t most_pairs = 512;
  const std::array<std::uint64_t, 3> strides{1, grid[0], std::uint64_t{grid[0]} * grid[1]};
  const std::uint64_t count = strides[2] * grid[2], last = count - 1;
  std::vector<std::uint64_t> chosen;
  std::unordered_set<std::uint64_t> taken;
  const auto take = [&](std::uint64_t number) {
    if (number < count && chosen.size() < most && taken.insert(number).second) chosen.push_back(number);
  };

  take(0);
  take(last);
  for (const std::uint64_t stride : strides) {
    take(stride);
    take(last - stride);
  }
  for (unsigned corner = 0; corner < 8; ++corner) {
    std::uint64_t number = 0;
    for (unsigned axis = 0; axis < 3; ++axis)
      number += (corner >> axis & 1) * (grid[axis] - 1) * strides[axis];
    take(number);
  }
  cpu::Random random(seed);
  std::uint64_t number = grid[0] / 2 + grid[1] / 2 * strides[1] + grid[2] / 2 * strides[2];
  for (std::uint64_t pair = 0; pair < most_pairs && chosen.size() < count;
       ++pair, number = random.next() % count) {
    take(number);
    take(number + strides[grid[pair % 3] > 1 ? pair % 3 : 0]);
  }
  if (count > most) return chosen;
  for (number = 0; number < count; ++number)
    if (!taken.contains(number)) chosen.push_back(number);
  return chosen;
}

}  // namespace heisen::mirror
