// Arrays, textures and surfaces. The driver spells their formats and samplers in a way of its own.
#include <algorithm>
#include <cstring>
#include <iterator>

#include "backends/cpu/driver/api.hpp"

using namespace heisen::driver;

namespace {

struct FormatTwins {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr FormatTwins plain_formats[] = {{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
                                         {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
                                         {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
                                         {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
                                         {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
                                         {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
                                         {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
                                         {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}};

/// Both APIs list the normalised formats in one order. One that the runtime gives up on stands for all the
/// rest.
cudaChannelFormatDesc channels_for(CUarray_format format, unsigned count) {
  FormatTwins twins{format, format != 0 ? cudaChannelFormatKindNV12 : cudaChannelFormatKindNone, 0};
  if (const auto* plain = std::ranges::find(plain_formats, format, &FormatTwins::format);
      plain != std::end(plain_formats))
    twins = *plain;
  if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4) {
    const int rank = format - CU_AD_FORMAT_UNORM_INT8X1;
    twins = {format, static_cast<cudaChannelFormatKind>(cudaChannelFormatKindUnsignedNormalized8X1 + rank),
             8 << rank / 3 % 2};
  }
  const auto bits = [&](unsigned channel) { return channel < count && count <= 4 ? twins.bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), twins.kind};
}

void spell_channels(const cudaChannelFormatDesc& channels, CUarray_format& format, unsigned& count) {
  count = channels.z != 0 ? 4 : channels.y != 0 ? 2 : 1;
  format = static_cast<CUarray_format>(CU_AD_FORMAT_UNORM_INT8X1 +
                                       (channels.f - cudaChannelFormatKindUnsignedNormalized8X1));
  for (const FormatTwins& twins : plain_formats) {
    if (twins.kind == channels.f && twins.bits == channels.x) format = twins.format;
  }
}

/// An array's handle lies where the pointer of linear memory does.
cudaResourceDesc resource_for(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{};
  resource.resType = same_as<cudaResourceType>(given.resType);
  const auto& rows = given.res.pitch2D;
  resource.res.pitch2D = {reinterpret_cast<void*>(rows.devPtr), channels_for(rows.format, rows.numChannels),
                          rows.width, rows.height, rows.pitchInBytes};
  return resource;
}

CUresult give_resource(CUDA_RESOURCE_DESC* result, CUtexObject object,
                       Twin<cudaResourceDesc*, cudaTextureObject_t> get) {
  cudaResourceDesc resource{};
  const CUresult error = get(result != nullptr ? &resource : nullptr, object);
  if (error != CUDA_SUCCESS || result == nullptr) return error;
  *result = {};
  result->resType = same_as<CUresourcetype>(resource.resType);
  const auto& rows = resource.res.pitch2D;
  result->res.pitch2D = {
      reinterpret_cast<CUdeviceptr>(rows.devPtr), {}, 0, rows.width, rows.height, rows.pitchInBytes};
  if (resource.resType >= cudaResourceTypeLinear)
    spell_channels(rows.desc, result->res.pitch2D.format, result->res.pitch2D.numChannels);
  return error;
}

cudaTextureDesc sampling_for(const CUDA_TEXTURE_DESC& given) {
  const auto has = [&](unsigned flag) { return (given.flags & flag) != 0 ? 1 : 0; };
  cudaTextureDesc sampling{};
  std::memcpy(sampling.addressMode, given.addressMode, sizeof sampling.addressMode);
  std::ranges::copy(given.borderColor, sampling.borderColor);
  sampling.filterMode = same_as<cudaTextureFilterMode>(given.filterMode);
  sampling.mipmapFilterMode = same_as<cudaTextureFilterMode>(given.mipmapFilterMode);
  sampling.readMode =
      has(CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampling.sRGB = has(CU_TRSF_SRGB);
  sampling.normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES);
  sampling.disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  sampling.seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP);
  sampling.maxAnisotropy = given.maxAnisotropy;
  sampling.mipmapLevelBias = given.mipmapLevelBias;
  sampling.minMipmapLevelClamp = given.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  return sampling;
}

CUDA_TEXTURE_DESC spelt_by_driver(const cudaTextureDesc& sampling) {
  CUDA_TEXTURE_DESC result{};
  std::memcpy(result.addressMode, sampling.addressMode, sizeof result.addressMode);
  std::ranges::copy(sampling.borderColor, result.borderColor);
  result.filterMode = same_as<CUfilter_mode>(sampling.filterMode);
  result.mipmapFilterMode = same_as<CUfilter_mode>(sampling.mipmapFilterMode);
  result.flags = (sampling.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (sampling.sRGB != 0 ? CU_TRSF_SRGB : 0) |
                 (sampling.normalizedCoords != 0 ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (sampling.disableTrilinearOptimization != 0 ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (sampling.seamlessCubemap != 0 ? CU_TRSF_SEAMLESS_CUBEMAP : 0);
  result.maxAnisotropy = sampling.maxAnisotropy;
  result.mipmapLevelBias = sampling.mipmapLevelBias;
  result.minMipmapLevelClamp = sampling.minMipmapLevelClamp;
  result.maxMipmapLevelClamp = sampling.maxMipmapLevelClamp;
  return result;
}

template <class Descriptor>
CUresult give_descriptor(Descriptor* result, CUarray array, const char* name = __builtin_FUNCTION()) {
  if (result == nullptr) return CUDA_ERROR_INVALID_VALUE;
  cudaChannelFormatDesc channels{};
  cudaExtent extent{};
  unsigned flags = 0;
  const CUresult error = twin(cudaArrayGetInfo, name)(&channels, &extent, &flags, array);
  if (error != CUDA_SUCCESS) return error;
  result->Width = extent.width;
  result->Height = extent.height;
  spell_channels(channels, result->Format, result->NumChannels);
  if constexpr (requires { result->Depth; }) {
    result->Depth = extent.depth;
    result->Flags = flags;
  }
  return error;
}

}  // namespace

extern "C" {

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaChannelFormatDesc channels = channels_for(shape->Format, shape->NumChannels);
  return twin_in_context(cudaMallocArray)(array, &channels, shape->Width, shape->Height, 0U);
}

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaChannelFormatDesc channels = channels_for(shape->Format, shape->NumChannels);
  return twin_in_context(cudaMalloc3DArray)(
      array, &channels, cudaExtent{shape->Width, shape->Height, shape->Depth}, shape->Flags);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                unsigned levels) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaChannelFormatDesc channels = channels_for(shape->Format, shape->NumChannels);
  return twin_in_context(cudaMallocMipmappedArray)(
      array, &channels, cudaExtent{shape->Width, shape->Height, shape->Depth}, levels, shape->Flags);
}

CUresult cuArrayDestroy(CUarray array) { return twin(cudaFreeArray)(array); }
CUresult cuMipmappedArrayDestroy(CUmipmappedArray array) { return twin(cudaFreeMipmappedArray)(array); }
CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  return give_descriptor(shape, array);
}
CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  return give_descriptor(shape, array);
}

CUresult cuMipmappedArrayGetLevel(CUarray* result, CUmipmappedArray array, unsigned level) {
  return twin(cudaGetMipmappedArrayLevel)(result, array, level);
}

CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return twin_in_context(cudaMemcpy2DToArray)(to, offset, 0, from, bytes, bytes, 1, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoAAsync(CUarray to, size_t offset, const void* from, size_t bytes, CUstream stream) {
  return twin(cudaMemcpy2DToArrayAsync)(to, offset, 0, from, bytes, bytes, 1, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return twin_in_context(cudaMemcpy2DToArray)(to, offset, 0, from, bytes, bytes, 1, cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return twin_in_context(cudaMemcpy2DFromArray)(to, bytes, from, offset, 0, bytes, 1, cudaMemcpyDeviceToHost);
}

CUresult cuMemcpyAtoHAsync(void* to, CUarray from, size_t offset, size_t bytes, CUstream stream) {
  return twin(cudaMemcpy2DFromArrayAsync)(to, bytes, from, offset, 0, bytes, 1, cudaMemcpyDeviceToHost,
                                          stream);
}

CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return twin_in_context(cudaMemcpy2DFromArray)(to, bytes, from, offset, 0, bytes, 1,
                                                cudaMemcpyDeviceToDevice);
}

CUresult cuMemcpyAtoA(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t bytes) {
  return twin_in_context(cudaMemcpy2DArrayToArray)(to, to_offset, 0, from, from_offset, 0, bytes, 1,
                                                   cudaMemcpyDeviceToDevice);
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  if (resource == nullptr || sampling == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaResourceDesc same_resource = resource_for(*resource);
  const cudaTextureDesc same_sampling = sampling_for(*sampling);
  return twin_in_context(cudaCreateTextureObject)(texture, &same_resource, &same_sampling, view);
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  if (resource == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaResourceDesc same = resource_for(*resource);
  return twin_in_context(cudaCreateSurfaceObject)(surface, &same);
}

CUresult cuTexObjectDestroy(CUtexObject texture) { return twin(cudaDestroyTextureObject)(texture); }
CUresult cuSurfObjectDestroy(CUsurfObject surface) { return twin(cudaDestroySurfaceObject)(surface); }

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  return give_resource(resource, texture, twin(cudaGetTextureObjectResourceDesc));
}

CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  return give_resource(resource, surface, twin(cudaGetSurfaceObjectResourceDesc));
}

CUresult cuTexObjectGetResourceViewDesc(CUDA_RESOURCE_VIEW_DESC* view, CUtexObject texture) {
  return twin(cudaGetTextureObjectResourceViewDesc)(view, texture);
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* result, CUtexObject texture) {
  cudaTextureDesc sampling{};
  const CUresult error =
      twin(cudaGetTextureObjectTextureDesc)(result != nullptr ? &sampling : nullptr, texture);
  if (error == CUDA_SUCCESS && result != nullptr) *result = spelt_by_driver(sampling);
  return error;
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* width, CUarray_format format, unsigned count,
                                            CUdevice device) {
  const cudaChannelFormatDesc channels = channels_for(format, count);
  return twin(cudaDeviceGetTexture1DLinearMaxWidth)(width, &channels, device);
}

}  // extern "C"
