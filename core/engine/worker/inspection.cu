#include <algorithm>

#include "inspection.hpp"

namespace heisen::worker {
namespace {

constexpr unsigned block_size = 256;
constexpr std::uint64_t most_blocks = 2048;

__device__ std::uint64_t load_bits(const void* elements, std::uint64_t index, std::uint32_t element_bytes) {
  switch (element_bytes) {
    case 1: return static_cast<const std::uint8_t*>(elements)[index];
    case 2: return static_cast<const std::uint16_t*>(elements)[index];
    case 4: return static_cast<const std::uint32_t*>(elements)[index];
    default: return static_cast<const std::uint64_t*>(elements)[index];
  }
}

__device__ double value_of(std::uint64_t bits, const Region& region) {
  const unsigned unused_bits = 64 - 8 * region.element_bytes;
  if (region.format == HEISEN_UNSIGNED) return static_cast<double>(bits);
  if (region.format == HEISEN_SIGNED) {
    return static_cast<double>(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
  }
  return region.element_bytes == 4 ? __uint_as_float(static_cast<unsigned>(bits))
                                   : __longlong_as_double(static_cast<long long>(bits));
}

// The two multisets have one size, so they are equal when no element is left without a partner.
__device__ bool takes_a_partner(std::uint64_t bits, const Region& region) {
  if (region.format == HEISEN_FLOATING) {
    const double value = value_of(bits, region);
    if (value != value) return false;
    if (value == 0) bits = 0;
  }
  const auto* keys = static_cast<const std::uint64_t*>(region.expected);
  std::uint32_t first = 0;
  for (std::uint32_t left = region.key_count; left > 1; left -= left / 2) {
    if (keys[first + left / 2] <= bits) first += left / 2;
  }
  return keys[first] == bits && atomicSub(&region.copies_left[first], 1) > 0;
}

__device__ bool passes(std::uint64_t bits, std::uint64_t index, const Region& region) {
  if (region.test == HEISEN_PREDICATE) return load_bits(region.expected, index, 1) == 1;
  if (region.test == HEISEN_SAME_ELEMENTS) return takes_a_partner(bits, region);
  const std::uint64_t expected_bits = load_bits(region.expected, index, region.element_bytes);
  if (region.test == HEISEN_EQUAL && region.format != HEISEN_FLOATING) return bits == expected_bits;
  const double actual = value_of(bits, region);
  const double expected = value_of(expected_bits, region);
  const double allowed = region.absolute_tolerance + region.relative_tolerance * fabs(expected);
  return actual == expected || (isfinite(expected) && isfinite(actual) && fabs(actual - expected) <= allowed);
}

// Out of line, so that the common path needs few registers.
__device__ __noinline__ void judge_elements(const Region& region, std::uint64_t start, std::uint64_t end,
                                            Complaint* complaints) {
  const unsigned shift = __ffs(static_cast<int>(region.element_bytes)) - 1;
  for (std::uint64_t index = start >> shift; index < end >> shift; ++index) {
    const std::uint64_t bits = load_bits(region.data, index, region.element_bytes);
    if (passes(bits, index, region)) continue;
    Complaint& complaint = complaints[region.oracle];
    // When a whole buffer is wrong, most threads can see that they have nothing to add.
    if (*static_cast<volatile unsigned long long*>(&complaint.low_half) >> 32 < index) return;
    atomicMin(&complaint.low_half, index << 32 | (bits & 0xffffffff));
    atomicMin(&complaint.high_half, index << 32 | bits >> 32);
    return;
  }
}

__device__ const uint4* chunk_at(const void* base, std::uint64_t offset) {
  return reinterpret_cast<const uint4*>(static_cast<const char*>(base) + offset);
}

// Streaming loads leave the cache to the buffer itself, which the next trial is about to use, and to its
// initial contents if there is room for both.
__global__ void __launch_bounds__(block_size)
    inspect(const Region* __restrict__ regions, Complaint* complaints, bool has_room) {
  const Region& region = regions[blockIdx.y];
  char* const data = static_cast<char*>(region.data);
  const std::uint64_t bytes = region.bytes;
  const void* const initial = region.initial;
  const void* const expected = region.expected;
  const bool same_bits_pass = region.same_bits_pass;

  for (std::uint64_t start = (blockIdx.x * std::uint64_t{block_size} + threadIdx.x) * chunk_bytes;
       start < bytes; start += gridDim.x * std::uint64_t{block_size} * chunk_bytes) {
    const bool whole = bytes - start >= chunk_bytes;
    uint4 fresh{};
    if (whole && initial != nullptr)
      fresh = has_room ? __ldcg(chunk_at(initial, start)) : __ldcs(chunk_at(initial, start));

    bool settled = expected == nullptr;
    if (whole && same_bits_pass) {
      const uint4 want = __ldcs(chunk_at(expected, start));
      const uint4 got = *chunk_at(data, start);
      settled = ((want.x ^ got.x) | (want.y ^ got.y) | (want.z ^ got.z) | (want.w ^ got.w)) == 0;
    }
    if (!settled) judge_elements(region, start, whole ? start + chunk_bytes : bytes, complaints);

    if (initial == nullptr) continue;
    if (whole) {
      *reinterpret_cast<uint4*>(data + start) = fresh;
    } else {
      for (std::uint64_t at = start; at < bytes; ++at) data[at] = static_cast<const char*>(initial)[at];
    }
  }
}

std::uint64_t usable_cache_bytes() {
  int bytes = 0;
  cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, 0);
  return std::uint64_t{2} * bytes / 3;
}

}  // namespace

void enqueue_inspection(const RegionTable& table, Complaint* complaints, cudaStream_t stream) {
  if (table.count == 0) return;
  static const std::uint64_t usable_cache = usable_cache_bytes();
  const std::uint64_t blocks = (table.most_bytes - 1) / (block_size * chunk_bytes) + 1;
  const dim3 grid(static_cast<unsigned>(std::min(blocks, most_blocks)), table.count);
  inspect<<<grid, block_size, 0, stream>>>(table.regions, complaints, 2 * table.bytes <= usable_cache);
}

}  // namespace heisen::worker
