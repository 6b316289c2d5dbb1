// A tensor map is opaque, so a kernel cannot tell how much shared memory its box covers. The smallest box
// that the process has described is a bound for all.
#pragma once

#include <cstdint>

namespace heisen::gpu {

/// At least 16.
std::uint32_t least_box_bytes();
/// For a kernel that may make maps of any size.
void allow_any_box();

}  // namespace heisen::gpu
