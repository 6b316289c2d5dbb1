// What the modelled device says of itself, in the runtime's structs.
#include <cstdio>

#include "backends/cpu/context/device_attributes.hpp"
#include "backends/cpu/cudart/api.hpp"
#include "backends/cpu/device/model.hpp"

using namespace heisen::cudart;
namespace model = heisen::cpu::model;

namespace {

cudaDeviceProp properties() {
  cudaDeviceProp is{};
  std::snprintf(is.name, sizeof is.name, "%s", model::name);
  is.totalGlobalMem = model::memory_bytes;
  for (int axis = 0; axis < 3; ++axis) {
    is.maxThreadsDim[axis] = static_cast<int>(model::block_extent[axis]);
    is.maxGridSize[axis] = static_cast<int>(model::grid_extent[axis]);
  }
  const auto set = [](auto& field, cudaDeviceAttr attribute) { field = device_attribute(attribute); };
  set(is.major, cudaDevAttrComputeCapabilityMajor);
  set(is.minor, cudaDevAttrComputeCapabilityMinor);
  set(is.multiProcessorCount, cudaDevAttrMultiProcessorCount);
  set(is.warpSize, cudaDevAttrWarpSize);
  set(is.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock);
  set(is.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor);
  set(is.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor);
  set(is.regsPerBlock, cudaDevAttrMaxRegistersPerBlock);
  set(is.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor);
  set(is.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock);
  set(is.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  set(is.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  set(is.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock);
  set(is.totalConstMem, cudaDevAttrTotalConstantMemory);
  set(is.memPitch, cudaDevAttrMaxPitch);
  set(is.textureAlignment, cudaDevAttrTextureAlignment);
  set(is.texturePitchAlignment, cudaDevAttrTexturePitchAlignment);
  set(is.surfaceAlignment, cudaDevAttrSurfaceAlignment);
  const auto set_sizes = [](auto& sizes, cudaDeviceAttr width) {
    for (unsigned axis = 0; axis < std::size(sizes); ++axis) sizes[axis] = device_attribute(width + axis);
  };
  set(is.maxTexture1D, cudaDevAttrMaxTexture1DWidth);
  set(is.maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth);
  set(is.maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth);
  set(is.maxSurface1D, cudaDevAttrMaxSurface1DWidth);
  set(is.maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth);
  set_sizes(is.maxTexture2D, cudaDevAttrMaxTexture2DWidth);
  set_sizes(is.maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth);
  set_sizes(is.maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth);
  set_sizes(is.maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth);
  set_sizes(is.maxTexture3D, cudaDevAttrMaxTexture3DWidth);
  set_sizes(is.maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt);
  set_sizes(is.maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth);
  set_sizes(is.maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth);
  set_sizes(is.maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth);
  set_sizes(is.maxSurface2D, cudaDevAttrMaxSurface2DWidth);
  set_sizes(is.maxSurface3D, cudaDevAttrMaxSurface3DWidth);
  set_sizes(is.maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth);
  set_sizes(is.maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth);
  set_sizes(is.maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth);
  set(is.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth);
  set(is.l2CacheSize, cudaDevAttrL2CacheSize);
  set(is.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize);
  set(is.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize);
  set(is.asyncEngineCount, cudaDevAttrAsyncEngineCount);
  set(is.deviceNumaId, cudaDevAttrNumaId);
  set(is.canMapHostMemory, cudaDevAttrCanMapHostMemory);
  set(is.concurrentKernels, cudaDevAttrConcurrentKernels);
  set(is.unifiedAddressing, cudaDevAttrUnifiedAddressing);
  set(is.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported);
  set(is.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported);
  set(is.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported);
  set(is.managedMemory, cudaDevAttrManagedMemory);
  set(is.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess);
  set(is.computePreemptionSupported, cudaDevAttrComputePreemptionSupported);
  set(is.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem);
  set(is.clusterLaunch, cudaDevAttrClusterLaunch);
  set(is.cooperativeLaunch, cudaDevAttrCooperativeLaunch);
  set(is.hostRegisterSupported, cudaDevAttrHostRegisterSupported);
  set(is.hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported);
  set(is.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported);
  return is;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api<Needs::nothing>([&](Context&) {
    require_device(device);
    required(value) = device_attribute(attribute);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return api<Needs::nothing>([&](Context&) {
    require_device(device);
    required(result) = properties();
  });
}

// Programs make these in static initialisers, also when they never use a texture.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // extern "C"
