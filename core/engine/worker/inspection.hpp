// The engine's one kernel. It verifies buffers, restores them, or does both in one pass over memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "heisen/abi.h"

namespace heisen::worker {

/// A thread handles this many bytes at a time.
inline constexpr std::uint32_t chunk_bytes = 16;

/// Where an oracle first failed in one trial. Each word holds the element's index above half of its
/// value, so two independent atomic minima agree on the lowest index and keep its value whole.
struct Complaint {
  unsigned long long low_half;
  unsigned long long high_half;

  bool is_made() const { return low_half != ~0ULL; }  ///< All bytes start as 0xff.
  std::uint64_t index() const { return low_half >> 32; }
  std::uint64_t bits() const { return high_half << 32 | (low_half & 0xffffffff); }
};
inline constexpr std::uint64_t most_judged_elements = 0xffffffff;

/// A stretch of device memory, and what to do with it.
struct Region {
  void* data = nullptr;
  std::uint64_t bytes = 0;
  const void* initial = nullptr;  ///< What to restore; null for no restore.

  /// Null for no test. Elements, or sorted distinct keys for a multiset, or a predicate's flags.
  const void* expected = nullptr;
  heisen_test test = HEISEN_EQUAL;
  heisen_format format = HEISEN_UNSIGNED;
  std::uint32_t element_bytes = 1;
  std::uint32_t oracle = 0;     ///< Which Complaint is this region's.
  bool same_bits_pass = false;  ///< Whole chunks may be compared as bits. Not so where NaN is expected.
  double absolute_tolerance = 0;
  double relative_tolerance = 0;
  std::uint32_t key_count = 0;
  int* copies_left = nullptr;  ///< For each key, how many more times it may occur. Must be restored.
};

/// Regions in device memory.
struct RegionTable {
  const Region* regions = nullptr;
  unsigned count = 0;
  std::uint64_t bytes = 0, most_bytes = 0;  ///< Of all, and of the largest.
};

void enqueue_inspection(const RegionTable& table, Complaint* complaints, cudaStream_t stream);

}  // namespace heisen::worker
