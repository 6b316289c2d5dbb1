// Programs for the mirror: `mirrored NAME [fixed]`. Each prints "ok" unless it has a bug, whose lines end in
// its name. Every wait has a limit, and a thread that reaches it goes on to harm, as in many real programs.
#include <cooperative_groups.h>

#include <atomic>
#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

/// More blocks than a sample takes.
constexpr int many = 4200, warp = 32;
constexpr int most_polls = 1 << 22;

bool fixed = false;

template <class T = int>
T* zeros(int count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return memory;
}

int value_at(const int* address) {
  int value = -1;
  cudaDeviceSynchronize();
  cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
  cudaEvent_t event = nullptr;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaEventRecord(event, awaited);
  cudaStreamWaitEvent(waiting, event);
}

template <class Enqueue>
void replay(int times, Enqueue enqueue) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  enqueue(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  while (times-- != 0) cudaGraphLaunch(executable, stream);
}

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ bool await(const volatile int* flag, int value, int polls = most_polls) {
  while (*flag < value && --polls != 0) __nanosleep(200);
  __threadfence_system();
  return polls != 0;
}

__global__ void count_up(int* out) { out[place()] = place(); }  // graph-race
__global__ void add_one(int* data) { ++data[place()]; }         // stream-race use-after-free graph-memset

// Bugs.

__global__ void clear(int* out, int count) {
  if (place() < count) out[place()] = 0;  // last-block far-overrun null-pointer
}

bool last_block() {
  constexpr int count = many * warp - 5;
  clear<<<many, warp>>>(zeros(count), fixed ? count : count + 1);
  return true;
}

bool far_overrun() {
  clear<<<1, warp>>>(zeros(warp) + (fixed ? 0 : 4096), warp);
  return true;
}

bool null_pointer() {
  clear<<<1, warp>>>(fixed ? zeros(warp) : nullptr, warp);
  return cudaDeviceSynchronize() == cudaSuccess;
}

__global__ void require_zero(const int* data, int zero) {
  assert(data[place()] == zero);  // assertion
}

bool assertion() {
  require_zero<<<1, 1>>>(zeros(1), fixed ? 0 : 1);
  return cudaDeviceSynchronize() == cudaSuccess;
}

__global__ void reverse(int* out, bool waits) {
  __shared__ int tile[2 * warp];
  tile[threadIdx.x] = place();  // missing-barrier later-node
  if (waits) __syncthreads();
  out[place()] = tile[2 * warp - 1 - threadIdx.x];  // missing-barrier later-node
}

bool missing_barrier() {
  reverse<<<many, 2 * warp>>>(zeros(many * 2 * warp), fixed);
  return true;
}

bool later_node() {
  int* data = zeros(many * warp);
  replay(2, [&](cudaStream_t stream) {
    count_up<<<many, warp, 0, stream>>>(data);
    reverse<<<2, 2 * warp, 0, stream>>>(data, fixed);
  });
  return true;
}

__global__ void sum_in_last_block(int* parts, unsigned* tickets, int* total, bool fences) {
  parts[blockIdx.x] = 1;  // ticket
  if (fences) __threadfence();
  if (atomicInc(tickets, gridDim.x) != gridDim.x - 1) return;
  if (fences) __threadfence();
  *total = parts[0] + parts[gridDim.x / 3] + parts[gridDim.x - 1];  // ticket
}

bool ticket() {
  int* total = zeros(1);
  sum_in_last_block<<<many, 1>>>(zeros(many), zeros<unsigned>(1), total, fixed);
  return value_at(total) == 3;
}

bool stream_race() {
  int* data = zeros(warp);
  cudaStream_t first = new_stream(), second = new_stream();
  add_one<<<1, warp, 0, first>>>(data);
  if (fixed) make_wait(second, first);
  add_one<<<1, warp, 0, second>>>(data);
  return value_at(data) == 2;
}

bool use_after_free() {
  int *kept = zeros(warp), *data = zeros(warp);
  cudaFree(data);
  for (int round = 0; round < 40; ++round) add_one<<<1, warp>>>(fixed || round != 37 ? kept : data);
  return true;
}

__global__ void copy(int* to, const int* from) { to[place()] = from[place()]; }  // graph-race

