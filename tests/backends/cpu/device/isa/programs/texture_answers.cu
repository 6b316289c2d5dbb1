// Prints a digest of many samples for each kind of texture, and what a surface answers.
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

enum Fetch {
  row,
  plane,
  volume,
  layered_row,
  layered_plane,
  cube,
  layered_cube,
  gather,
  linear,
  level_of_row,
  level_of_plane,
  level_of_volume,
  shifted
};

__global__ void sample(cudaTextureObject_t texture, Fetch fetch, const float4* places, float4* out) {
  const auto [x, y, z, w] = places[threadIdx.x];
  const int layer = static_cast<int>(w) - 1;
  float4& result = out[threadIdx.x];
  switch (fetch) {
    case row: result = tex1D<float4>(texture, x); break;
    case plane: result = tex2D<float4>(texture, x, y); break;
    case volume: result = tex3D<float4>(texture, x, y, z); break;
    case layered_row: result = tex1DLayered<float4>(texture, x, layer); break;
    case layered_plane: result = tex2DLayered<float4>(texture, x, y, layer); break;
    case cube: result = texCubemap<float4>(texture, x - 0.5F, y - 0.5F, z - 0.5F); break;
    case layered_cube:
      result = texCubemapLayered<float4>(texture, x - 0.5F, y - 0.5F, z - 0.5F, layer);
      break;
    case gather: result = tex2Dgather<float4>(texture, x, y, 1); break;
    case linear: result = tex1Dfetch<float4>(texture, static_cast<int>(x)); break;
    case level_of_row: result = tex1DLod<float4>(texture, x, w); break;
    case level_of_plane: result = tex2DLod<float4>(texture, x, y, w); break;
    case level_of_volume: result = tex3DLod<float4>(texture, x, y, z, w); break;
    case shifted:
      asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], {2, -1};"
          : "=f"(result.x), "=f"(result.y), "=f"(result.z), "=f"(result.w)
          : "l"(texture), "f"(x), "f"(y));
  }
}

/// The surface has three layers of 5 by 3 words.
__global__ void write_surface(cudaSurfaceObject_t surface) {
  surf2DLayeredwrite<int>(threadIdx.z * 100 + threadIdx.y * 10 + threadIdx.x + 1000, surface, threadIdx.x * 4,
                          threadIdx.y, threadIdx.z, cudaBoundaryModeZero);
}

__global__ void read_surface(cudaSurfaceObject_t surface, int* out) {
  for (const auto mode : {cudaBoundaryModeClamp, cudaBoundaryModeZero}) {
    for (const int3 at : {int3{8, 1, 2}, int3{-8, 1, 0}, int3{16, 0, 1}, int3{80, 2, 1}, int3{0, -1, 1},
                          int3{8, 3, 0}, int3{8, 1, 3}, int3{8, 1, -1}}) {
      *out++ = surf2DLayeredread<int>(surface, at.x, at.y, at.z, mode);
      *out++ = surf2DLayeredread<int2>(surface, at.x, at.y, at.z, mode).y;
      *out++ = surf2DLayeredread<uchar2>(surface, at.x, at.y, at.z, mode).x;
    }
  }
}

namespace {

constexpr unsigned samples = 256;
std::mt19937 random_bits;
float4 *places = nullptr, *results = nullptr;

struct Format {
  const char* name;
  cudaChannelFormatDesc channels;
  bool is_normalized = false;

