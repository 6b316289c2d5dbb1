#include "backends/cpu/context/arrays.hpp"

#include <fmt/format.h>

#include <bit>

#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/context/memory.hpp"
#include "findings/advice/calls.hpp"

namespace heisen::context {
namespace {

/// By an H100's limits.
bool is_possible_array(const ArrayShape& shape, bool is_mipmapped) {
  const auto fits = [&](std::size_t width, std::size_t height, std::size_t depth) {
    return shape.width != 0 && shape.width <= width && shape.height <= height && shape.depth <= depth;
  };
  const bool is_layered = (shape.flags & ArrayShape::layered) != 0;
  if ((shape.flags & ArrayShape::for_gathers) != 0)
    return !is_layered && (shape.flags & ArrayShape::cubemap) == 0 && shape.height != 0 &&
           fits(32768, 32768, 0);
  if ((shape.flags & ArrayShape::cubemap) != 0) {
    return shape.width == shape.height && shape.depth != 0 && shape.depth % cpu::Image::cube_faces == 0 &&
           fits(32768, 32768, is_layered ? 2046 : cpu::Image::cube_faces);
  }
  if (is_layered) return shape.depth != 0 && fits(32768, 32768, 2048);
  if (shape.depth != 0) return shape.height != 0 && (fits(16384, 16384, 16384) || fits(8192, 8192, 32768));
  return is_mipmapped ? fits(32768, 32768, 0) : fits(131072, 65536, 0);
}

ArrayShape halved(ArrayShape shape) {
  const auto halve = [](std::size_t& size) { size = size > 1 ? size / 2 : size; };
  halve(shape.width);
  halve(shape.height);
  if (shape.is_volume()) halve(shape.depth);
  return shape;
}

const Array& array_for_copy(Context& context, ArrayId id, bool writes, Direction direction,
                            const cpu::HostCall& call) {
  require(direction != Direction::host_to_host &&
              direction != (writes ? Direction::device_to_host : Direction::host_to_device),
          Error::invalid_copy_direction);
  return live_array(context, id, false, call);
}

[[noreturn]] void refuse_overrun(Context& context, const Array& array, ArrayPlace place, Shape box,
                                 bool writes, const cpu::HostCall& call) {
  const ArrayShape& shape = array.shape;
  context.reporter.add(Diagnosis{
      .kind = Kind::out_of_bounds,
      .message =
          fmt::format("on an array of {} bytes by {} by {}: {} {} {} bytes by {} by {}, from ({}, {}, {})",
                      shape.row_bytes(), shape.rows(), shape.slices(), call.name, writes ? "writes" : "reads",
                      box.width, box.rows, box.slices, place.byte, place.row, place.slice),
      .advice = {CallAdvice::refused_call_moves_nothing, CallAdvice::array_widths_differ},
      .locations = {
          call.spot(writes ? Act::write : Act::read),
          required(context.allocations.starting_at(array.allocation)).made_by.spot(Act::allocation)}});
  throw Refusal{Error::invalid_value, true};
}

bool lies_within(std::size_t start, std::size_t count, std::size_t size) {
  return start <= size && count <= size - start;
}

}  // namespace

ArrayId allocate_array(Context& context, const ArrayShape& shape, std::optional<unsigned> levels,
                       const cpu::HostCall& call) {
  constexpr unsigned sparse_or_deferred = 0xC0;
  if ((shape.flags & sparse_or_deferred) != 0)
    give_up_on(context, "sparse arrays, and those that are mapped later: " + describe(call));
  require_flags(shape.flags, ArrayShape::layered | ArrayShape::for_surfaces | ArrayShape::cubemap |
                                 ArrayShape::for_gathers | ArrayShape::for_colour);
  require(is_possible_array(shape, levels.has_value()));
  const unsigned most_levels =
      std::bit_width(std::max({shape.width, shape.height, shape.is_volume() ? shape.depth : 0}));
  std::vector<Array> parts;
  std::size_t bytes = 0;
  for (ArrayShape level = shape; parts.size() < std::clamp(levels.value_or(1), 1U, most_levels);
       level = halved(level)) {
    parts.push_back({.shape = level, .start = bytes, .is_level = true});
    bytes += level.bytes();
  }
  const cpu::Address address = allocate(context, {cpu::MemoryKind::device, bytes, call});
  context.device.name_allocation(address, shape.format.bytes(), "");
  Array whole{shape, address, address};
  for (Array& level : parts) {
    level.allocation = address;
    level.start += address;
    if (levels) whole.levels.push_back(context.textures.arrays.add(level));
  }
  return context.textures.arrays.add(std::move(whole));
}

void free_array(Context& context, ArrayId id, bool is_mipmapped, const cpu::HostCall& call) {
  if (id == ArrayId{}) return;
  const Array& array = context.textures.arrays.at(id);
  require(!array.is_level && array.levels.empty() != is_mipmapped);
  free_now(context, array.allocation, {cpu::MemoryKind::device}, call);
}

const Array& live_array(Context& context, ArrayId id, bool is_mipmapped, const cpu::HostCall& call) {
  const Array& array = context.textures.arrays.at(id);
  require(array.levels.empty() != is_mipmapped, Error::invalid_handle);
  require(context.allocations.check(array.start, array.shape.bytes(), false, call) == Place::device,
          Error::invalid_handle);
  return array;
}

Region region_in_array(Context& context, ArrayPlace place, Shape box, bool writes, Direction direction,
                       const cpu::HostCall& call) {
  const Array& array = array_for_copy(context, place.array, writes, direction, call);
  const ArrayShape& shape = array.shape;
  const bool fits = lies_within(place.byte, box.width, shape.row_bytes()) &&
                    lies_within(place.row, box.rows, shape.rows()) &&
                    lies_within(place.slice, box.slices, shape.slices());
  if (!fits && box.width != 0 && box.rows != 0 && box.slices != 0)
    refuse_overrun(context, array, place, box, writes, call);
  return {array.start + (place.slice * shape.rows() + place.row) * shape.row_bytes() + place.byte,
          shape.row_bytes(), shape.row_bytes() * shape.rows()};
}

Region run_in_array(Context& context, ArrayPlace place, std::size_t bytes, bool writes, Direction direction,
                    const cpu::HostCall& call) {
  const Array& array = array_for_copy(context, place.array, writes, direction, call);
  const ArrayShape& shape = array.shape;
  const std::size_t offset = place.row * shape.row_bytes() + place.byte;
  if (place.byte > shape.row_bytes() || place.row >= shape.rows() ||
      !lies_within(offset, bytes, shape.row_bytes() * shape.rows()))
    refuse_overrun(context, array, place, {bytes}, writes, call);
  return {array.start + offset};
}

}  // namespace heisen::context
