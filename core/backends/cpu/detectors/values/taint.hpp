#pragma once

#include <cstdint>

namespace heisen::detectors {

constexpr std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// What has become of undefined bits, from the harmless to the worst.
enum class Fate : std::uint8_t {
  copied,    ///< They are where they were within their bytes, as padding would be.
  marked,    ///< A constant was or-ed in. That sets a bit field to all ones, and it adds a flag to garbage.
  masked,    ///< Only `and` and `or` have touched them. Clearing a field shows that they were padding after
             ///< all.
  computed,  ///< They are part of a result.
};

/// Where undefined bits came from, as a number among the Origins, and their Fate. 0 in memory means that
/// nothing was ever written there.
using Tag = std::uint32_t;

constexpr Tag tag_of(std::size_t origin) { return static_cast<Tag>(origin * 4); }
constexpr std::size_t origin_of(Tag tag) { return tag / 4; }
constexpr Fate fate_of(Tag tag) { return static_cast<Fate>(tag % 4); }
constexpr Tag with_fate(Tag tag, Fate fate) { return tag_of(origin_of(tag)) + static_cast<Tag>(fate); }
/// Stands for what a launch that could not be executed may have written: see unknown_results.cpp.
inline constexpr Tag unknown_result = with_fate(tag_of(1), Fate::computed);
constexpr bool is_unknown_result(Tag tag) { return origin_of(tag) == origin_of(unknown_result); }
/// Whether it is an error for such bits to reach the host.
constexpr bool is_result(Tag tag) { return fate_of(tag) >= Fate::masked; }
/// The first, unless it is 0 or the second has the worse fate.
constexpr Tag worse(Tag one, Tag other) { return one == 0 || fate_of(other) > fate_of(one) ? other : one; }

/// The undefined bits of a value of up to 64.
struct Taint {
  std::uint64_t bits = 0;
  Tag tag = 0;
};

constexpr Taint computed(std::uint64_t bits, Tag tag) { return {bits, with_fate(tag, Fate::computed)}; }
/// Bits that cannot be told apart any more.
constexpr Taint mixed(Tag tag, unsigned bits) { return computed(low_bits(bits), tag); }

}  // namespace heisen::detectors
