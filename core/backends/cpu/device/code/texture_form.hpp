// What an op of Code::texture does. The form lies in Op::offset, and the registers are listed as a call's
// are.
#pragma once

#include <bit>

#include "backends/cpu/device/code/op.hpp"
#include "backends/cpu/device/texture.hpp"

namespace heisen::cpu {

enum class TextureKind : std::uint8_t { sample, gather, load, store, query_texture, query_surface };

struct TextureForm {
  enum class Level : std::uint8_t { base, given, by_gradients };
  enum class Outside : std::uint8_t { trap, clamp, zero };
  enum class Query : std::uint8_t { width, height, depth };

  /// The places of the arguments. Those that an instruction lacks are zeros. A store's values follow
  /// `texture_arguments`.
  static constexpr unsigned handle = 0, layer = 1, position = 2, level = 5, gradients = 6, offsets = 12,
                            texture_arguments = 15;

  Geometry geometry = Geometry::plane;
  Level level_from = Level::base;
  Outside outside = Outside::trap;
  Query query = Query::width;
  bool counts_texels = false;  ///< Its coordinates are integers.
  std::uint8_t gathered_channel = 0;
  std::uint8_t element_bytes = 0, elements = 0;  ///< Of a surface's load or store.

  static TextureForm of(const Op& op) { return std::bit_cast<TextureForm>(op.offset); }
};

}  // namespace heisen::cpu
