// expect: shared-race
// A double-buffered cp.async loop always prefetches, so one copy is still in flight when it ends.
// The epilogue reuses that stage after a barrier but before any wait; the copy can land on top.
#include <cuda_pipeline.h>
#include <cstdio>
#include <cstring>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int BLOCKS = 8, T = 128, TILES = 4, N = BLOCKS * TILES * T;

template <bool Fixed>
__global__ void accumulate_tiles(const int* in, int* out) {
  __shared__ int stage[2][T];
  int t = threadIdx.x, acc = 0;
  const int* src = in + blockIdx.x * TILES * T + t;
  __pipeline_memcpy_async(&stage[0][t], src, sizeof(int));
  __pipeline_commit();
  for (int k = 0; k < TILES; k++) {
    int next = min(k + 1, TILES - 1);  // clamped, so that the loop needs no branch
    __pipeline_memcpy_async(&stage[(k + 1) & 1][t], src + next * T, sizeof(int));  // BUG
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    acc += stage[k & 1][t] * stage[k & 1][(t + 1) % T];
    __syncthreads();
  }
  if (Fixed) {
    __pipeline_wait_prior(0);
    __syncthreads();
  }
  stage[0][T - 1 - t] = acc;  // BUG
  __syncthreads();
  int result = stage[0][t];  // BUG
  out[blockIdx.x * T + t] = result;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), want(BLOCKS * T), got(BLOCKS * T);
  for (int i = 0; i < N; i++) h[i] = i % 17 + 1;
  for (int tile = 0; tile < BLOCKS * TILES; tile++)
    for (int t = 0; t < T; t++)
      want[tile / TILES * T + T - 1 - t] += h[tile * T + t] * h[tile * T + (t + 1) % T];
  int *in, *out;
  CHECK(cudaMalloc(&in, N * sizeof(int)));
  CHECK(cudaMalloc(&out, BLOCKS * T * sizeof(int)));
  CHECK(cudaMemcpy(in, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  if (fixed)
    accumulate_tiles<true><<<BLOCKS, T>>>(in, out);
  else
    accumulate_tiles<false><<<BLOCKS, T>>>(in, out);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got.data(), out, BLOCKS * T * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
