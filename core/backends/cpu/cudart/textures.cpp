// Texture and surface objects.
#include <algorithm>

#include "backends/cpu/context/texture_objects.hpp"
#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen::cudart;
namespace cpu = heisen::cpu;

namespace {

struct TextureDescription {
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
  std::optional<cudaResourceViewDesc> view;
};

template <class Description>
const Description& description_of(Context& context, cpu::Address handle) {
  const auto found = context.textures.objects.find(handle);
  return required(found != context.textures.objects.end() ? std::any_cast<Description>(&found->second)
                                                          : nullptr);
}

cpu::Image image_of_resource(Context& context, const cudaResourceDesc& resource, const HostCall& call) {
  const auto& linear = resource.res.linear;
  const auto& rows = resource.res.pitch2D;
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return image_of(context, live_array(context, id_of(resource.res.array.array), false, call));
    case cudaResourceTypeMipmappedArray:
      return image_of(context, live_array(context, id_of(resource.res.mipmap.mipmap), true, call));
    case cudaResourceTypeLinear:
      return image_of_buffer(address_of(linear.devPtr), format_of(context, linear.desc), linear.sizeInBytes);
    case cudaResourceTypePitch2D:
      return image_of_rows(address_of(rows.devPtr), format_of(context, rows.desc), rows.width, rows.height,
                           rows.pitchInBytes);
  }
  throw Refusal{Error::invalid_value};
}

/// The formats come in threes, for one, two and four channels. Only a compressed one changes the size.
ImageView view_of(Context& context, const cudaResourceViewDesc& given, const cpu::Image& image) {
  using enum cpu::TexelFormat::Kind;
  constexpr cpu::TexelFormat formats[] = {{unsigned_integer, 1}, {signed_integer, 1},   {unsigned_integer, 2},
                                          {signed_integer, 2},   {unsigned_integer, 4}, {signed_integer, 4},
                                          {floating, 2},         {floating, 4}};
  const unsigned number = given.format;
  if (number > cudaResViewFormatFloat4)
    give_up_on(context, "compressed formats of texels (cudaResourceViewFormat)");
  require(given.width == image.levels[0].size[0] &&
          std::max<std::size_t>(given.height, 1) == image.levels[0].size[1]);
  ImageView view{{}, given.firstMipmapLevel, given.lastMipmapLevel, given.firstLayer, given.lastLayer};
  if (number != cudaResViewFormatNone)
    view.format.emplace(formats[(number - 1) / 3]).channels = 1 << (number - 1) % 3;
  return view;
}

// The shortcut that disableTrilinearOptimization forbids changed no recorded answer.
cpu::Sampler sampler_of(const cudaTextureDesc& given, bool is_mipmapped) {
  cpu::Sampler sampler{.filters = given.filterMode == cudaFilterModeLinear,
                       .filters_levels = given.mipmapFilterMode == cudaFilterModeLinear,
                       .normalized_coordinates = given.normalizedCoords != 0 || is_mipmapped,
                       .is_srgb = given.sRGB != 0,
                       .is_seamless = given.seamlessCubemap != 0,
                       .is_anisotropic = given.maxAnisotropy > 1,
                       .border = std::to_array(given.borderColor),
                       .level_bias = given.mipmapLevelBias,
                       .lowest_level = given.minMipmapLevelClamp,
                       .highest_level = given.maxMipmapLevelClamp};
  require(static_cast<unsigned>(given.filterMode) <= cudaFilterModeLinear);
  for (unsigned axis = 0; axis < 3; ++axis) {
    require(static_cast<unsigned>(given.addressMode[axis]) <= cudaAddressModeBorder);
    sampler.modes[axis] = static_cast<cpu::AddressMode>(given.addressMode[axis]);
    // A mipmap's coordinates are normalised anyway, but it repeats only if they are said to be.
    if (is_mipmapped && given.normalizedCoords == 0 && sampler.modes[axis] != cpu::AddressMode::border)
      sampler.modes[axis] = cpu::AddressMode::clamp;
  }
  return sampler;
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return api([&](Context& context, const HostCall& call) {
    require(texture != nullptr);
    TextureDescription description{required(resource), required(sampling), {}};
    cpu::Image image = image_of_resource(context, *resource, call);
    const bool is_mipmapped = resource->resType == cudaResourceTypeMipmappedArray;
    if (view != nullptr) {
      require(is_mipmapped || resource->resType == cudaResourceTypeArray);
      image = viewed(image, view_of(context, description.view.emplace(*view), image));
    }
    // The driver has no read mode: unless told not to, it normalises what it can.
    const bool can_normalize =
        image.format.kind != cpu::TexelFormat::Kind::floating && image.format.channel_bytes < 4;
    const bool normalizes =
        sampling->readMode == cudaReadModeNormalizedFloat && (can_normalize || OnBehalfOf::call() == nullptr);
    *texture =
        create_texture(context, image, sampler_of(*sampling, is_mipmapped), normalizes, description, call);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&](Context& context, const HostCall& call) {
    require(surface != nullptr && required(resource).resType == cudaResourceTypeArray);
    *surface = create_surface(context, live_array(context, id_of(resource->res.array.array), false, call),
                              *resource, call);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&](Context& context, const HostCall& call) { destroy_object(context, texture, call); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return api([&](Context& context, const HostCall& call) { destroy_object(context, surface, call); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return api([&](Context& context) {
    required(resource) = description_of<TextureDescription>(context, texture).resource;
  });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture) {
  return api([&](Context& context) {
    required(sampling) = description_of<TextureDescription>(context, texture).sampling;
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t texture) {
  return api([&](Context& context) {
    const auto& given = description_of<TextureDescription>(context, texture).view;
    required(view) = required(given ? &*given : nullptr);
  });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return api(
      [&](Context& context) { required(resource) = description_of<cudaResourceDesc>(context, surface); });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channels,
                                                 int device) {
  return api([&](Context& context) {
    require_device(device);
    format_of(context, required(channels));
    required(width) = most_texels_in_buffer;
  });
}

}  // extern "C"
