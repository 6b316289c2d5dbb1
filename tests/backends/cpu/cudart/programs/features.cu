// Correct uses of the runtime. Every case must print "ok" and get no finding.
#include <cooperative_groups.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <numeric>
#include <thread>
#include <vector>

#include "cases.cuh"
#include "guarded_memory.cuh"

__device__ int counter = 5;
__constant__ int factors[4];
__managed__ int shared_total = 7;

__global__ void scale_counter() { counter *= factors[2]; }
__global__ void add_to_total() { atomicAdd(&shared_total, 1); }
__global__ void print_first(const int* data) { std::printf("device says %d\n", *data); }

__global__ void count_down(int* out, unsigned rounds) {
  unsigned state = 1;
  for (unsigned i = 0; i < rounds; ++i) state = state * state + i;
  *out = state != 0 ? 1 : 2;
}

__global__ void sum_across_grid(int* parts, int* totals) {
  if (threadIdx.x == 0) parts[blockIdx.x] = 1;
  cooperative_groups::this_grid().sync();
  int total = 0;
  for (unsigned block = 0; block < gridDim.x; ++block) total += parts[block];
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

__global__ void echo(volatile int* submission, volatile int* reply, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (*submission != round) {
    }
    *reply = round;
  }
}

__global__ void raise_flag(volatile int* flag) { *flag = 1; }

namespace {

void streams_and_events() {
  int* data = device_zeros();
  cudaStream_t blocking = new_stream(cudaStreamDefault), independent = new_stream();
  cudaEvent_t start = recorded_in(nullptr);
  fill<<<1, 32>>>(data, 1);
  add<<<1, 32, 0, blocking>>>(data, 2);
  CUDA(cudaStreamDestroy(blocking));
  add<<<1, 32>>>(data, 4);
  add<<<1, 32, 0, cudaStreamPerThread>>>(data, 8);
  CUDA(cudaStreamWaitEvent(independent, recorded_in(cudaStreamPerThread)));
  add<<<1, 32, 0, independent>>>(data, 16);
  cudaEvent_t end = recorded_in(independent);
  CUDA(cudaEventSynchronize(end));
  float milliseconds = 0;
  CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds > 0 && fetch(data) == 31);
}

void queries() {
  int* result = pinned_zeros();
  cudaStream_t stream = new_stream();
  count_down<<<1, 1, 0, stream>>>(result, 100'000);
  int asked = 1;
  while (cudaStreamQuery(stream) == cudaErrorNotReady) ++asked;
  EXPECT(asked > 1 && asked < 40 && *result != 0);
}

void callbacks() {
  static std::atomic<int> seen = 0;
  int* data = pinned_zeros();
  cudaStream_t stream = new_stream();
  fill<<<1, 32, 0, stream>>>(data, 3);
  CUDA(cudaLaunchHostFunc(
      stream, [](void* first) { ++*static_cast<int*>(first); }, data));
  add<<<1, 32, 0, stream>>>(data, 1);
  CUDA(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t, void* first) { seen = *static_cast<int*>(first); }, data, 0));
  while (seen == 0) std::this_thread::yield();
  EXPECT(seen == 5);
}

void callback_holds_its_stream() {
  static std::atomic<bool> may_go = false;
  int *held = pinned_zeros(), *free = device_zeros();
  cudaStream_t stream = new_stream();
  const auto hold = [](void* first) {
    while (!may_go) usleep(1000);
    *static_cast<int*>(first) = 1;
  };
  CUDA(cudaLaunchHostFunc(stream, hold, held));
  add<<<1, 32, 0, stream>>>(held, 1);
  EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
  add<<<1, 32>>>(free, 1);
  EXPECT(fetch(free) == 1);
  may_go = true;
  CUDA(cudaStreamSynchronize(stream));
  EXPECT(*held == 2);
}

void callback_says_work_is_done() {
  static std::atomic<int> done = 0;
  int* data = pinned_zeros();
  for (int round = 1; round <= 20; ++round) {
    cudaStream_t stream = new_stream();
    add<<<1, 32, 0, stream>>>(data, 1);
    CUDA(cudaLaunchHostFunc(
        stream, [](void*) { ++done; }, nullptr));
    while (done != round) usleep(100);
    EXPECT(data[0]++ == 2 * round - 1);
  }
}

