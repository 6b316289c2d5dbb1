// expect: global-race
// Single-pass sum: each block fences its partial result before taking a ticket, but the block
// with the last ticket never fences after it, so its loads of the partials may be stale.
#include <cstdio>
#include <cstring>
#include <cub/block/block_reduce.cuh>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int BLOCKS = 48, THREADS = 128, N = BLOCKS * THREADS;

template <bool Fixed>
__global__ void sum_all(const int* in, int* partial, unsigned* tickets, int* total) {
  using Reduce = cub::BlockReduce<int, THREADS>;
  __shared__ typename Reduce::TempStorage scratch;
  __shared__ bool last;
  int sum = Reduce(scratch).Sum(in[blockIdx.x * THREADS + threadIdx.x]);
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;  // BUG
    __threadfence();
    last = atomicAdd(tickets, 1u) == gridDim.x - 1;
    if (Fixed) __threadfence();  // acquire side, in the thread that saw the ticket
  }
  __syncthreads();
  if (!last) return;
  int v = 0;
  if (threadIdx.x < gridDim.x) v = partial[threadIdx.x];  // BUG
  sum = Reduce(scratch).Sum(v);
  if (threadIdx.x == 0) *total = sum;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N);
  int want = 0, got = 0, *in, *partial, *total;
  unsigned* tickets;
  for (int i = 0; i < N; i++) want += h[i] = i % 23 + 1;
  CHECK(cudaMalloc(&in, N * sizeof(int)));
  CHECK(cudaMalloc(&partial, BLOCKS * sizeof(int)));
  CHECK(cudaMalloc(&total, sizeof(int)));
  CHECK(cudaMalloc(&tickets, sizeof(unsigned)));
  CHECK(cudaMemcpy(in, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(partial, 0, BLOCKS * sizeof(int)));
  CHECK(cudaMemset(tickets, 0, sizeof(unsigned)));
  if (fixed)
    sum_all<true><<<BLOCKS, THREADS>>>(in, partial, tickets, total);
  else
    sum_all<false><<<BLOCKS, THREADS>>>(in, partial, tickets, total);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&got, total, sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
