// The driver's descriptions of a copy in two and three dimensions, as the runtime's.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace heisen::driver {

/// Takes a CUDA_MEMCPY2D, CUDA_MEMCPY3D or CUDA_MEMCPY3D_PEER. Its widths count bytes, in an array too.
/// What it cannot say it leaves null, which the runtime refuses.
template <class Copy>
cudaMemcpy3DParms box_of(const Copy* given) {
  cudaMemcpy3DParms box{};
  if (given == nullptr) return box;
  const auto start = [](CUmemorytype type, const void* host, CUdeviceptr device) -> void* {
    if (type == CU_MEMORYTYPE_HOST) return const_cast<void*>(host);
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? reinterpret_cast<void*>(device)
                                                                         : nullptr;
  };
  box.srcPtr = {start(given->srcMemoryType, given->srcHost, given->srcDevice), given->srcPitch, 0, 0};
  box.dstPtr = {start(given->dstMemoryType, given->dstHost, given->dstDevice), given->dstPitch, 0, 0};
  if (given->srcMemoryType == CU_MEMORYTYPE_ARRAY)
    box.srcArray = reinterpret_cast<cudaArray_t>(given->srcArray);
  if (given->dstMemoryType == CU_MEMORYTYPE_ARRAY)
    box.dstArray = reinterpret_cast<cudaArray_t>(given->dstArray);
  box.srcPos = {given->srcXInBytes, given->srcY, 0};
  box.dstPos = {given->dstXInBytes, given->dstY, 0};
  box.extent = {given->WidthInBytes, given->Height, 1};
  if constexpr (requires { given->Depth; }) {
    box.srcPtr.ysize = given->srcHeight;
    box.dstPtr.ysize = given->dstHeight;
    box.srcPos.z = given->srcZ;
    box.dstPos.z = given->dstZ;
    box.extent.depth = given->Depth;
  }
  box.kind = cudaMemcpyDefault;
  return box;
}

}  // namespace heisen::driver
