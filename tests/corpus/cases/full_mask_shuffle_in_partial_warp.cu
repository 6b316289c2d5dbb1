// expect: barrier-divergence
// The block is as wide as the row (84), so its last warp has only 20 lanes. The butterfly sum uses
// the full mask and takes values from lanes that do not exist, which yields undefined data.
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
constexpr int ROWS = 16, WIDTH = 84, N = ROWS * WIDTH;

template <bool Fixed>
__global__ void row_square_sums(const int* x, int* sums) {
  int lane = threadIdx.x % 32;
  int v = x[blockIdx.x * blockDim.x + threadIdx.x];
  v *= v;
  int live = min(32, int(blockDim.x - (threadIdx.x - lane)));
  unsigned mask = 0xffffffffu >> (32 - live);
  for (int step = 16; step > 0; step /= 2) {
    if (Fixed) {
      bool exists = lane + step < live;
      int other = __shfl_sync(mask, v, exists ? lane + step : lane);
      if (exists) v += other;
    } else {
      v += __shfl_xor_sync(0xffffffffu, v, step);  // BUG
    }
  }
  if (lane == 0) atomicAdd(&sums[blockIdx.x], v);
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), want(ROWS), got(ROWS);
  for (int i = 0; i < N; i++) h[i] = i % 11 - 5, want[i / WIDTH] += h[i] * h[i];
  int *x, *sums;
  CHECK(cudaMalloc(&x, N * sizeof(int)));
  CHECK(cudaMalloc(&sums, ROWS * sizeof(int)));
  CHECK(cudaMemcpy(x, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(sums, 0, ROWS * sizeof(int)));
  if (fixed)
    row_square_sums<true><<<ROWS, WIDTH>>>(x, sums);
  else
    row_square_sums<false><<<ROWS, WIDTH>>>(x, sums);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got.data(), sums, ROWS * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
