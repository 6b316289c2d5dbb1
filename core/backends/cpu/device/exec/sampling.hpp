// The arithmetic of the texture unit: which texels a sample takes, with what weights, and how they are
// blended.
//
// The manual gives the outline, and the rest follows answers recorded on an H200:
// - A normalised coordinate is cut to 21 bits of fraction, or to more for a large texture, before it is
// scaled.
// - A position is rounded to 1/256 of a texel. The weights are whole 256ths that sum to one: a level's share
// is split
//   along z, then x, then y, with a rounding at each step. A texel of no weight is not read.
// - Floats are cut four bits below the precision of the largest of their four, summed in fixed point, and
// rounded away from zero on
//   a tie. Normalised integers are blended to 16 bits.
//
// Deviations. docs/textures.md bounds them: sRGB, blends of signed bytes, a level chosen by gradients, and
// cube faces.
#pragma once

#include <optional>

#include "backends/cpu/device/texture.hpp"

namespace heisen::cpu {

using Vector3 = std::array<float, 3>;
/// The bits of a texel's channels, or of a sample's.
using Channels = std::array<std::uint32_t, 4>;

struct SampleRequest {
  Vector3 position{};
  std::uint32_t layer = 0;
  std::optional<float> level{};  ///< Without one, the bias does not apply.
  std::array<std::int32_t, 3> offsets{};
  bool counts_texels = false;  ///< The position is a texel's index.
  bool gathers = false;
};

struct Taps {
  static constexpr unsigned most = 16;
  struct Tap {
    Address address = 0;  ///< 0 for the border.
    std::uint32_t weight = 0, quad = 0;
  };
  std::array<Tap, most> taps;
  unsigned count = 0;
  bool blends = false;
  bool crosses_seam = false;  ///< A seamless cube would take texels of another face.
};

float level_for_gradients(const Image& image, const Vector3& along_x, const Vector3& along_y);
/// A gather's four come in the order of its results.
Taps find_taps(const TextureObject& texture, const SampleRequest& request);
/// As a texel of the format would hold it.
Channels border_texel(const TextureObject& texture);
Channels convert_texel(const TextureObject& texture, const Channels& texel);
Channels blend_texels(const TextureObject& texture, const Taps& taps,
                      const std::array<Channels, Taps::most>& texels);

}  // namespace heisen::cpu