void managed_memory() {
  int* data = nullptr;
  CUDA(cudaMallocManaged(&data, 32 * sizeof(int)));
  std::iota(data, data + 32, 0);
  CUDA(cudaMemAdvise(data, 32 * sizeof(int), cudaMemAdviseSetReadMostly, {}));
  CUDA(cudaMemPrefetchAsync(data, 32 * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0));
  shared_total += 1;
  add<<<1, 32>>>(data, 10);
  add_to_total<<<1, 32>>>();
  CUDA(cudaDeviceSynchronize());
  cudaPointerAttributes is{};
  CUDA(cudaPointerGetAttributes(&is, &shared_total));
  EXPECT(data[31] == 41 && shared_total == 40 && is.type == cudaMemoryTypeManaged);
  CUDA(cudaFree(data));
}

void stream_ordered_memory() {
  cudaStream_t stream = new_stream();
  cudaMemPool_t pool = nullptr;
  CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
  constexpr std::size_t bytes = std::size_t{30} << 30;  // Three of them do not fit at once.
  int result = 0;
  for (int round = 1; round <= 4; ++round) {
    int* data = nullptr;
    CUDA(cudaMallocFromPoolAsync(&data, bytes, pool, stream));
    fill<<<1, 32, 0, stream>>>(data, round);
    if (round == 4) CUDA(cudaMemcpyAsync(&result, data, sizeof result, cudaMemcpyDefault, stream));
    CUDA(cudaFreeAsync(data, stream));
  }
  std::uint64_t used = 1, most = 0;
  CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
  EXPECT(result == 4 && used == 0 && most == bytes);
}

void pitched_copies() {
  int from[2][3][4], to[2][3][4] = {};
  std::iota(&from[0][0][0], &from[0][0][0] + 24, 0);
  cudaPitchedPtr volume{};
  CUDA(cudaMalloc3D(&volume, {16, 3, 2}));
  CUDA(cudaMemset3D(volume, 0, {16, 3, 2}));
  cudaMemcpy3DParms copy{.srcPos = {4, 1, 0},
                         .srcPtr = {from, 16, 4, 3},
                         .dstPtr = volume,
                         .extent = {8, 2, 2},
                         .kind = cudaMemcpyDefault};
  CUDA(cudaMemcpy3DAsync(&copy));
  from[1][2][2] = -1;  // A pageable source has been staged by now.
  CUDA(cudaMemset2D(volume.ptr, volume.pitch, 0xff, 4, 1));
  add<<<1, 1>>>(static_cast<int*>(volume.ptr), 0);
  CUDA(cudaMemcpy2D(to, 16, volume.ptr, volume.pitch, 16, 6, cudaMemcpyDeviceToHost));
  EXPECT(to[0][0][0] == -1 && to[0][0][1] == 6 && to[0][0][2] == 0 && to[1][1][1] == 22);
}

void symbols_and_reset() {
  for (int round = 0; round < 2; ++round) {
    const int factor = 3;
    int value = 0;
    CUDA(cudaMemcpyToSymbol(factors, &factor, sizeof factor, 2 * sizeof(int)));
    scale_counter<<<1, 1>>>();
    CUDA(cudaMemcpyFromSymbol(&value, counter, sizeof value));
    EXPECT(value == 15);
    cudaStream_t stream = new_stream();
    fill<<<1, 32>>>(pinned_zeros(), 1);
    CUDA(cudaDeviceReset());
    EXPECT(cudaStreamQuery(stream) == cudaErrorInvalidResourceHandle);
  }
}

void captured_graph() {
  int *data = device_zeros(64), *result = pinned_zeros(64);
  cudaStream_t stream = new_stream(), side = new_stream();
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  int* scratch = nullptr;
  CUDA(cudaMallocAsync(&scratch, 32 * sizeof(int), stream));
  fill<<<1, 32, 0, stream>>>(scratch, 1);
  CUDA(cudaFreeAsync(scratch, stream));
  CUDA(cudaStreamWaitEvent(side, recorded_in(stream)));
  add<<<1, 32, 0, stream>>>(data, 1);
  add<<<1, 32, 0, side>>>(data + 32, 2);
  CUDA(cudaStreamWaitEvent(stream, recorded_in(side)));
  CUDA(cudaMemcpyAsync(result, data, 64 * sizeof(int), cudaMemcpyDefault, stream));
  cudaGraphExec_t graph = end_capture(stream);
  for (cudaStream_t where : {stream, side, stream}) CUDA(cudaGraphLaunch(graph, where));
  CUDA(cudaStreamSynchronize(stream));
  EXPECT(result[0] == 3 && result[63] == 6);
}

