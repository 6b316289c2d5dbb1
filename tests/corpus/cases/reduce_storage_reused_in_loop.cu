// expect: shared-race
// A feature's histogram is summed tile by tile with one cub::BlockReduce TempStorage and no barrier
// between tiles: a fast warp stores its next partial while thread 0 still reads the previous ones.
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
constexpr int FEATURES = 8, THREADS = 128, BINS = 640, N = FEATURES * BINS;

template <bool Fixed>
__global__ void feature_totals(const int* hist, int bins, int* totals) {
  using Reduce = cub::BlockReduce<int, THREADS>;
  __shared__ typename Reduce::TempStorage scratch;
  int total = 0;
  for (int first = 0; first < bins; first += THREADS) {
    int gradient = hist[blockIdx.x * bins + first + threadIdx.x];
    int tile_sum = Reduce(scratch).Sum(gradient);  // BUG
    if (threadIdx.x == 0) total += tile_sum;
    if (Fixed) __syncthreads();
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), want(FEATURES), got(FEATURES);
  for (int i = 0; i < N; i++) want[i / BINS] += h[i] = i * 31 % 101 - 40;
  int *hist, *totals;
  CHECK(cudaMalloc(&hist, N * sizeof(int)));
  CHECK(cudaMalloc(&totals, FEATURES * sizeof(int)));
  CHECK(cudaMemcpy(hist, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  if (fixed)
    feature_totals<true><<<FEATURES, THREADS>>>(hist, BINS, totals);
  else
    feature_totals<false><<<FEATURES, THREADS>>>(hist, BINS, totals);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got.data(), totals, FEATURES * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
