// Race-free kernels for timing the CPU back end. usage: kernels NAME THREADS
// Prints the processor time of the launch in seconds, then the bytes that it added to the peak resident
// memory.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <cuda/atomic>
#include <string>

constexpr unsigned block_threads = 128;

__device__ unsigned rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void arithmetic(const int*, int* out) {
  unsigned bits = rank();
  float value = 1;
  for (int round = 0; round < 1000; ++round) {
    bits = bits * 1664525 + 1013904223;
    bits ^= bits >> 13;
    value = value * 0.999F + static_cast<float>(bits & 255);
  }
  out[rank()] = static_cast<int>(value);
}

__global__ void memory(const int* in, int* out) {
  __shared__ int tile[block_threads];
  const unsigned threads = gridDim.x * blockDim.x;
  for (unsigned round = 0; round < 16; ++round) {
    tile[threadIdx.x] = in[(rank() + round * 4099) & (threads - 1)];
    __syncthreads();
    out[rank()] += tile[threadIdx.x ^ 1] + tile[block_threads - 1 - threadIdx.x];
    __syncthreads();
  }
}

__global__ void counter(const int*, int* out) { atomicAdd(out, 1); }

/// Each block waits for the one before it, and then reads what that one wrote.
__global__ void chain(const int*, int* out) {
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(out[0]);
  while (threadIdx.x == 0 && turn.load(cuda::memory_order_acquire) != static_cast<int>(blockIdx.x)) {
  }
  __syncthreads();
  if (blockIdx.x != 0) out[rank()] = blockIdx.x > 1 ? out[rank() - block_threads] + 1 : 1;
  __syncthreads();
  if (threadIdx.x == 0) turn.fetch_add(1, cuda::memory_order_release);
}

/// Every thread takes one lock.
__global__ void lock(const int*, int* out) {
  while (atomicCAS(out, 0, 1) != 0) {
  }
  __threadfence();
  out[1] += 1;
  __threadfence();
  atomicExch(out, 0);
}

long peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const auto kernel = name == "arithmetic" ? arithmetic
                      : name == "memory"   ? memory
                      : name == "counter"  ? counter
                      : name == "lock"     ? lock
                                           : chain;
  const unsigned threads = std::atoi(argv[2]);
  int *in = nullptr, *out = nullptr;
  for (int** buffer : {&in, &out}) {
    if (cudaMalloc(buffer, threads * sizeof(int)) || cudaMemset(*buffer, 0, threads * sizeof(int))) return 1;
  }
  if (cudaDeviceSynchronize()) return 1;
  const long peak_before = peak_bytes();
  const std::clock_t start = std::clock();
  kernel<<<threads / block_threads, block_threads>>>(in, out);
  if (cudaDeviceSynchronize()) return 1;
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::printf("%.6f %ld\n", seconds, peak_bytes() - peak_before);
}
