// Hash tables in the twin's own global memory, through which threads tell each other what they have done.
// All launches share them, and nothing clears them. So a key names its launch and block, and each user is
// written so that a collision can only lose a sighting.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heisen::gpu {

struct Twin;

struct Table {
  const char* name;
  std::uint32_t index_bits, entry_bytes;

  /// Declares it in the twin, once.
  void add_to(Twin& twin) const;
  /// PTX that puts the address of the entry for a 32-bit key into a 64-bit register. It uses %hl_t7.
  std::string find(std::string_view into, std::string_view key) const;
};

/// Words that only ever grow. One that is unchanged proves that nobody has counted under its key.
inline constexpr Table counter_table{"hl_counters", 14, 4};

/// PTX that puts a key for this block of this launch into a 32-bit register. It uses %hl_d3.
std::string block_key(std::string_view into);

}  // namespace heisen::gpu
