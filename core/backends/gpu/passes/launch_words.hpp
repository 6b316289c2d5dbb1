// What the host and a rewritten kernel share. The kernel takes LaunchWords as one more parameter,
// so it is compiled once, and launches that overlap or sit in a graph each keep their own plan.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "protocol/plan.hpp"

namespace heisen::gpu {

/// One sighting, written by a single 16-byte store into pinned host memory, which outlives a fault.
/// Each probe has one record, and the last thread to write it wins.
struct alignas(16) Record {
  static constexpr std::uint64_t shared_bit = std::uint64_t{1} << 63;

  /// An offset when the site's array is known. Otherwise an address; a generic one that lay in
  /// shared memory has `shared_bit`.
  std::uint64_t where;
  std::uint32_t block;   ///< Linear index.
  std::uint16_t thread;  ///< Linear index.
  std::uint16_t tag;     ///< LaunchWords::tag; 0 in an empty record.
};

struct LaunchWords {
  enum Flag : std::uint32_t { watch = 1, poison = 2, hold_copies = 4, guards = 8 };
  static constexpr std::size_t point_bits = 256;
  /// Chances are compared with 16 random bits.
  static constexpr std::uint32_t certain = 1U << 16;

  std::uint64_t records = 0;  ///< Device address of the first Record.
  std::uint32_t tag = 0;      ///< Tells the host which launch a record is from.
  std::uint32_t seed = 0;
  std::uint32_t flags = 0;
  std::uint32_t poison_word = 0;
  std::uint32_t watched_blocks = 0;  ///< The chance that a block is watched.
  std::uint32_t watched_rounds = 0;  ///< Loop rounds that are watched before sampling sets in.
  std::uint32_t wait_mask = 0;       ///< Bounds a watch's wait, in nanoseconds.
  std::uint32_t delayed_blocks = 0;  ///< The chance that a block has delays at all.
  std::uint32_t delayed_units = 0;   ///< The chance that a unit in such a block is delayed.
  std::uint32_t unit_mask = 0;       ///< The bits of the thread index that tell units apart.
  std::uint32_t delay_ns = 0;
  std::uint32_t last_block = 0;                         ///< Its linear index.
  std::uint32_t box_bytes = 0;                          ///< No tensor copy's box has fewer.
  std::array<std::uint32_t, point_bits / 32> points{};  ///< A bit for each point that is held back.
  // The addresses of RewrittenKernel::variables follow, 8 bytes each.
};

struct LaunchSize {
  std::uint64_t blocks = 1;
  std::uint32_t threads = 1;  ///< In a block.
};

/// All but `records`, `tag` and `box_bytes`. A large grid is sampled, which bounds what a launch can lose in
/// time.
LaunchWords launch_words(const protocol::Plan& plan, std::uint64_t seed, LaunchSize size,
                         std::span<const protocol::PointId> points);

}  // namespace heisen::gpu
