#include "backends/cpu/device/exec/shared_words.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

using EightWords [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
using TwoWides [[gnu::vector_size(16)]] = std::uint64_t;
using FourWides [[gnu::vector_size(32)]] = std::uint64_t;

[[gnu::always_inline]] inline const EightWords& eight_at(const std::uint32_t* words) {
  return *reinterpret_cast<const EightWords*>(words);
}

[[gnu::always_inline]] inline bool are_equal_rows(const std::uint32_t* one, const std::uint32_t* other) {
  EightWords difference{};
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < warp_size; lane += 8)
    difference |= eight_at(one + lane) ^ eight_at(other + lane);
  const auto wides = reinterpret_cast<FourWides>(difference);
  const TwoWides folded = TwoWides{wides[0], wides[1]} | TwoWides{wides[2], wides[3]};
  return (folded[0] | folded[1]) == 0;
}

[[gnu::always_inline]] inline void pick_eight(const std::byte* from, const std::uint32_t* picks,
                                              std::uint32_t* to) {
  EightWords window;
  std::memcpy(&window, from, sizeof window);
#if defined(__clang__)
  for (unsigned lane = 0; lane < 8; ++lane) to[lane] = window[picks[lane]];
#else
  *reinterpret_cast<EightWords*>(to) = __builtin_shuffle(window, eight_at(picks));
#endif
}

}  // namespace

HEISEN_VECTORIZED void SharedWords::measure(Shape& shape, const std::uint32_t* row, LaneMask lanes) {
  shape.lanes = lanes;
  alignas(32) PerLane<std::uint32_t> addresses;
  for_lanes(all_lanes, [&](unsigned lane) { addresses[lane] = shape.row[lane] = row[lane]; });
  for (const unsigned lane : EachLane(~lanes)) addresses[lane] = row[first_lane(lanes)];
  std::uint32_t lowest = ~0U, highest = 0, low_bits = 0, spread = 0;
  for_lanes(all_lanes, [&](unsigned lane) {
    lowest = std::min(lowest, addresses[lane]);
    highest = std::max(highest, addresses[lane]);
    low_bits |= addresses[lane] - addresses[0];
  });
  for (unsigned first = 0; first < warp_size; first += 8) {
    *reinterpret_cast<EightWords*>(&shape.distances[first]) = eight_at(&addresses[first]) - lowest;
    *reinterpret_cast<EightWords*>(&shape.picks[first]) =
        (eight_at(&addresses[first]) - addresses[first]) / 4;
  }
  for_lanes(all_lanes, [&](unsigned lane) { spread |= shape.picks[lane]; });
  shape.lowest = lowest;
  shape.reach = highest - lowest;
  shape.low_bits = low_bits;
  shape.is_near = spread < 8 && lanes == all_lanes;
}

HEISEN_VECTORIZED bool SharedWords::load(Environment& environment, Warp& warp, Frame& frame, const Op& op,
                                         LaneMask lanes) {
  const Slot slot = op.source(0);
  const unsigned index = slot / sizeof(Shape::row) % shape_count;
  Shape& shape = m_shapes[index];
  if (!has_lane(m_measured, index) || shape.lanes != lanes ||
      !are_equal_rows(shape.row.data(), frame.words(slot))) {
    measure(shape, frame.words(slot), lanes);
    m_measured |= lane_bit(index);
  }

  Block& block = *warp.block;
  const std::uint32_t address = shape.lowest + static_cast<std::uint32_t>(op.offset),
                      bytes = 4U * op.elements;
  Region* region = block.grid->packed_starts.empty()
                       ? shared_region_near(block, address)
                       : region_near(environment, warp, layout::shared_window + block.part + address);
  if (region == nullptr || block.grid->memory_model != nullptr) return false;
  const std::uint64_t offset = address - static_cast<std::uint32_t>(region->base);
  if (offset + shape.reach + bytes > region->bytes || ((address | shape.low_bits) & (bytes - 1)) != 0 ||
      watches_progress(environment, {warp, frame, op, lanes}))
    return false;

  if (block.grid->observed && block.grid->shared_observed) {
    for_lanes(all_lanes, [&](unsigned lane) { m_offsets[lane] = offset + shape.distances[lane]; });
    environment.observer->access({{warp, frame, op, lanes}, *region, m_offsets});
  }
  const std::byte* from = region->data + offset;
  for (unsigned element = 0; element < op.elements; ++element, from += 4) {
    std::uint32_t* row = frame.words(op.rows[element]);
    if (shape.is_near) {
#pragma GCC unroll 4
      for (unsigned first = 0; first < warp_size; first += 8)
        pick_eight(from + shape.distances[first], &shape.picks[first], row + first);
    } else {
      for_lanes(lanes, [&](unsigned lane) { std::memcpy(row + lane, from + shape.distances[lane], 4); });
    }
  }
  return true;
}

}  // namespace heisen::cpu
