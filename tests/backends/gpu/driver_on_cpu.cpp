// Lets the GPU back end be tested with no GPU. This library is loaded after it and before the CPU back end.
// Its first half is a runtime, which turns a program's calls into the driver's, where the GPU back end sees
// them. Its second half is the driver, which turns them back into calls of the CPU back end's runtime.
// What it leaves out goes to the CPU back end's own runtime and driver. A kernel's stub serves as both kinds
// of handle. A test can ask for copies of the PTX that is loaded as text.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <tuple>

#include "ptx/image.hpp"

#define NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))
#define FORWARD(name, ...) return static_cast<CUresult>(NEXT(name)(__VA_ARGS__))

namespace {

struct Library {
  struct Variable {
    void* host;
    std::size_t bytes;
    bool managed;
  };

  std::string fat_binary;
  struct {
    int magic = 0x466243B1, version = 1;
    const void *data = nullptr, *units = nullptr;
  } wrapper;
  void** module = nullptr;
  std::map<std::string, const char*> stubs;
  std::map<std::string, Variable> variables;
};

/// By module and by stub. Programs register before this library's constructors have run.
std::map<const void*, Library*>& libraries() {
  static auto* const all = new std::map<const void*, Library*>;
  return *all;
}

int the_context = 0;
bool context_is_active = true;
/// The CPU back end does not say what a node fills.
std::map<CUgraphNode, CUDA_MEMSET_NODE_PARAMS> captured_fills;

template <class T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

/// A 16-byte header, a 64-byte header of the only entry, and the text.
std::string fat_binary_of(const std::string& ptx) {
  std::string bytes = std::string(80, '\0') + ptx;
  put<std::uint64_t>(bytes, 0, 0x0010'0001'BA55ED50);
  put<std::uint64_t>(bytes, 8, 64 + ptx.size());
  put<std::uint16_t>(bytes, 16, 1);
  put<std::uint32_t>(bytes, 20, 64);
  put<std::uint64_t>(bytes, 24, ptx.size());
  put<std::uint32_t>(bytes, 44, std::stoi(ptx.substr(ptx.find("sm_") + 3)));
  return bytes;
}

template <class To>
To as(const void* pointer) {
  return reinterpret_cast<To>(const_cast<void*>(pointer));
}
void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
void** pointers(CUdeviceptr* address) { return reinterpret_cast<void**>(address); }
cudaError_t error(CUresult result) { return static_cast<cudaError_t>(result); }

CUDA_KERNEL_NODE_PARAMS for_driver(const cudaKernelNodeParams& kernel) {
  const auto& [stub, grid, block, shared, arguments, extra] = kernel;
  return {as<CUfunction>(stub),
          grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          shared,
          arguments,
          extra,
          nullptr,
          nullptr};
}

}  // namespace