bool graph_race() {
  int *data = zeros(warp), *out = zeros(warp);
  replay(3, [&, branch = new_stream()](cudaStream_t stream) {
    make_wait(branch, stream);
    count_up<<<1, warp, 0, stream>>>(data);
    if (fixed) make_wait(branch, stream);
    copy<<<1, warp, 0, branch>>>(out, data);
    make_wait(stream, branch);
  });
  return value_at(out + 5) == 5;
}

bool graph_memset() {
  int* data = zeros(warp);
  replay(3, [&, branch = new_stream()](cudaStream_t stream) {
    make_wait(branch, stream);
    cudaMemsetAsync(data, 0, warp * sizeof(int), fixed ? stream : branch);  // graph-memset
    add_one<<<1, warp, 0, stream>>>(data);
    make_wait(stream, branch);
  });
  return value_at(data) == 1;
}

__device__ void add_plainly(int* total) { *total += 1; }  // function-pointer
__device__ void add_atomically(int* total) { atomicAdd(total, 1); }
__device__ void (*adders[])(int*) = {add_plainly, add_atomically};
__global__ void add_by_pointer(int* total, int choice) { adders[choice](total); }

bool function_pointer() {
  int* total = zeros(1);
  add_by_pointer<<<2, 1>>>(total, fixed ? 1 : 0);
  return value_at(total) == 2;
}

__device__ int table[warp];
__global__ void fill_table(int shift) { table[threadIdx.x + shift] = 1; }  // variable-overrun

bool variable_overrun() {
  fill_table<<<1, warp>>>(fixed ? 0 : 1);
  return true;
}

// Correct programs.

__global__ void chain(int* flags, int* sums, int polls) {
  const int block = blockIdx.x;
  if (block != 0 && !await(flags + block - 1, 1, polls)) sums[gridDim.x + 1] = -1;
  sums[block] = (block != 0 ? sums[block - 1] : 0) + 1;
  __threadfence();
  atomicExch(flags + block, 1);
}

bool look_back() {
  int* sums = zeros(40);
  chain<<<40, 1>>>(zeros(40), sums, most_polls);
  return value_at(sums + 39) == 40;
}

__global__ void rotate(int* data, int* out) {
  data[place()] = place();
  cooperative_groups::this_grid().sync();
  out[place()] = data[(place() + warp) % (gridDim.x * warp)];
}

bool grid_barrier() {
  int *data = zeros(48 * warp), *out = zeros(48 * warp);
  void* arguments[] = {&data, &out};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 48, warp, arguments);
  return value_at(out) == warp;
}

__global__ void receive(const int* flag, const int* message, int* out) {
  const bool has_come = await(flag, 1);
  out[has_come ? 0 : 2] = *message;
}

__global__ void send(int* flag, int* message) {
  *message = 7;
  __threadfence();
  atomicExch(flag, 1);
}

bool other_stream() {
  int *flag = zeros(1), *message = zeros(1), *out = zeros(1);
  cudaStream_t first = new_stream(), second = new_stream();
  // Loading a kernel may wait for the device.
  send<<<1, 1>>>(zeros(1), zeros(1));
  copy<<<1, 1>>>(zeros(1), zeros(1));
  cudaDeviceSynchronize();
  receive<<<1, 1, 0, first>>>(flag, message, out);
  copy<<<1, 1, 0, first>>>(message, out);
  send<<<1, 1, 0, second>>>(flag, message);
  return value_at(out) == 7;
}

bool host_flag() {
  int *flag = nullptr, *out = zeros(1);
  cudaMallocHost(&flag, 2 * sizeof(int));
  flag[0] = 0;
  receive<<<1, 1>>>(flag, flag + 1, out);
  flag[1] = 7;
  std::atomic_ref(flag[0]).store(1);
  return value_at(out) == 7;
}

bool host_learns() {
  int* data = zeros(warp);
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  add_one<<<1, warp, 0, first>>>(data);
  cudaEventRecord(event, first);
  while (cudaEventQuery(event) == cudaErrorNotReady) std::this_thread::yield();
  add_one<<<1, warp, 0, second>>>(data);
  int pageable = 0;
  cudaMemcpyAsync(&pageable, data, sizeof pageable, cudaMemcpyDeviceToHost, second);
  add_one<<<1, warp, 0, first>>>(data);
  static std::atomic<bool> is_done;
  cudaLaunchHostFunc(
      first, [](void*) { is_done = true; }, nullptr);
  while (!is_done) std::this_thread::yield();
  add_one<<<1, warp, 0, second>>>(data);
  return value_at(data) == 4;
}

