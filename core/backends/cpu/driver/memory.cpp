// Allocating and freeing, advice, and pools. Unlike the runtime, the driver refuses to allocate no bytes.
#include "backends/cpu/driver/api.hpp"

using namespace heisen::driver;

namespace {

CUmemLocation location_of(CUdevice device) {
  CUmemLocation location{};
  location.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device;
  return location;
}

/// A null result is refused with the same error as no bytes.
template <class Pointer>
Pointer* unless_empty(Pointer* result, size_t bytes) {
  return bytes != 0 ? result : nullptr;
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return twin_in_context(cudaMemGetInfo)(available, total);
}

CUresult cuMemAlloc(CUdeviceptr* result, size_t bytes) {
  return twin_in_context(cudaMalloc)(unless_empty(result, bytes), bytes);
}

CUresult cuMemAllocPitch(CUdeviceptr* result, size_t* pitch, size_t width, size_t height,
                         unsigned element_bytes) {
  const bool is_valid =
      width != 0 && height != 0 && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  return twin_in_context(cudaMallocPitch)(is_valid ? result : nullptr, pitch, width, height);
}

CUresult cuMemAllocManaged(CUdeviceptr* result, size_t bytes, unsigned flags) {
  return twin_in_context(cudaMallocManaged)(unless_empty(result, bytes), bytes, flags);
}

CUresult cuMemAllocHost(void** result, size_t bytes) {
  return twin_in_context(cudaMallocHost)(result, bytes);
}

CUresult cuMemHostAlloc(void** result, size_t bytes, unsigned flags) {
  return twin_in_context(cudaHostAlloc)(result, bytes, flags);
}

CUresult cuMemAllocAsync(CUdeviceptr* result, size_t bytes, CUstream stream) {
  return twin(cudaMallocAsync)(result, bytes, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* result, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return twin(cudaMallocFromPoolAsync)(result, bytes, pool, stream);
}

CUresult cuMemFree(CUdeviceptr address) { return twin(cudaFree)(address); }
CUresult cuMemFreeHost(void* pointer) { return twin(cudaFreeHost)(pointer); }
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { return twin(cudaFreeAsync)(address, stream); }

CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return twin_in_context(cudaHostRegister)(pointer, bytes, flags);
}

CUresult cuMemHostUnregister(void* pointer) { return twin(cudaHostUnregister)(pointer); }
CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) { return twin(cudaHostGetFlags)(flags, pointer); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* pointer, unsigned flags) {
  return twin_in_context(cudaHostGetDevicePointer)(result, pointer, flags);
}

CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  return twin(cudaMemAdvise)(address, bytes, advice, location);
}

FIRST_FORM(cuMemAdvise, CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device) {
  return cuMemAdvise(address, bytes, advice, location_of(device));
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUmemLocation location, unsigned flags,
                            CUstream stream) {
  return twin(cudaMemPrefetchAsync)(address, bytes, location, flags, stream);
}

FIRST_FORM(cuMemPrefetchAsync, CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream) {
  return cuMemPrefetchAsync(address, bytes, location_of(device), 0, stream);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags) {
  return twin(cudaStreamAttachMemAsync)(stream, address, bytes, flags);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return twin(cudaDeviceGetDefaultMemPool)(pool, device);
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return twin(cudaDeviceGetMemPool)(pool, device);
}
CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return twin(cudaDeviceSetMemPool)(device, pool);
}
CUresult cuDeviceGraphMemTrim(CUdevice device) { return twin(cudaDeviceGraphMemTrim)(device); }

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return twin(cudaDeviceGetGraphMemAttribute)(device, attribute, value);
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return twin(cudaDeviceSetGraphMemAttribute)(device, attribute, value);
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return twin(cudaMemGetDefaultMemPool)(pool, location, type);
}

CUresult cuMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, CUmemAllocationType type) {
  return twin(cudaMemGetMemPool)(pool, location, type);
}

CUresult cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool pool) {
  return twin(cudaMemSetMemPool)(location, type, pool);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return twin(cudaMemPoolCreate)(pool, properties);
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) { return twin(cudaMemPoolDestroy)(pool); }
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes_kept) {
  return twin(cudaMemPoolTrimTo)(pool, bytes_kept);
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return twin(cudaMemPoolSetAttribute)(pool, attribute, value);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return twin(cudaMemPoolGetAttribute)(pool, attribute, value);
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* accesses, size_t count) {
  return twin(cudaMemPoolSetAccess)(pool, accesses, count);
}

}  // extern "C"