  std::size_t bytes() const { return (channels.x + channels.y + channels.z + channels.w) / 8; }
  bool can_filter() const { return is_normalized || channels.f == cudaChannelFormatKindFloat; }
};

struct Shape {
  const char* name;
  Fetch fetch;
  cudaExtent extent;
  unsigned flags = 0, levels = 1;
  cudaResourceType type = cudaResourceTypeArray;
};

float between(float low, float high) {
  return low + (high - low) * static_cast<float>(random_bits() % (1 << 20)) / (1 << 20);
}

std::vector<std::uint16_t> random_texels(const Format& format, std::size_t count) {
  std::vector<std::uint16_t> halves((count * format.bytes() + 1) / 2);
  for (std::uint16_t& half : halves) half = random_bits();
  if (format.channels.f != cudaChannelFormatKindFloat) return halves;
  // Floats are finite, and of like size.
  const std::size_t step = format.channels.x / 16;
  for (std::size_t upper = step - 1; upper < halves.size(); upper += step)
    halves[upper] = (halves[upper] & 0xBFFF) | (step == 1 ? 0x3000 : 0x3C00);
  return halves;
}

cudaResourceDesc make_resource(const Shape& shape, const Format& format) {
  cudaResourceDesc resource{shape.type};
  auto& where = resource.res;
  const std::size_t width = shape.extent.width, rows = std::max<std::size_t>(shape.extent.height, 1),
                    row_bytes = width * format.bytes();
  if (shape.type == cudaResourceTypeLinear || shape.type == cudaResourceTypePitch2D) {
    where.pitch2D = {nullptr, format.channels, shape.type == cudaResourceTypeLinear ? row_bytes : width,
                     rows};
    cudaMallocPitch(&where.pitch2D.devPtr, &where.pitch2D.pitchInBytes, row_bytes, rows);
    cudaMemcpy2D(where.pitch2D.devPtr, where.pitch2D.pitchInBytes, random_texels(format, width * rows).data(),
                 row_bytes, row_bytes, rows, cudaMemcpyHostToDevice);
    return resource;
  }
  const bool is_mipmapped = shape.type == cudaResourceTypeMipmappedArray;
  if (is_mipmapped)
    cudaMallocMipmappedArray(&where.mipmap.mipmap, &format.channels, shape.extent, shape.levels, shape.flags);
  if (!is_mipmapped) cudaMalloc3DArray(&where.array.array, &format.channels, shape.extent, shape.flags);
  for (unsigned level = 0; level < shape.levels; ++level) {
    cudaMemcpy3DParms copy{.dstArray = where.array.array, .kind = cudaMemcpyHostToDevice};
    if (is_mipmapped) cudaGetMipmappedArrayLevel(&copy.dstArray, where.mipmap.mipmap, level);
    cudaExtent& size = copy.extent;
    cudaArrayGetInfo(nullptr, &size, nullptr, copy.dstArray);
    size = {size.width, std::max<std::size_t>(size.height, 1), std::max<std::size_t>(size.depth, 1)};
    std::vector<std::uint16_t> texels = random_texels(format, size.width * size.height * size.depth);
    copy.srcPtr = {texels.data(), size.width * format.bytes(), size.width, size.height};
    cudaMemcpy3D(&copy);
  }
  return resource;
}

void print_results(const char* name, unsigned count) {
  std::vector<int> words(count);
  cudaMemcpy(words.data(), results, count * sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("  %s:", name);
  for (const int word : words) std::printf(" %d", word);
  std::printf("\n");
}

std::uint32_t digest_of_samples(const Shape& shape, const cudaResourceDesc& resource,
                                const cudaTextureDesc& sampling) {
  const bool is_cube = (shape.flags & cudaArrayCubemap) != 0;
  const float size = sampling.normalizedCoords != 0 || is_cube || shape.levels > 1
                         ? 1
                         : static_cast<float>(shape.extent.width);
  std::vector<float4> host(samples);
  for (float4& place : host) {
    const float margin = random_bits() % 2 == 0 ? 0 : 1.5F * size;
    place = {between(-margin, size + margin), between(-margin, size + margin),
             between(-margin, size + margin), between(-0.5F, 5)};
    // The hardware divides by a cube's major axis only roughly, so that is a power of two here.
    if (is_cube) {
      place = {between(0, 1), between(0, 1), between(0, 1), place.w};
      (&place.x)[random_bits() % 3] = static_cast<float>(random_bits() % 2);
    }
  }
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaMemcpy(places, host.data(), samples * sizeof(float4), cudaMemcpyHostToDevice);
  sample<<<1, samples>>>(texture, shape.fetch, places, results);
  std::vector<std::uint32_t> words(4 * samples);
  cudaMemcpy(words.data(), results, samples * sizeof(float4), cudaMemcpyDeviceToHost);
  cudaDestroyTextureObject(texture);
  std::uint32_t digest = 0;
  for (const std::uint32_t word : words) digest = ((digest << 7 | digest >> 25) + word) * 0x9E3779B1;
  return digest;
}

void try_samplers(const Shape& shape, const Format& format) {
  const cudaResourceDesc resource = make_resource(shape, format);
  cudaTextureDesc sampling{
      .readMode = format.is_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
      .borderColor = {0.25F, 1, 0, 0.75F},
      .mipmapLevelBias = -0.3F,
      .minMipmapLevelClamp = 0.2F,
      .maxMipmapLevelClamp = 2.7F};
  for (const auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
    if (filter == cudaFilterModeLinear && !format.can_filter()) continue;
    sampling.filterMode = sampling.mipmapFilterMode = filter;
    std::printf("  %s, %s:", format.name, filter == cudaFilterModeLinear ? "linear" : "point");
    for (const int normalized : {0, 1}) {
      for (const auto mode :
           {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
        sampling.normalizedCoords = normalized;
        std::fill_n(sampling.addressMode, 3, mode);
        std::printf(" %08x", digest_of_samples(shape, resource, sampling));
      }
    }
    std::printf("\n");
  }
}

void try_surface() {
  cudaResourceDesc resource{cudaResourceTypeArray};
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<int>();
  cudaMalloc3DArray(&resource.res.array.array, &channels, {5, 3, 3},
                    cudaArrayLayered | cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &resource);
  write_surface<<<1, dim3(6, 4, 3)>>>(surface);
  read_surface<<<1, 1>>>(surface, reinterpret_cast<int*>(results));
  std::printf("surface\n");
  print_results("reads", 48);
}

}  // namespace

int main() {
  const Format formats[] = {{"f32 x4", cudaCreateChannelDesc<float4>()},
                            {"f16 x2", cudaCreateChannelDescHalf2()},
                            {"u8 x4 normalised", cudaCreateChannelDesc<uchar4>(), true},
                            {"s16 x2 normalised", cudaCreateChannelDesc<short2>(), true},
                            {"u16 x1 normalised", cudaCreateChannelDesc<ushort1>(), true},
                            {"s8 x2", cudaCreateChannelDesc<char2>()}};
  constexpr auto mipmapped = cudaResourceTypeMipmappedArray;
  const Shape shapes[] = {{"1d", row, {13}},
                          {"2d", plane, {7, 5}},
                          {"3d", volume, {5, 6, 4}},
                          {"long 1d", row, {9001}},
                          {"layered 1d", layered_row, {9, 0, 3}, cudaArrayLayered},
                          {"layered 2d", layered_plane, {6, 7, 3}, cudaArrayLayered},
                          {"cubemap", cube, {5, 5, 6}, cudaArrayCubemap},
                          {"layered cubemap", layered_cube, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered},
                          {"gather", gather, {6, 5}, cudaArrayTextureGather},
                          {"offsets", shifted, {7, 5}},
                          {"linear", linear, {11}, 0, 1, cudaResourceTypeLinear},
                          {"pitched", plane, {7, 5}, 0, 1, cudaResourceTypePitch2D},
                          {"mipmapped 1d", level_of_row, {21}, 0, 4, mipmapped},
                          {"mipmapped 2d", level_of_plane, {12, 9}, 0, 4, mipmapped},
                          {"mipmapped 3d", level_of_volume, {8, 6, 9}, 0, 4, mipmapped}};
  cudaMalloc(&places, samples * sizeof(float4));
  cudaMalloc(&results, samples * sizeof(float4));
  for (const Shape& shape : shapes) {
    std::printf("%s\n", shape.name);
    for (const Format& format : formats) try_samplers(shape, format);
  }
  try_surface();
  return cudaGetLastError();
}