bool host_threads() {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  while (threads.size() < 4) {
    threads.emplace_back([&, data = zeros(warp)] {
      int value = 0;
      for (int round = 0; round < 10; ++round) add_one<<<1, warp, 0, cudaStreamPerThread>>>(data);
      cudaMemcpyAsync(&value, data, sizeof value, cudaMemcpyDeviceToHost, cudaStreamPerThread);
      cudaStreamSynchronize(cudaStreamPerThread);
      right += value == 10;
    });
  }
  for (std::thread& thread : threads) thread.join();
  return right == 4;
}

struct Shape {
  __device__ virtual int corners() const { return 0; }
  const char* name = "a shape";
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void build(Shape** shapes, void* room) {
  shapes[0] = new (room) Square;
  shapes[1] = new Square;
}
__global__ void measure(Shape* const* shape, int* out) {
  *out += fibonacci((*shape)->corners()) + ((*shape)->name[0] == 'a');
}

bool objects() {
  int* out = zeros(1);
  Shape** shapes = zeros<Shape*>(2);
  build<<<1, 1>>>(shapes, zeros(16));
  measure<<<1, 1>>>(shapes, out);
  measure<<<1, 1>>>(shapes + 1, out);
  return value_at(out) == 8;
}

__global__ void gather(int* out, const int* indices) {
  out[indices[place() + many * warp / 3] - many * warp / 3] = 1;
}

bool written_unseen() {
  int *indices = nullptr, *rows = nullptr, *out = zeros(warp);
  cudaMalloc(&indices, many * warp * sizeof(int));
  count_up<<<many, warp>>>(indices);
  gather<<<1, warp>>>(out, indices);
  const std::vector<int> host(warp);
  cudaMalloc(&rows, warp * sizeof(int));
  cudaMemcpy2D(rows, 64, host.data(), 64, 64, 2, cudaMemcpyDefault);
  require_zero<<<1, warp>>>(rows, 0);
  return value_at(out) == 1;
}

bool stale_graph() {
  int *indices = zeros(many * warp), *out = zeros(warp);
  replay(1, [&](cudaStream_t stream) {
    count_up<<<many, warp, 0, stream>>>(indices);
    gather<<<1, warp, 0, stream>>>(out, indices);
  });
  return value_at(out) == 1;
}

bool changed_graph() {
  int *data = zeros(warp), *other = zeros(warp);
  void* arguments[] = {&data};
  const cudaKernelNodeParams parameters{reinterpret_cast<void*>(add_one), 1, warp, 0, arguments};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters);
  cudaGraphInstantiate(&executable, graph);
  cudaFree(data);
  arguments[0] = &other;
  cudaGraphExecKernelNodeSetParams(executable, node, &parameters);
  cudaGraphLaunch(executable, nullptr);
  return value_at(other) == 1;
}

bool loop() {
  int* data = zeros(warp);
  for (int round = 0; round < 600; ++round) add_one<<<1, warp>>>(data);
  return value_at(data) == 600;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)()> programs = {{"last-block", last_block},
                                                      {"far-overrun", far_overrun},
                                                      {"null-pointer", null_pointer},
                                                      {"assertion", assertion},
                                                      {"missing-barrier", missing_barrier},
                                                      {"later-node", later_node},
                                                      {"ticket", ticket},
                                                      {"stream-race", stream_race},
                                                      {"use-after-free", use_after_free},
                                                      {"graph-race", graph_race},
                                                      {"graph-memset", graph_memset},
                                                      {"function-pointer", function_pointer},
                                                      {"variable-overrun", variable_overrun},
                                                      {"look-back", look_back},
                                                      {"grid-barrier", grid_barrier},
                                                      {"other-stream", other_stream},
                                                      {"host-flag", host_flag},
                                                      {"host-learns", host_learns},
                                                      {"host-threads", host_threads},
                                                      {"objects", objects},
                                                      {"written-unseen", written_unseen},
                                                      {"stale-graph", stale_graph},
                                                      {"changed-graph", changed_graph},
                                                      {"loop", loop}};
  fixed = argc > 2;
  std::puts(programs.at(argv[1])() && cudaDeviceSynchronize() == cudaSuccess ? "ok" : "wrong");
}
