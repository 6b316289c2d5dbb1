// Attributes, refusals that the runtime's manual promises, and the choice among a program's images.
#include "cases.cuh"

// Of CUDA 13.2. It is weak so that an older toolkit links it too.
extern "C" __attribute__((weak)) cudaError_t cudaFuncGetParamCount(const void* kernel, size_t* count);

#define REFUSED(code, ...) EXPECT((__VA_ARGS__) == cudaError##code)

__global__ void use_heap() { free(malloc(16)); }
__global__ void say(int value) { std::printf("%.0d", value); }

__global__ void which_image(int* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  *out = 1;
#else
  *out = 0;
#endif
}

__global__ void dependent(int* data, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  data[threadIdx.x] += 1;
}

namespace {

/// The third argument.
int number = 0;

/// A value that asks for something, whichever attribute it is for.
cudaLaunchAttribute numbered_attribute() {
  cudaLaunchAttribute attribute{static_cast<cudaLaunchAttributeID>(number)};
  attribute.val.clusterDim = {2, 1, 1};
  return attribute;
}

cudaGraphNode_t add_fill(cudaGraph_t graph) {
  int *data = device_zeros(), value = 1;
  void* arguments[] = {&data, &value};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(fill), 2, 16, 0, arguments};
  cudaGraphNode_t node;
  CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  return node;
}

cudaGraph_t new_graph() {
  cudaGraph_t graph;
  CUDA(cudaGraphCreate(&graph, 0));
  return graph;
}

void launch_attribute() {
  cudaLaunchAttribute attribute = numbered_attribute();
  const cudaLaunchConfig_t config{dim3(2), dim3(16), 0, nullptr, &attribute, 1};
  CUDA(cudaLaunchKernelEx(&config, fill, device_zeros(), 1));
}

void node_attribute() {
  const cudaLaunchAttribute attribute = numbered_attribute();
  CUDA(cudaGraphKernelNodeSetAttribute(add_fill(new_graph()), attribute.id, &attribute.val));
}

void stream_attribute() {
  const cudaLaunchAttribute attribute = numbered_attribute();
  CUDA(cudaStreamSetAttribute(new_stream(), attribute.id, &attribute.val));
}

void function_attribute() { CUDA(cudaFuncSetAttribute(fill, static_cast<cudaFuncAttribute>(number), 2)); }

void dependent_launch() {
  int* data = device_zeros();
  fill<<<1, 32>>>(data, 1);
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(1), dim3(32), 0, nullptr, &attribute, 1};
  CUDA(cudaLaunchKernelEx(&config, dependent, data, fixed));
  EXPECT(fetch(data) == 2);
}

void newer_call() {
  size_t count = 0;
  cudaFuncGetParamCount(reinterpret_cast<void*>(fill), &count);
}

void image_of_the_device() {
  int* out = device_zeros();
  which_image<<<1, 1>>>(out);
  std::printf("%d\n", fetch(out));
}

