#include "backends/cpu/context/texture_objects.hpp"

namespace heisen::context {
namespace {

constexpr std::size_t texture_alignment = 512, texture_pitch_alignment = 32;

cpu::Image::Level level_of(const Array& array) {
  const ArrayShape& shape = array.shape;
  return {array.start,
          {static_cast<std::uint32_t>(shape.width), static_cast<std::uint32_t>(shape.rows()),
           static_cast<std::uint32_t>(shape.is_volume() ? shape.depth : 1)},
          shape.row_bytes()};
}

cpu::Address store_object(Context& context, const cpu::TextureObject& object, std::any description,
                          const cpu::HostCall& call) {
  const cpu::Address handle = context.device.allocate(cpu::MemoryKind::variable, sizeof object, call);
  require(handle != 0, Error::out_of_memory);
  context.device.copy_unobserved(handle, cpu::address_of(&object), sizeof object);
  context.textures.objects[handle] = std::move(description);
  return handle;
}

}  // namespace

cpu::Image image_of(Context& context, const Array& array) {
  const ArrayShape& shape = array.shape;
  cpu::Image image{.format = shape.format,
                   .layers = static_cast<std::uint32_t>(shape.is_volume() ? 1 : shape.slices()),
                   .levels = {level_of(array)}};
  if (shape.is_volume()) image.geometry = cpu::Geometry::volume;
  if ((shape.flags & ArrayShape::cubemap) != 0) {
    image.geometry = cpu::Geometry::cube;
    image.layers /= cpu::Image::cube_faces;
  }
  for (std::uint32_t level = 1; level < array.levels.size(); ++level)
    image.levels[image.level_count++] = level_of(context.textures.arrays.at(array.levels[level]));
  return image;
}

cpu::Image image_of_buffer(cpu::Address start, cpu::TexelFormat format, std::size_t bytes) {
  require(start != 0 && start % texture_alignment == 0 && bytes / format.bytes() <= most_texels_in_buffer);
  return {.geometry = cpu::Geometry::buffer,
          .format = format,
          .levels = {{{start, {static_cast<std::uint32_t>(bytes / format.bytes()), 1, 1}}}}};
}

cpu::Image image_of_rows(cpu::Address start, cpu::TexelFormat format, std::size_t width, std::size_t rows,
                         std::size_t pitch) {
  require(start != 0 && start % texture_alignment == 0 && pitch % texture_pitch_alignment == 0);
  require(width - 1 < 131072 && rows - 1 < 65000 && pitch <= 2097120);
  return {
      .format = format,
      .levels = {{{start, {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(rows), 1}, pitch}}}};
}

cpu::Image viewed(cpu::Image image, const ImageView& view) {
  const cpu::TexelFormat format = view.format.value_or(image.format);
  require(format.bytes() == image.format.bytes() && view.first_level <= view.last_level &&
          view.last_level < image.level_count && view.first_layer <= view.last_layer &&
          view.last_layer < image.layers);
  const unsigned slices =
      view.first_layer * (image.geometry == cpu::Geometry::cube ? cpu::Image::cube_faces : 1);
  image.format = format;
  image.layers = view.last_layer - view.first_layer + 1;
  image.level_count = view.last_level - view.first_level + 1;
  for (unsigned level = 0; level < image.level_count; ++level) {
    image.levels[level] = image.levels[view.first_level + level];
    image.levels[level].start = image.row_at(level, 0, slices);
  }
  return image;
}

cpu::Address create_texture(Context& context, cpu::Image image, cpu::Sampler sampler, bool normalizes,
                            std::any description, const cpu::HostCall& call) {
  cpu::TexelFormat& format = image.format;
  const bool is_integer = format.kind != cpu::TexelFormat::Kind::floating;
  require(!normalizes || (is_integer && format.channel_bytes < 4), Error::invalid_norm_setting);
  format.is_normalized |= normalizes;
  require(!sampler.filters || !is_integer || format.is_normalized, Error::invalid_filter_setting);
  sampler.filters_levels &= !is_integer || format.is_normalized;
  sampler.is_srgb &= format.is_normalized && format.channel_bytes == 1 &&
                     format.kind == cpu::TexelFormat::Kind::unsigned_integer;
  if (image.geometry == cpu::Geometry::buffer) sampler = {.is_srgb = sampler.is_srgb};
  return store_object(context, {cpu::TextureObject::Mark::texture, image, sampler}, std::move(description),
                      call);
}

cpu::Address create_surface(Context& context, const Array& array, std::any description,
                            const cpu::HostCall& call) {
  cpu::Image image = image_of(context, array);
  // A surface takes a cube's faces for layers.
  if (image.geometry == cpu::Geometry::cube) {
    image.geometry = cpu::Geometry::plane;
    image.layers *= cpu::Image::cube_faces;
  }
  return store_object(context, {cpu::TextureObject::Mark::surface, image}, std::move(description), call);
}

void destroy_object(Context& context, cpu::Address handle, const cpu::HostCall& call) {
  if (context.textures.objects.erase(handle) == 0) return;
  if (!context.device.has_unfinished_work()) return context.device.release(handle, call);
  context.streams.submit_after_all(cpu::Release{handle}, call);
}

}  // namespace heisen::context