extern "C" {

// The runtime.

void __cudaRegisterFatBinaryEnd(void** module);
char __cudaInitModule(void** module);

void** __cudaRegisterFatBinary(void* wrapper) {
  CUlibrary library = nullptr;
  cuLibraryLoadData(&library, wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
  return as<Library*>(library)->module;
}

void __cudaRegisterFunction(void** module, const char* stub, char* function, const char* name, int limit,
                            uint3* thread, uint3* block, dim3* block_size, dim3* grid_size, int* warp_size) {
  NEXT(__cudaRegisterFunction)
  (module, stub, function, name, limit, thread, block, block_size, grid_size, warp_size);
  Library* library = libraries().at(module);
  library->stubs[name] = stub;
  CUkernel kernel = nullptr;
  if (libraries().emplace(stub, library).second) cuLibraryGetKernel(&kernel, as<CUlibrary>(library), name);
}

void __cudaRegisterVar(void** module, char* shadow, char* address, const char* name, int external,
                       size_t bytes, int constant, int global) {
  NEXT(__cudaRegisterVar)(module, shadow, address, name, external, bytes, constant, global);
  libraries().at(module)->variables[name] = {shadow, bytes, false};
}

void __cudaRegisterManagedVar(void** module, void** host, char* address, const char* name, int external,
                              size_t bytes, int constant, int global) {
  NEXT(__cudaRegisterManagedVar)(module, host, address, name, external, bytes, constant, global);
  libraries().at(module)->variables[name] = {host, bytes, true};
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return *kernel = as<cudaKernel_t>(stub), cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  return error(cuLaunchKernel(as<CUfunction>(stub), grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                              stream, arguments, nullptr));
}

cudaError_t __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(stub, grid, block, arguments, shared, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        size_t shared, cudaStream_t stream) {
  return error(cuLaunchCooperativeKernel(as<CUfunction>(stub), grid.x, grid.y, grid.z, block.x, block.y,
                                         block.z, shared, stream, arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  const auto& [grid, block, shared, stream, attributes, count] = *config;
  const CUlaunchConfig same{grid.x,
                            grid.y,
                            grid.z,
                            block.x,
                            block.y,
                            block.z,
                            static_cast<unsigned>(shared),
                            stream,
                            as<CUlaunchAttribute*>(attributes),
                            count};
  return error(cuLaunchKernelEx(&same, as<CUfunction>(stub), arguments, nullptr));
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* parameters) {
  return error(cuGraphAddNode(node, graph, after, as<CUgraphEdgeData*>(edges), count,
                              as<CUgraphNodeParams*>(parameters)));
}

cudaError_t cudaMalloc(void** to, size_t bytes) {
  return context_is_active = true, error(cuMemAlloc(as<CUdeviceptr*>(to), bytes));
}
cudaError_t cudaMallocAsync(void** to, size_t bytes, cudaStream_t stream) {
  return error(cuMemAllocAsync(as<CUdeviceptr*>(to), bytes, stream));
}
cudaError_t cudaFree(void* memory) { return error(cuMemFree(as<CUdeviceptr>(memory))); }
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return error(cuMemFreeAsync(as<CUdeviceptr>(memory), stream));
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return error(cuMemsetD8Async(as<CUdeviceptr>(to), value, bytes, stream));
}
cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return error(cuMemsetD8(as<CUdeviceptr>(to), value, bytes));
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) {
  return error(cuMemcpyAsync(as<CUdeviceptr>(to), as<CUdeviceptr>(from), bytes, stream));
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  std::tie(copy.srcDevice, copy.srcPitch) = std::pair(as<CUdeviceptr>(from), from_pitch);
  std::tie(copy.dstDevice, copy.dstPitch) = std::pair(as<CUdeviceptr>(to), to_pitch);
  std::tie(copy.WidthInBytes, copy.Height) = std::pair(width, height);
  return error(cuMemcpy2DUnaligned(&copy));
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return error(cuEventRecord(event, stream));
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return error(cuEventQuery(event)); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return error(cuEventSynchronize(event)); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return error(cuStreamWaitEvent(stream, event, flags));
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return error(cuStreamCreate(stream, flags));
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return error(cuStreamSynchronize(stream)); }
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return error(cuLaunchHostFunc(stream, function, data));
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return error(cuStreamBeginCapture(stream, static_cast<CUstreamCaptureMode>(mode)));
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return error(cuStreamEndCapture(stream, graph));
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return error(cuGraphInstantiateWithFlags(executable, graph, flags));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return error(cuGraphLaunch(executable, stream));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  const CUDA_KERNEL_NODE_PARAMS parameters = for_driver(*kernel);
  return error(cuGraphExecKernelNodeSetParams(executable, node, &parameters));
}
cudaError_t cudaDeviceSynchronize() { return error(cuCtxSynchronize()); }
cudaError_t cudaDeviceReset() { return error(cuDevicePrimaryCtxReset(0)); }

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return error(kind == cudaMemcpyDeviceToHost ? cuMemcpyDtoH(to, as<CUdeviceptr>(from), bytes)
                                              : cuMemcpy(as<CUdeviceptr>(to), as<CUdeviceptr>(from), bytes));
}

// The driver.

CUresult cuLibraryLoadData(CUlibrary* handle, const void* code, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  auto* library = new Library;
  if (const auto [form, text] = heisen::ptx::image_at(code); form == heisen::ptx::Image::Form::text) {
    if (const char* folder = std::getenv("HEISEN_TEST_PTX_FOLDER"))
      std::ofstream(std::string(folder) + "/" + std::to_string(libraries().size()) + ".ptx") << text;
    library->fat_binary = fat_binary_of(std::string(text));
    library->wrapper.data = library->fat_binary.data();
    code = &library->wrapper;
  }
  library->module = NEXT(__cudaRegisterFatBinary)(const_cast<void*>(code));
  libraries()[library->module] = library;
  *handle = as<CUlibrary>(library);
  return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  auto* library = as<Library*>(handle);
  const auto [entry, is_new] = library->stubs.try_emplace(name);
  if (is_new) {  // Any unique address serves as a stub.
    char* stub = const_cast<char*>(entry->second = entry->first.c_str());
    NEXT(__cudaRegisterFunction)
    (library->module, stub, stub, stub, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    NEXT(__cudaRegisterFatBinaryEnd)(library->module);
  }
  *kernel = as<CUkernel>(entry->second);
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return *function = as<CUfunction>(kernel), CUDA_SUCCESS;
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return *module = as<CUmodule>(libraries().at(function)), CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  const auto* library = as<Library*>(module);
  const auto found = library->variables.find(name);
  if (found == library->variables.end()) return CUDA_ERROR_NOT_FOUND;
  *bytes = found->second.bytes;
  if (!found->second.managed) FORWARD(cudaGetSymbolAddress, pointers(address), found->second.host);
  NEXT(__cudaInitModule)(library->module);
  *address = *static_cast<CUdeviceptr*>(found->second.host);
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  cudaFuncAttributes all{};
  const cudaError_t result = NEXT(cudaFuncGetAttributes)(&all, function);
  *value = std::map<CUfunction_attribute, int>{
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, all.maxThreadsPerBlock},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, static_cast<int>(all.sharedSizeBytes)},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, all.numRegs},
      {CU_FUNC_ATTRIBUTE_PTX_VERSION, all.ptxVersion},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, all.maxDynamicSharedSizeBytes}}[attribute];
  return static_cast<CUresult>(result);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  const auto& [gx, gy, gz, bx, by, bz, shared, stream, attributes, count] = *config;
  const cudaLaunchConfig_t same{
      {gx, gy, gz}, {bx, by, bz}, shared, stream, as<cudaLaunchAttribute*>(attributes), count};
  FORWARD(cudaLaunchKernelExC, &same, function, arguments);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void** arguments, void**) {
  FORWARD(cudaLaunchKernel, function, {gx, gy, gz}, {bx, by, bz}, arguments, shared, stream);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                   unsigned by, unsigned bz, unsigned shared, CUstream stream,
                                   void** arguments) {
  FORWARD(cudaLaunchCooperativeKernel, function, {gx, gy, gz}, {bx, by, bz}, arguments, shared, stream);
}

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        const CUgraphEdgeData* edges, size_t count, CUgraphNodeParams* parameters) {
  FORWARD(cudaGraphAddNode, node, graph, after, as<cudaGraphEdgeData*>(edges), count,
          as<cudaGraphNodeParams*>(parameters));
}

