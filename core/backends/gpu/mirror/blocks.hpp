#pragma once

#include <vector>

#include "backends/cpu/device/work.hpp"

namespace heisen::mirror {

/// The numbers of up to `most` places in a grid, those first where bugs tend to show: the first and the last,
/// their neighbours along each axis, the corners, the middle, and then pairs of neighbours drawn by the seed.
std::vector<std::uint64_t> spread_over(const cpu::Extent& grid, std::uint64_t most, std::uint64_t seed);

}  // namespace heisen::mirror