void built_graph() {
  int *data = device_zeros(), step = 1, result = 0;
  void* arguments[] = {&data, &step};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(add), 1, 32, 0, arguments};
  const cudaMemsetParams pattern{data, 0, 1000, 4, 32, 1};
  const cudaHostNodeParams negate{[](void* value) { *static_cast<int*>(value) *= -1; }, &result};
  cudaGraph_t graph, child;
  cudaGraphNode_t set, added, nested, copied, called;
  CUDA(cudaGraphCreate(&child, 0));
  CUDA(cudaGraphAddKernelNode(&nested, child, nullptr, 0, &kernel));
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphAddKernelNode(&added, graph, nullptr, 0, &kernel));
  CUDA(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &pattern));
  CUDA(cudaGraphAddDependencies(graph, &set, &added, nullptr, 1));
  CUDA(cudaGraphAddChildGraphNode(&nested, graph, &added, 1, child));
  CUDA(cudaGraphAddMemcpyNode1D(&copied, graph, &nested, 1, &result, data + 31, 4, cudaMemcpyDefault));
  CUDA(cudaGraphAddHostNode(&called, graph, &copied, 1, &negate));
  cudaGraph_t clone;
  CUDA(cudaGraphClone(&clone, graph));
  cudaGraphExec_t executable = instantiate(graph);
  const auto run = [&] {
    CUDA(cudaGraphLaunch(executable, nullptr));
    CUDA(cudaDeviceSynchronize());
    return result;
  };
  EXPECT(run() == -1002);
  step = 10;
  CUDA(cudaGraphExecKernelNodeSetParams(executable, added, &kernel));
  EXPECT(run() == -1011);
  cudaGraphExecUpdateResultInfo update{};
  CUDA(cudaGraphExecUpdate(executable, clone, &update));
  EXPECT(run() == -1002);
  EXPECT(cudaGraphExecUpdate(executable, child, &update) == cudaErrorGraphExecUpdateFailure);
}

void graph_of_generic_nodes() {
  int* result = pinned_zeros();
  cudaGraph_t graph;
  cudaGraphNode_t made, filled, copied, freed;
  CUDA(cudaGraphCreate(&graph, 0));
  cudaMemAllocNodeParams memory{};
  memory.poolProps.allocType = cudaMemAllocationTypePinned;
  memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 32 * sizeof(int);
  CUDA(cudaGraphAddMemAllocNode(&made, graph, nullptr, 0, &memory));
  int value = 5;
  void* arguments[] = {&memory.dptr, &value};
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeKernel;
  node.kernel = {reinterpret_cast<void*>(fill), 1, 32, 0, arguments, nullptr};
  CUDA(cudaGraphAddNode(&filled, graph, &made, nullptr, 1, &node));
  CUDA(cudaGraphAddMemcpyNode1D(&copied, graph, &filled, 1, result, memory.dptr, 4, cudaMemcpyDefault));
  CUDA(cudaGraphAddMemFreeNode(&freed, graph, &copied, 1, memory.dptr));

  cudaKernelNodeParams kernel{};
  CUDA(cudaGraphKernelNodeGetParams(filled, &kernel));
  EXPECT(kernel.func == node.kernel.func && kernel.blockDim.x == 32);
  value = *static_cast<int*>(kernel.kernelParams[1]) + 1;
  arguments[0] = kernel.kernelParams[0];
  kernel.kernelParams = arguments;
  CUDA(cudaGraphKernelNodeSetParams(filled, &kernel));
  CUDA(cudaGraphLaunch(instantiate(graph), nullptr));
  CUDA(cudaDeviceSynchronize());
  EXPECT(*result == 6);

  const auto bytes = [](cudaGraphMemAttributeType attribute) {
    std::uint64_t found = 1;
    CUDA(cudaDeviceGetGraphMemAttribute(0, attribute, &found));
    return found;
  };
  std::uint64_t none = 0;
  CUDA(cudaDeviceGraphMemTrim(0));
  EXPECT(bytes(cudaGraphMemAttrUsedMemCurrent) == 0 && bytes(cudaGraphMemAttrUsedMemHigh) >= memory.bytesize);
  CUDA(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &none));
  EXPECT(bytes(cudaGraphMemAttrUsedMemHigh) == 0 &&
         bytes(cudaGraphMemAttrReservedMemHigh) >= memory.bytesize);
}

