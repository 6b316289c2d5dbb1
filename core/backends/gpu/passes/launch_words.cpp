#include "backends/gpu/passes/launch_words.hpp"

#include <algorithm>

namespace heisen::gpu {
namespace {

constexpr std::uint64_t small_launch_warps = 1024;
constexpr std::uint64_t fully_watched_warps = 16384;
constexpr std::uint32_t least_watched = LaunchWords::certain / 4;
constexpr std::uint64_t fully_delayed_blocks = 2048;

std::uint32_t chance(std::uint64_t wanted, std::uint64_t among) {
  return LaunchWords::certain * std::min(wanted, among) / std::max<std::uint64_t>(among, 1);
}

}  // namespace

LaunchWords launch_words(const protocol::Plan& plan, std::uint64_t seed, LaunchSize size,
                         std::span<const protocol::PointId> points) {
  const auto flag = [&](protocol::Feature feature, LaunchWords::Flag bit) {
    return plan.features.has(feature) ? bit : 0U;
  };
  const std::uint64_t warps = size.blocks * ((size.threads + 31) / 32);
  const bool small = warps <= small_launch_warps;
  LaunchWords words{
      .seed = static_cast<std::uint32_t>(protocol::mix(seed, 1)),
      .flags = flag(protocol::Feature::watch, LaunchWords::watch) |
               flag(protocol::Feature::poison, LaunchWords::poison) |
               flag(protocol::Feature::copies, LaunchWords::hold_copies) |
               flag(protocol::Feature::guards, LaunchWords::guards),
      .poison_word = plan.poison(seed) * 0x01010101U,
      .watched_blocks = std::max(chance(fully_watched_warps, warps), least_watched),
      // Few warps give few chances to meet, so each looks longer and more often.
      .watched_rounds = small ? 256U : 1U,
      .wait_mask = (small ? 512U << (protocol::mix(seed, 2) % 4) : 256U) - 1,
      .last_block = static_cast<std::uint32_t>(size.blocks - 1),
  };
  if (!plan.features.has(protocol::Feature::delays)) return words;
  words.delayed_blocks = chance(fully_delayed_blocks, size.blocks);
  words.delayed_units = chance(plan.share, 100);
  words.unit_mask = plan.unit == protocol::Unit::lane ? ~0U : plan.unit == protocol::Unit::warp ? ~31U : 0U;
  for (std::size_t i = 0; i < points.size(); ++i)
    if (plan.holds_back(points[i])) {
      words.points[i % LaunchWords::point_bits / 32] |= 1U << (i % 32);
      words.delay_ns = plan.delay_ns;
    }
  return words;
}

}  // namespace heisen::gpu
