// CUDA arrays, and the objects that read them. An array is a device allocation with its rows packed.
#pragma once

#include <any>
#include <map>
#include <vector>

#include "backends/cpu/context/handles.hpp"
#include "backends/cpu/device/texture.hpp"

namespace heisen::context {

struct ArrayShape {
  /// The numbers are CUDA's.
  static constexpr unsigned layered = 1, for_surfaces = 2, cubemap = 4, for_gathers = 8, for_colour = 0x20;

  cpu::TexelFormat format{};
  std::size_t width = 0, height = 0,
              depth = 0;  ///< 0 for a dimension that it lacks. The depth counts layers and faces too.
  unsigned flags = 0;

  std::size_t row_bytes() const { return width * format.bytes(); }
  std::size_t rows() const { return std::max<std::size_t>(height, 1); }
  std::size_t slices() const { return std::max<std::size_t>(depth, 1); }
  std::size_t bytes() const { return row_bytes() * rows() * slices(); }
  bool is_volume() const { return depth != 0 && (flags & (layered | cubemap)) == 0; }
};

struct Array {
  ArrayShape shape{};
  cpu::Address allocation = 0, start = 0;
  bool is_level = false;
  std::vector<ArrayId> levels{};  ///< Of a mipmapped one.
};

struct ArrayTable {
  /// One that is freed stays, so that its use can be reported.
  HandleTable<ArrayId, Array, Error::invalid_handle> arrays;
  /// By the handle of a texture or surface object, what its face was given, for it to read back.
  std::map<cpu::Address, std::any> objects;
};

}  // namespace heisen::context