void cooperative_launch() {
  cudaDeviceProp device{};
  int each = 0;
  CUDA(cudaGetDeviceProperties(&device, 0));
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, sum_across_grid, 512, 0));
  const int blocks = each * device.multiProcessorCount;
  int *parts = device_zeros(blocks), *totals = device_zeros(blocks);
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const cudaLaunchConfig_t config{dim3(blocks), dim3(512), 0, nullptr, &attribute, 1};
  CUDA(cudaLaunchKernelEx(&config, sum_across_grid, parts, totals));
  EXPECT(each == 4 && fetch(totals + blocks - 1) == blocks);
}

void host_threads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      int* data = pinned_zeros();
      for (int round = 0; round < 50; ++round) {
        add<<<1, 32, 0, cudaStreamPerThread>>>(data, 1);
        CUDA(cudaStreamSynchronize(cudaStreamPerThread));
        ++data[31];
      }
      EXPECT(data[31] == 100);
      CUDA(cudaFreeHost(data));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void other_thread_ends_a_stall() {
  int* flags = device_zeros();
  cudaStream_t first = new_stream(), second = new_stream();
  echo<<<1, 1, 0, first>>>(flags, flags + 1, 1);
  std::thread other([&] {
    usleep(100'000);
    raise_flag<<<1, 1, 0, second>>>(flags);
  });
  CUDA(cudaStreamSynchronize(first));
  other.join();
}

void talk_to_kernel(volatile int* flags, int rounds) {
  echo<<<1, 1>>>(flags, flags + 1, rounds);
  for (int round = 1; round <= rounds; ++round) {
    flags[0] = round;
    while (flags[1] != round) {
    }
  }
  CUDA(cudaDeviceSynchronize());
}

void polling_pinned_flag() { talk_to_kernel(pinned_zeros(), 200); }

void polling_registered_flag() {
  static int flags[2];
  CUDA(cudaHostRegister(flags, sizeof flags, cudaHostRegisterMapped));
  talk_to_kernel(flags, 20);
  CUDA(cudaHostUnregister(flags));
}

void forked_child() {
  int* data = pinned_zeros(64);
  fill<<<1, 32>>>(data, 1);
  if (fork() == 0)
    std::exit(data[63] == 0 && cudaDeviceSynchronize() == cudaErrorInitializationError ? 0 : 1);
  int status = 1;
  wait(&status);
  EXPECT(status == 0);
}

void many_launches_without_waiting() {
  int* data = device_zeros();
  for (int i = 0; i < 40'000; ++i) add<<<1, 1>>>(data, 1);
  EXPECT(fetch(data) == 40'000);
}

void pending_at_exit() { print_first<<<1, 1>>>(device_zeros()); }

void pending_at_abrupt_exit() {
  std::setbuf(stdout, nullptr);
  pending_at_exit();
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(streams_and_events),
                   CASE(queries),
                   CASE(callbacks),
                   CASE(callback_holds_its_stream),
                   CASE(callback_says_work_is_done),
                   CASE(many_managed_buffers),
                   CASE(host_and_kernel_share_a_buffer),
                   CASE(small_registered_ranges),
                   CASE(graph_of_generic_nodes),
                   CASE(freed_but_still_registered),
                   CASE(managed_memory),
                   CASE(stream_ordered_memory),
                   CASE(pitched_copies),
                   CASE(symbols_and_reset),
                   CASE(captured_graph),
                   CASE(built_graph),
                   CASE(cooperative_launch),
                   CASE(host_threads),
                   CASE(other_thread_ends_a_stall),
                   CASE(polling_pinned_flag),
                   CASE(polling_registered_flag),
                   CASE(double_buffering),
                   CASE(system_calls),
                   CASE(own_fault_handler),
                   CASE(forked_child),
                   CASE(many_launches_without_waiting),
                   CASE(pending_at_exit),
                   CASE(pending_at_abrupt_exit)});
}
