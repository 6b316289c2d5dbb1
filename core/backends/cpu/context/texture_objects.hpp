// Texture and surface objects: what they may be made of, and how long they live.
#pragma once

#include "backends/cpu/context/arrays.hpp"

namespace heisen::context {

inline constexpr std::size_t most_texels_in_buffer = std::size_t{1} << 28;

cpu::Image image_of(Context& context, const Array& array);
/// As on a GPU, it need not lie in device memory: a fetch finds that out.
cpu::Image image_of_buffer(cpu::Address start, cpu::TexelFormat format, std::size_t bytes);
cpu::Image image_of_rows(cpu::Address start, cpu::TexelFormat format, std::size_t width, std::size_t rows,
                         std::size_t pitch);

/// Another look at an array's bytes. The ranges include their ends.
struct ImageView {
  std::optional<cpu::TexelFormat> format{};
  unsigned first_level = 0, last_level = 0, first_layer = 0, last_layer = 0;
};
cpu::Image viewed(cpu::Image image, const ImageView& view);

/// These return the handle.
cpu::Address create_texture(Context& context, cpu::Image image, cpu::Sampler sampler, bool normalizes,
                            std::any description, const cpu::HostCall& call);
cpu::Address create_surface(Context& context, const Array& array, std::any description,
                            const cpu::HostCall& call);
/// The work that is enqueued by now may still use it. As on a GPU, a handle that is no object's is passed
/// over.
void destroy_object(Context& context, cpu::Address handle, const cpu::HostCall& call);

}  // namespace heisen::context