void refused_limits() {
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  use_heap<<<1, 1>>>();
  REFUSED(InvalidValue, cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  CUDA(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20));
  say<<<1, 1>>>(0);
  REFUSED(InvalidValue, cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 32 << 20));
  int devices[2] = {};
  REFUSED(InvalidValue, cudaSetValidDevices(devices, 2));
  cudaEvent_t event;
  REFUSED(InvalidValue, cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  CUDA(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
}

void refused_clusters() {
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config{dim3(48), dim3(1024), 0, nullptr, &size, 1};
  const auto launch_in = [&](unsigned blocks) {
    size.val.clusterDim = {blocks, 1, 1};
    return cudaLaunchKernelEx(&config, say, 0);
  };
  int count = 0;
  CUDA(cudaOccupancyMaxPotentialClusterSize(&count, say, &config));
  EXPECT(count == 8);
  CUDA(cudaFuncSetAttribute(say, cudaFuncAttributeNonPortableClusterSizeAllowed, fixed));
  config.blockDim = 1;
  EXPECT(launch_in(16) == (fixed ? cudaSuccess : cudaErrorInvalidClusterSize));
  EXPECT(launch_in(fixed ? 4 : 5) == (fixed ? cudaSuccess : cudaErrorInvalidClusterSize));
  if (!fixed) return;
  config.blockDim = 1024;
  CUDA(cudaOccupancyMaxActiveClusters(&count, say, &config));
  EXPECT(count == 4);
}

void refused_memory() {
  int *data = device_zeros(64), *shared = nullptr;
  fill<<<1, 32>>>(data, 1);
  CUDA(cudaMallocManaged(&shared, 256));
  unsigned flags = 0;
  REFUSED(InvalidValue, cudaHostGetFlags(&flags, shared));
  REFUSED(InvalidValue, cudaMemPrefetchAsync(shared, 256, {}, 0));
  REFUSED(InvalidValue,
          cudaMemAdvise(shared, 256, cudaMemAdviseSetAccessedBy, {cudaMemLocationTypeHostNuma, 0}));
  REFUSED(InvalidValue, cudaStreamAttachMemAsync(nullptr, shared, 0, cudaMemAttachSingle));
  REFUSED(InvalidValue, cudaStreamAttachMemAsync(new_stream(), shared, 128, cudaMemAttachSingle));
  CUDA(cudaStreamAttachMemAsync(new_stream(), shared, 256, cudaMemAttachSingle));

  int host[64] = {};
  cudaMemcpy3DParms copy{.srcPtr = {host, 16, 4, 2},
                         .dstPos = {4, 0, 0},
                         .dstPtr = {data, 16, 4, 2},
                         .extent = {16, 2, 2},
                         .kind = cudaMemcpyDefault};
  REFUSED(InvalidValue, cudaMemcpy3D(&copy));
  copy.dstPos = {0, 1, 0};
  REFUSED(InvalidValue, cudaMemcpy3D(&copy));
  copy.dstPos = {0, 0, 1};
  CUDA(cudaMemcpy3D(&copy));
  REFUSED(InvalidPitchValue, cudaMemcpy2D(data, 16, host, std::size_t{1} << 31, 16, 2, cudaMemcpyDefault));

  static int table[4];
  CUDA(cudaHostRegister(table, sizeof table, cudaHostRegisterReadOnly));
  REFUSED(InvalidValue, cudaMemcpy(table, data, sizeof table, cudaMemcpyDefault));
  CUDA(cudaMemcpy(data, table, sizeof table, cudaMemcpyDefault));

  cudaMemPool_t pool;
  const cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned,
                                    .location = {cudaMemLocationTypeDevice, 0},
                                    .maxSize = 32 << 20};
  CUDA(cudaMemPoolCreate(&pool, &properties));
  CUDA(cudaMallocFromPoolAsync(&data, 20 << 20, pool, nullptr));
  REFUSED(MemoryAllocation, cudaMallocFromPoolAsync(&data, 20 << 20, pool, nullptr));
}

void refused_in_capture() {
  int* data = device_zeros();
  cudaStream_t stream = new_stream(cudaStreamDefault);
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  REFUSED(StreamCaptureImplicit, cudaStreamIsCapturing(cudaStreamLegacy, &status));
  REFUSED(StreamCaptureUnsupported, cudaDeviceSynchronize());
  REFUSED(StreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

  // A node that is taken out of the dependencies needs no join.
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  fill<<<1, 32, 0, stream>>>(data, 1);
  CUDA(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
  CUDA(cudaGraphLaunch(end_capture(stream), stream));
}

void refused_graphs() {
  int *block = nullptr, *data = device_zeros(64);
  cudaStream_t stream = new_stream();
  cudaGraph_t graph, clone;
  cudaGraphExec_t first, second;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA(cudaMallocAsync(&block, 256, stream));
  fill<<<1, 32, 0, stream>>>(block, 1);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&first, graph));
  REFUSED(NotSupported, cudaGraphClone(&clone, graph));
  REFUSED(NotSupported, cudaGraphInstantiate(&second, graph));
  CUDA(cudaGraphLaunch(first, stream));
  REFUSED(InvalidValue, cudaGraphLaunch(first, stream));
  CUDA(cudaFreeAsync(block, stream));
  CUDA(cudaGraphLaunch(first, stream));
  CUDA(cudaGraphExecDestroy(first));
  CUDA(cudaGraphInstantiate(&second, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (int round = 0; round < 2; ++round) CUDA(cudaGraphLaunch(second, stream));
  CUDA(cudaStreamSynchronize(stream));
  EXPECT(fetch(block) == 1);

  cudaGraphNode_t copy;
  graph = new_graph();
  CUDA(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, data, data + 32, 4, cudaMemcpyDefault));
  CUDA(cudaGraphInstantiate(&first, graph));
  REFUSED(InvalidValue,
          cudaGraphExecMemcpyNodeSetParams1D(first, copy, data, data + 32, 0, cudaMemcpyDefault));
  CUDA(cudaGraphExecMemcpyNodeSetParams1D(first, copy, data, data + 32, 8, cudaMemcpyDefault));
}

}  // namespace

int main(int argc, char** argv) {
  number = argc > 3 ? std::atoi(argv[3]) : 0;
  return run_case(
      argc, argv,
      {CASE(launch_attribute), CASE(node_attribute), CASE(stream_attribute), CASE(function_attribute),
       CASE(dependent_launch), CASE(newer_call), CASE(image_of_the_device), CASE(refused_limits),
       CASE(refused_clusters), CASE(refused_memory), CASE(refused_in_capture), CASE(refused_graphs)});
}
