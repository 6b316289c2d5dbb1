// expect: uninitialized-read
// In a row sum, warps wholly past the end of a short row skip storing their partial, yet the final
// step adds every warp's shared slot and picks up whatever an earlier block left there.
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
constexpr int ROWS = 12, T = 256, WARPS = T / 32, N = ROWS * T;

template <bool Fixed>
__global__ void row_sums(const int* x, int length, int* sums) {
  __shared__ int partial[WARPS];
  int t = threadIdx.x;
  bool in_row = t < length;
  int v = in_row ? x[blockIdx.x * T + t] : 0;
  for (int step = 16; step > 0; step /= 2) v += __shfl_xor_sync(0xffffffffu, v, step);
  if (t % 32 == 0 && (Fixed || in_row)) partial[t / 32] = v;
  __syncthreads();
  if (t != 0) return;
  int sum = 0;
  for (int w = 0; w < WARPS; w++) sum += partial[w];  // BUG
  sums[blockIdx.x] = sum;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), got(ROWS);
  for (int i = 0; i < N; i++) h[i] = i % 29 + 1;
  int *x, *sums;
  CHECK(cudaMalloc(&x, N * sizeof(int)));
  CHECK(cudaMalloc(&sums, ROWS * sizeof(int)));
  CHECK(cudaMemcpy(x, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  bool ok = true;
  for (int length : {T, 70}) {
    if (fixed)
      row_sums<true><<<ROWS, T>>>(x, length, sums);
    else
      row_sums<false><<<ROWS, T>>>(x, length, sums);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(got.data(), sums, ROWS * sizeof(int), cudaMemcpyDeviceToHost));
    std::vector<int> want(ROWS);
    for (int i = 0; i < N; i++) want[i / T] += i % T < length ? h[i] : 0;
    ok &= got == want;
  }
  puts(ok ? "ok" : "wrong");
}
