// expect: uninitialized-read
// Attention walks whole cache pages and trusts a zero weight to cancel the slots past the end of
// the sequence. Those slots were never written; when they happen to hold NaN, so does the output.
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
constexpr int PAGE = 16, SLOTS = 3 * PAGE, LENGTH = 37, DIM = 64;

template <bool Fixed>
__global__ void weighted_values(const float* weights, const float* cache, int length, float* out) {
  int end = Fixed ? length : (length + PAGE - 1) / PAGE * PAGE;
  float acc = 0;
  for (int slot = 0; slot < end; slot++) {
    float value = cache[slot * DIM + threadIdx.x];  // BUG
    acc += weights[slot] * value;
  }
  out[threadIdx.x] = acc;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<float> w(SLOTS), v(LENGTH * DIM), want(DIM), got(DIM);
  for (int s = 0; s < LENGTH; s++) w[s] = (s % 4 + 1) / 8.0f;
  for (int i = 0; i < LENGTH * DIM; i++) v[i] = i % 9 - 4, want[i % DIM] += w[i / DIM] * v[i];
  float *weights, *out, *earlier, *cache;
  CHECK(cudaMalloc(&weights, SLOTS * sizeof(float)));
  CHECK(cudaMalloc(&out, DIM * sizeof(float)));
  CHECK(cudaMalloc(&earlier, SLOTS * DIM * sizeof(float)));  // an earlier tenant leaves NaN bits behind
  CHECK(cudaMemset(earlier, 0xff, SLOTS * DIM * sizeof(float)));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaFree(earlier));
  CHECK(cudaMalloc(&cache, SLOTS * DIM * sizeof(float)));
  CHECK(cudaMemcpy(cache, v.data(), LENGTH * DIM * sizeof(float), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(weights, w.data(), SLOTS * sizeof(float), cudaMemcpyHostToDevice));
  if (fixed)
    weighted_values<true><<<1, DIM>>>(weights, cache, LENGTH, out);
  else
    weighted_values<false><<<1, DIM>>>(weights, cache, LENGTH, out);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got.data(), out, DIM * sizeof(float), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
