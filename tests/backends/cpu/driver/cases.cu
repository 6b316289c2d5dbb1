// usage: cases NAME [fixed]. What each expects holds on a GPU too. It loads the images that lie beside it.
#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "../cudart/programs/cases.cuh"
#include "by_driver.hpp"

namespace {

std::string folder;

std::string image(const char* name) { return contents(folder + name); }
CUfunction adder(const char* name = "kernels.ptx") { return function_in(image(name).c_str(), "add"); }
CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

void contexts() {
  CUcontext current = nullptr, own = nullptr;
  CUdeviceptr data = 0;
  unsigned flags = 0;
  int count = 0, is_active = 1;
  MUST(TRY(cuDeviceGetCount, &count) == CUDA_ERROR_NOT_INITIALIZED);
  CU(cuInit, 0);
  CU(cuDevicePrimaryCtxGetState, 0, &flags, &is_active);
  MUST(is_active == 0 && TRY(cuMemAlloc, &data, 4) == CUDA_ERROR_INVALID_CONTEXT);
  MUST(TRY(cuCtxPopCurrent, &current) == CUDA_ERROR_INVALID_CONTEXT);
  CUDA(cudaFree(nullptr));
  CU(cuCtxGetCurrent, &current);
  MUST(current == start());
  std::thread([&] { MUST(TRY(cuCtxSynchronize) == CUDA_ERROR_INVALID_CONTEXT); }).join();
  const CUdeviceptr kept = filled_with(5);
  CU(cuCtxCreate, &own, nullptr, 0, 0);
  launch(adder(), nullptr, '\0', data = filled_with(1), 2);
  MUST(value_at(data) == 3 && TRY(cuMemAlloc, &data, 0) == CUDA_ERROR_INVALID_VALUE);
  CU(cuCtxDestroy, own);
  CU(cuCtxGetCurrent, &own);
  MUST(own == current && value_at(kept) == 5 && cudaGetLastError() == cudaSuccess);
}

void images() {
  start();
  const CUdeviceptr data = filled_with(0);
  for (const char* name : {"kernels.ptx", "kernels.fatbin", "kernels.cubin"}) {
    CUlibrary library = nullptr;
    CUkernel kernel = nullptr;
    CUdeviceptr counter = 0;
    size_t bytes = 0;
    unsigned count = 0;
    CU(cuLibraryLoadFromFile, &library, (folder + name).c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    MUST(TRY(cuLibraryGetKernel, &kernel, library, "absent") == CUDA_ERROR_NOT_FOUND);
    CU(cuLibraryGetKernel, &kernel, library, "add");
    CU(cuLibraryGetKernelCount, &count, library);
    CU(cuLibraryGetGlobal, &counter, &bytes, library, "counter");
    MUST(count == 2 && bytes == sizeof(int) && value_at(counter) == 7);
    launch(reinterpret_cast<CUfunction>(kernel), nullptr, '\0', data, 1);
    launch(adder(name), nullptr, '\0', data, 10);
    CU(cuCtxSynchronize);
    CU(cuLibraryUnload, library);
  }
  CUmodule module = nullptr;
  MUST(TRY(cuModuleLoad, &module, "absent.cubin") == CUDA_ERROR_FILE_NOT_FOUND);
  MUST(TRY(cuModuleLoadData, &module, "no code") != CUDA_SUCCESS && value_at(data) == 33);
}

void packed_arguments() {
  start();
  struct {
    char unused;
    CUdeviceptr out;
    int value;
  } arguments{1, filled_with(2), 4};
  size_t bytes = offsetof(decltype(arguments), value) + sizeof(int);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  CU(cuLaunchKernel, adder(), 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra);
  MUST(value_at(arguments.out) == 7);
}

void linking() {
  start();
  CUlinkState state = nullptr;
  std::string part = image("part.ptx");
  void* linked = nullptr;
  size_t bytes = 0;
  CU(cuLinkCreate, 0, nullptr, nullptr, &state);
  CU(cuLinkAddFile, state, CU_JIT_INPUT_PTX, (folder + "linked.ptx").c_str(), 0, nullptr, nullptr);
  CU(cuLinkAddData, state, CU_JIT_INPUT_PTX, part.data(), part.size() + 1, "part", 0, nullptr, nullptr);
  CU(cuLinkComplete, state, &linked, &bytes);
  const CUfunction triple = function_in(linked, "triple");
  CU(cuLinkDestroy, state);
  const CUdeviceptr data = filled_with(5);
  launch(triple, nullptr, data);
  MUST(value_at(data) == 15);
}

void grid_barrier() {
  start();
  CUlinkState state = nullptr;
  void* linked = nullptr;
  CU(cuLinkCreate, 0, nullptr, nullptr, &state);
  for (const char* name : {"linked.ptx", "part.ptx"})
    CU(cuLinkAddFile, state, CU_JIT_INPUT_PTX, (folder + name).c_str(), 0, nullptr, nullptr);
  CU(cuLinkAddFile, state, CU_JIT_INPUT_LIBRARY, std::getenv("IMAGE"), 0, nullptr, nullptr);
  CU(cuLinkComplete, state, &linked, nullptr);
  CUdeviceptr data = filled_with(5);
  int is_fixed = fixed ? 1 : 0;
  void* arguments[] = {&data, &is_fixed};
  CU(cuLaunchCooperativeKernel, function_in(linked, "pass_on"), 4, 1, 1, 8, 1, 1, 0, nullptr, arguments);
  MUST(value_at(data) == 7 || !fixed);
}

void transfers() {
  start();
  CUdeviceptr rows = 0, base = 0;
  size_t pitch = 0, bytes = 0;
  std::array<unsigned short, 6> seen{};
  CU(cuMemAllocPitch, &rows, &pitch, 8, 3, 4);
  CU(cuMemsetD2D16, rows, pitch, 0x0102, 4, 3);
  CU(cuMemsetD8, rows + pitch + 2, 9, 2);
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = rows, copy.srcPitch = pitch;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = seen.data(), copy.dstPitch = 6;
  copy.srcXInBytes = 2, copy.srcY = 1, copy.WidthInBytes = 4, copy.Height = 2;
  CU(cuMemcpy2D, &copy);
  MUST(seen == std::array<unsigned short, 6>{0x0909, 0x0102, 0, 0x0102, 0x0102, 0});
  unsigned type = 0;
  CU(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, rows + 4);
  CU(cuMemGetAddressRange, &base, &bytes, rows + 4);
  MUST(type == CU_MEMORYTYPE_DEVICE && base == rows && bytes == 3 * pitch);
  MUST(TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address(&seen)) ==
       CUDA_ERROR_INVALID_VALUE);
  launch(adder(), nullptr, '\0', filled_with(0), 1);
}

void graphs() {
  start();
  CUdeviceptr data = filled_with(9);
  char unused = 0;
  int value = 2;
  void* arguments[] = {&unused, &data, &value};
  CUgraph graph = nullptr;
  CUgraphNode set = nullptr, kernel = nullptr;
  CUgraphExec executable = nullptr;
  const CUDA_MEMSET_NODE_PARAMS ones{data, 0, 1, 4, 32, 1};
  CUgraphNodeParams node{};
  node.type = CU_GRAPH_NODE_TYPE_KERNEL;
  node.kernel = {adder(), 1, 1, 1, 32, 1, 1, 0, arguments, nullptr, nullptr, nullptr};
  CU(cuGraphCreate, &graph, 0);
  CU(cuGraphAddMemsetNode, &set, graph, nullptr, 0, &ones, start());
  CU(cuGraphAddNode, &kernel, graph, &set, nullptr, fixed ? 1 : 0, &node);  // graphs
  CU(cuGraphInstantiate, &executable, graph, 0);
  CUDA(cudaGraphLaunch(executable, nullptr));
  MUST(value_at(data) == 3 || !fixed);
}

/// The object outlives the graph and the launch of its instance, and its destructor tells when that has
/// ended.
void user_objects() {
  start();
  static std::atomic<int> destroyed = 0;
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CUuserObject object = nullptr;
  const CUdeviceptr data = filled_with(1);
  const CUfunction add = adder();
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  launch(add, stream, '\0', data, 2);
  CU(cuStreamEndCapture, stream, &graph);
  CU(
      cuUserObjectCreate, &object, &destroyed, [](void*) { ++destroyed; }, 2,
      CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  CU(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  CU(cuGraphInstantiate, &executable, graph, 0);
  CU(cuGraphDestroy, graph);
  CU(cuUserObjectRelease, object, 1);
  CU(cuCtxSynchronize);
  MUST(destroyed == 0);
  CU(cuGraphLaunch, executable, stream);
  CU(cuGraphExecDestroy, executable);
  while (destroyed == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  MUST(value_at(data) == 3);
}

void entry_points() {
  start();
  const auto find = [](const char* name, int release, cuuint64_t flags = 0) {
    void* function = nullptr;
    CU(cuGetProcAddress, name, &function, release, flags, nullptr);
    return function;
  };
  const auto exported = [](const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); };
  MUST(find("cuCtxCreate", 11000) == exported("cuCtxCreate_v2") &&
       find("cuCtxCreate", 12040) == exported("cuCtxCreate_v3"));
  MUST(find("cuMemcpyHtoD", 13000) == exported("cuMemcpyHtoD_v2"));
  MUST(find("cuMemcpyHtoD", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) ==
       exported("cuMemcpyHtoD_v2_ptds"));
  void* function = &function;
  CUdriverProcAddressQueryResult status{};
  TRY(cuGetProcAddress, "cuLaunchKernelEx", &function, 11000, 0, &status);
  MUST(function == nullptr && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  TRY(cuGetProcAddress, "cuAbsent", &function, 13000, 0, &status);
  MUST(status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  CUDA(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, cudaEnableDefault, nullptr));
  const char* name = nullptr;
  CU(cuGetErrorName, CUDA_ERROR_NOT_READY, &name);
  MUST(function == exported("cuMemAlloc_v2") && std::string(name) == "CUDA_ERROR_NOT_READY");
  launch(adder(), nullptr, '\0', filled_with(0), 1);
}

/// Each API's stream, event, pointer and kernel, in the other.
void mixed() {
  int* data = device_zeros();
  CUstream first = nullptr;
  cudaStream_t second = new_stream();
  CUfunction fill_by_driver = nullptr;
  cudaLibrary_t library = nullptr;
  cudaKernel_t add_by_runtime = nullptr;
  CU(cuStreamCreate, &first, CU_STREAM_NON_BLOCKING);
  CUDA(cudaGetFuncBySymbol(&fill_by_driver, reinterpret_cast<const void*>(fill)));
  CUDA(cudaLibraryLoadData(&library, image("kernels.ptx").c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUDA(cudaLibraryGetKernel(&add_by_runtime, library, "add"));
  launch(fill_by_driver, second, data, 4);
  if (fixed) CU(cuStreamWaitEvent, first, recorded_in(second), 0);
  char unused = 0;
  int value = 1, seen = 0;
  void* arguments[] = {&unused, &data, &value};
  CUDA(cudaLaunchKernel(static_cast<const void*>(add_by_runtime), 1, 32, arguments, 0, first));  // mixed
  CU(cuMemcpyDtoHAsync, &seen, address(data), sizeof seen, first);
  CU(cuCtxSynchronize);
  MUST(seen == 5 || !fixed);
}

void virtual_memory() {
  start();
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED, properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t size = 0;
  CUdeviceptr base = 0;
  std::array<CUmemGenericAllocationHandle, 2> blocks{};
  CU(cuMemGetAllocationGranularity, &size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  CU(cuMemAddressReserve, &base, 4 * size, 0, 0, 0);
  for (size_t i = 0; i < blocks.size(); ++i) {
    CU(cuMemCreate, &blocks[i], size, &properties, 0);
    CU(cuMemMap, base + i * size, size, 0, blocks[i], 0);
  }
  CU(cuMemSetAccess, base, 2 * size, &access, 1);
  const CUdeviceptr across = base + size - 64;
  std::array<int, 32> seen{};
  CU(cuMemsetD32, across, 3, 32);
  launch(adder(), nullptr, '\0', across, 4);
  CU(cuMemcpyDtoH, seen.data(), across, sizeof seen);
  MUST(seen.front() == 7 && seen.back() == 7);
  // A block keeps its contents at another address, and leaves nothing at the first.
  CU(cuMemUnmap, base + size, size);
  CU(cuMemMap, base + 3 * size, size, 0, blocks[1], 0);
  CU(cuMemSetAccess, base + 3 * size, size, &access, 1);
  MUST(value_at(base + 3 * size) == 7);
  if (!fixed) launch(adder(), nullptr, '\0', across, 1);
  CU(cuCtxSynchronize);
  CU(cuMemUnmap, base, size);
  CU(cuMemUnmap, base + 3 * size, size);
  for (const auto block : blocks) CU(cuMemRelease, block);
  CU(cuMemAddressFree, base, 4 * size);
}

void pool_for_host(CUmemLocation location, CUmemAllocationType type) {
  CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemoryPool pool = nullptr;
  CUdeviceptr data = 0;
  CU(cuMemGetMemPool, &pool, &location, type);
  if (type == CU_MEM_ALLOCATION_TYPE_PINNED) CU(cuMemPoolSetAccess, pool, &access, 1);
  CU(cuMemAllocFromPoolAsync, &data, 32 * sizeof(int), pool, nullptr);
  CU(cuStreamSynchronize, nullptr);
  auto* values = reinterpret_cast<volatile int*>(data);
  for (int i = 0; i < 32; ++i) values[i] = i;
  launch(adder(), nullptr, '\0', data, 2);
  if (fixed) CU(cuStreamSynchronize, nullptr);
  const int seen = values[3];  // host_pools
  MUST(seen == 5 || !fixed);
  launch(adder(), nullptr, '\0', data, 2);
  CU(cuMemFreeAsync, data, nullptr);
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  if (type == CU_MEM_ALLOCATION_TYPE_PINNED) CU(cuMemPoolSetAccess, pool, &access, 1);
}

void host_pools() {
  start();
  int is_supported = 0;
  CU(cuDeviceGetAttribute, &is_supported, CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED, 0);
  MUST(is_supported == 1);
  pool_for_host({CU_MEM_LOCATION_TYPE_HOST}, CU_MEM_ALLOCATION_TYPE_PINNED);
  pool_for_host({CU_MEM_LOCATION_TYPE_NONE}, CU_MEM_ALLOCATION_TYPE_MANAGED);
}

void overrun() {
  start();
  std::array<int, 33> host{};
  const CUdeviceptr data = filled_with(0);
  launch(adder(), nullptr, '\0', data, 1);
  CU(cuMemcpyHtoD, data, host.data(), sizeof host - (fixed ? sizeof(int) : 0));  // overrun
}

void race() {
  start();
  launch(function_in(image(std::getenv("IMAGE")).c_str(), "count"), nullptr, fixed ? 1 : 0);
}

void without_ptx() {
  start();
  const CUfunction function = adder("without-ptx.cubin");
  int registers = 0, constant_bytes = 0;
  CU(cuFuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  CU(cuFuncGetAttribute, &constant_bytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, function);
  MUST(registers > 0 && constant_bytes == 100);
  launch(fixed ? adder() : function, nullptr, '\0', filled_with(0), 1);
}

void two_contexts() {
  start();
  launch(adder(), nullptr, '\0', filled_with(0), 1);
  if (fixed) CU(cuCtxSynchronize);
  CUcontext other = nullptr;
  CU(cuCtxCreate, &other, nullptr, 0, 0);
  launch(adder(), nullptr, '\0', filled_with(0), 1);
}

/// A call that came after CUDA 13.0.
void later() {
  start();
  reinterpret_cast<int (*)()>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLogicalEndpointQuery"))();
}

void arrays() {
  start();
  const CUDA_ARRAY_DESCRIPTOR shape{4, 4, CU_AD_FORMAT_FLOAT, 1};
  CUarray array = nullptr;
  CU(cuArrayCreate, &array, &shape);
  const float written[2][2] = {{1, 2}, {3, 4}};
  CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                     .srcHost = written,
                     .srcPitch = sizeof written[0],
                     .dstXInBytes = 8,
                     .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                     .dstArray = array,
                     .WidthInBytes = sizeof written[0],
                     .Height = 2};
  CU(cuMemcpy2D, &copy);
  float read = 0;
  CU(cuMemcpyAtoH, &read, array, 12, sizeof read);
  EXPECT(read == 2);
  const CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {{array}}};
  CUDA_TEXTURE_DESC sampling{.filterMode = CU_TR_FILTER_MODE_LINEAR, .flags = CU_TRSF_NORMALIZED_COORDINATES};
  CUtexObject texture = 0;
  CU(cuTexObjectCreate, &texture, &resource, &sampling, nullptr);
  CU(cuTexObjectGetTextureDesc, &(sampling = {}), texture);
  EXPECT(sampling.flags == CU_TRSF_NORMALIZED_COORDINATES);
  CU(cuTexObjectDestroy, texture);
  CU(cuArrayDestroy, array);
  const CUDA_ARRAY_DESCRIPTOR compressed{4, 4, CU_AD_FORMAT_BC1_UNORM, 4};
  CU(cuArrayCreate, &array, &compressed);
}

}  // namespace

int main(int argc, char** argv) {
  folder = std::string(argv[0], std::strrchr(argv[0], '/') + 1);
  return run_case(argc, argv,
                  {CASE(contexts), CASE(images), CASE(packed_arguments), CASE(linking), CASE(grid_barrier),
                   CASE(transfers), CASE(graphs), CASE(user_objects), CASE(entry_points), CASE(mixed),
                   CASE(virtual_memory), CASE(host_pools), CASE(overrun), CASE(race), CASE(without_ptx),
                   CASE(two_contexts), CASE(later), CASE(arrays)});
}