CUresult cuCtxGetCurrent(CUcontext* context) { return *context = as<CUcontext>(&the_context), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return cuCtxGetCurrent(context); }
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) {
  return *active = context_is_active ? 1 : 0, CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxReset(CUdevice) {
  context_is_active = false;
  FORWARD(cudaDeviceReset, );
}
CUresult cuCtxSynchronize() { FORWARD(cudaDeviceSynchronize, ); }
CUresult cuCtxRecordEvent(CUcontext, CUevent event) {
  return context_is_active ? NEXT(cuCtxRecordEvent)(nullptr, event) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared) {
  return static_cast<CUresult>(
      cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, 0));
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  cudaKernelNodeParams kernel{};
  const cudaError_t result = NEXT(cudaGraphKernelNodeGetParams)(node, &kernel);
  *parameters = for_driver(kernel);
  return static_cast<CUresult>(result);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* given) {
  const cudaKernelNodeParams kernel{given->func,
                                    {given->gridDimX, given->gridDimY, given->gridDimZ},
                                    {given->blockDimX, given->blockDimY, given->blockDimZ},
                                    given->sharedMemBytes,
                                    given->kernelParams,
                                    given->extra};
  FORWARD(cudaGraphExecKernelNodeSetParams, executable, node, &kernel);
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue* value) {
  return *value = {}, CUDA_SUCCESS;
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode, CUDA_MEMCPY3D*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill) {
  if (!captured_fills.contains(node)) return CUDA_ERROR_NOT_SUPPORTED;
  return *fill = captured_fills[node], CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  FORWARD(cudaDeviceGetAttribute, value, static_cast<cudaDeviceAttr>(attribute), 0);
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  FORWARD(cudaFuncSetAttribute, function, static_cast<cudaFuncAttribute>(attribute), value);
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  FORWARD(cudaLaunchHostFunc, stream, function, data);
}
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  FORWARD(cudaStreamCreateWithFlags, stream, flags);
}
CUresult cuStreamSynchronize(CUstream stream) { FORWARD(cudaStreamSynchronize, stream); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  FORWARD(cudaStreamIsCapturing, stream, as<cudaStreamCaptureStatus*>(status));
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  FORWARD(cudaThreadExchangeStreamCaptureMode, as<cudaStreamCaptureMode*>(mode));
}
CUresult cuMemAlloc(CUdeviceptr* to, size_t bytes) { FORWARD(cudaMalloc, pointers(to), bytes); }
CUresult cuMemAllocAsync(CUdeviceptr* to, size_t bytes, CUstream stream) {
  FORWARD(cudaMallocAsync, pointers(to), bytes, stream);
}
CUresult cuMemFree(CUdeviceptr memory) { FORWARD(cudaFree, pointer(memory)); }
CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream) {
  FORWARD(cudaFreeAsync, pointer(memory), stream);
}
CUresult cuMemHostRegister(void* memory, size_t bytes, unsigned flags) {
  FORWARD(cudaHostRegister, memory, bytes, flags);
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* to, void* memory, unsigned flags) {
  FORWARD(cudaHostGetDevicePointer, pointers(to), memory, flags);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  const cudaError_t result = NEXT(cudaMemsetAsync)(pointer(to), value, bytes, stream);
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* last = nullptr;
  size_t count = 0;
  if (cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, nullptr, &count) == cudaSuccess &&
      status == cudaStreamCaptureStatusActive)
    captured_fills[*last] = {to, 0, value, 1, bytes, 1};
  return static_cast<CUresult>(result);
}
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  FORWARD(cudaMemcpy, pointer(to), pointer(from), bytes, cudaMemcpyDefault);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  FORWARD(cudaMemcpy, to, pointer(from), bytes, cudaMemcpyDefault);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  FORWARD(cudaMemcpyAsync, to, pointer(from), bytes, cudaMemcpyDefault, stream);
}

}  // extern "C"
