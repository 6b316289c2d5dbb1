// Dynamic parallelism: correct use, and bugs with their fixes.
#include "cases.cuh"

#define KERNEL_CASE(kernel, blocks, threads)             \
  Case {                                                 \
#kernel, [] { run_parent(kernel, blocks, threads); } \
  }

__global__ void twice(int* data) {
  data[threadIdx.x] *= 2;  // the child
}

__global__ void expect_value(const int* data, int value) {
  if (data[threadIdx.x] != value) __trap();
}

__global__ void sum_tree(int* data, int count) {
  if (count == 1) {
    data[0] = 1;
    return;
  }
  for (int* half : {data, data + count / 2}) sum_tree<<<1, 1, 0, cudaStreamFireAndForget>>>(half, count / 2);
  add<<<1, 1, 0, cudaStreamTailLaunch>>>(data, count / 2);
}

__global__ void count_down(int* data, int left) {
  ++data[threadIdx.x];
  if (threadIdx.x == 0 && left > 1) count_down<<<1, 32, 0, cudaStreamTailLaunch>>>(data, left - 1);
}

__global__ void tails(int* data, bool) {
  sum_tree<<<1, 1>>>(data, 16);
  expect_value<<<1, 1, 0, cudaStreamTailLaunch>>>(data, 16);
  count_down<<<1, 32, 0, cudaStreamTailLaunch>>>(data + 32, 50);
  expect_value<<<1, 32, 0, cudaStreamTailLaunch>>>(data + 32, 50);
}

__global__ void transfers(int* data, bool) {
  int* block = nullptr;
  if (cudaMalloc(&block, 128) != cudaSuccess) __trap();
  cudaMemsetAsync(block, 1, 128);
  cudaMemcpy2DAsync(data, 64, block, 64, 64, 2, cudaMemcpyDeviceToDevice);
  twice<<<1, 32>>>(data);
  cudaMemcpyAsync(data + 32, data, 128, cudaMemcpyDeviceToDevice);
  expect_value<<<1, 64>>>(data, 0x02020202);
}

__global__ void errors(int* data, bool) {
  twice<<<1, 2000>>>(data);
  const cudaError_t first = cudaPeekAtLastError();
  if (first != cudaErrorInvalidConfiguration || cudaGetLastError() != first ||
      cudaGetLastError() != cudaSuccess)
    __trap();
  int warp = 0;
  cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0);
  if (warp != 32 || cudaGetErrorString(cudaSuccess)[0] != 'n') __trap();
}

__global__ void launch_without_barrier(int* data, bool fixed) {
  data[threadIdx.x] = 1;
  if (fixed) __syncthreads();
  if (threadIdx.x == 0) twice<<<1, 64>>>(data);
}

__global__ void use_of_results(int* data, bool fixed) {
  twice<<<1, 1>>>(data);
  if (fixed) add<<<1, 1, 0, cudaStreamTailLaunch>>>(data, 1);
  if (!fixed) data[1] = data[0];
}

__global__ void stream_of_each_block(int* data, bool fixed) {
  twice<<<1, 32>>>(data + (fixed ? 32 * blockIdx.x : 0));
}

__global__ void streams_without_event(int* data, bool fixed) {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  fill<<<1, 32, 0, stream>>>(data, 1);
  cudaEventRecord(event, stream);
  if (fixed) cudaStreamWaitEvent(nullptr, event, 0);
  twice<<<1, 32>>>(data);
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
}

/// The compiler refuses a pointer that it can see to be local or shared.
__device__ __noinline__ void launch_twice(int* data) {
  twice<<<1, 1>>>(data);  // the launch
}

__global__ void local_argument(int* data, bool fixed) {
  int own = 1;
  launch_twice(fixed ? data : &own);
}

__global__ void shared_argument(int* data, bool fixed) {
  __shared__ int common;
  common = 1;
  launch_twice(fixed ? data : &common);
}

__global__ void child_overrun(int* data, bool fixed) { twice<<<1, fixed ? 64 : 65>>>(data); }

__global__ void unchecked_launch(int* data, bool fixed) {
  twice<<<fixed ? 1 : 0, 32>>>(data);  // unchecked_launch
}

__global__ void unwritten_argument(int* data, bool fixed) {
  const int* fresh = new int[2];
  add<<<1, 1>>>(data, fixed ? 1 : fresh[1] + 1);  // unwritten_argument
}

namespace {

void run_parent(void (*parent)(int*, bool), unsigned blocks, unsigned threads) {
  int* data = device_zeros(64);
  parent<<<blocks, threads>>>(data, fixed);
  CUDA(cudaGetLastError());
  // It follows the children too.
  add<<<1, 64>>>(data, 1);
  fetch(data);
}

void child_beside_stream() {
  int* data = device_zeros(64);
  const cudaStream_t stream = new_stream();
  child_overrun<<<1, 1, 0, stream>>>(data, true);
  CUDA(cudaMemsetAsync(data, 1, sizeof(int), fixed ? stream : new_stream()));
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {KERNEL_CASE(tails, 1, 1), KERNEL_CASE(transfers, 1, 1), KERNEL_CASE(errors, 1, 1),
                   KERNEL_CASE(launch_without_barrier, 1, 64), KERNEL_CASE(use_of_results, 1, 1),
                   KERNEL_CASE(stream_of_each_block, 2, 1), KERNEL_CASE(streams_without_event, 1, 1),
                   KERNEL_CASE(local_argument, 1, 1), KERNEL_CASE(shared_argument, 1, 1),
                   KERNEL_CASE(child_overrun, 1, 1), KERNEL_CASE(unchecked_launch, 1, 1),
                   KERNEL_CASE(unwritten_argument, 1, 1), CASE(child_beside_stream)});
}
