// expect: global-race
// Per-column byte totals are updated with a block-scope atomic, but once the table needs more
// than one block, different blocks update the same total and that scope no longer covers them.
#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int ROWS = 1000, COLS = 6, N = ROWS * COLS;

template <bool Fixed>
__global__ void column_bytes(const int* field_length, int* bytes) {
  constexpr auto scope = Fixed ? cuda::thread_scope_device : cuda::thread_scope_block;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= N) return;
  int length = field_length[i];
  if (length == 0) return;
  cuda::atomic_ref<int, scope> total(bytes[i % COLS]);
  total.fetch_add(length, cuda::memory_order_relaxed);  // BUG
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), want(COLS), got(COLS);
  for (int i = 0; i < N; i++) want[i % COLS] += h[i] = i * 7 % 19;
  int *lengths, *bytes;
  CHECK(cudaMalloc(&lengths, N * sizeof(int)));
  CHECK(cudaMalloc(&bytes, COLS * sizeof(int)));
  CHECK(cudaMemcpy(lengths, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(bytes, 0, COLS * sizeof(int)));
  if (fixed)
    column_bytes<true><<<(N + 255) / 256, 256>>>(lengths, bytes);
  else
    column_bytes<false><<<(N + 255) / 256, 256>>>(lengths, bytes);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(got.data(), bytes, COLS * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
