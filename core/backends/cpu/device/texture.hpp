// What a texture or surface object holds. Its handle is the address of one of these in global memory, so a
// handle outlives its object as a pointer outlives its allocation.
#pragma once

#include <array>
#include <cstdint>

#include "backends/cpu/device/work.hpp"

namespace heisen::cpu {

struct TexelFormat {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, floating };
  Kind kind = Kind::floating;
  std::uint8_t channel_bytes = 4, channels = 1;
  bool is_normalized = false;  ///< Its integers are read as fractions of their range.

  unsigned bytes() const { return channel_bytes * channels; }
};

/// Instructions for one read zeros from another. A row is a plane of height 1, and planes and cubes may have
/// layers.
enum class Geometry : std::uint8_t { buffer, plane, volume, cube };

struct Image {
  static constexpr unsigned most_levels = 18, cube_faces = 6;
  struct Level {
    Address start = 0;
    Extent size{1, 1, 1};  ///< The depth is a volume's.
    std::size_t pitch = 0;
  };

  Geometry geometry = Geometry::plane;
  TexelFormat format{};
  std::uint32_t layers = 1, level_count = 1;
  std::array<Level, most_levels> levels{};

  /// A slice is a depth, a layer, or a face among those of all layers.
  Address row_at(unsigned level, std::uint64_t y, std::uint64_t slice) const {
    return levels[level].start + (slice * levels[level].size[1] + y) * levels[level].pitch;
  }
};

/// The numbers are CUDA's.
enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

struct Sampler {
  std::array<AddressMode, 3> modes{};
  bool filters = false, filters_levels = false;
  bool normalized_coordinates = false;
  bool is_srgb = false, is_seamless = false, is_anisotropic = false;
  std::array<float, 4> border{};
  float level_bias = 0, lowest_level = 0, highest_level = 0;
};

struct TextureObject {
  enum class Mark : std::uint64_t { texture = 0x6572757478657448, surface = 0x6563616672757348 };
  Mark mark = Mark::texture;
  Image image{};
  Sampler sampler{};
};

}  // namespace heisen::cpu
