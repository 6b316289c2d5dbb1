// expect: host-race
// A matrix product is downloaded into pinned memory with an async copy and the host uses it without
// waiting for the stream. It looks right whenever the host's other work takes long enough.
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
constexpr int D = 32, N = D * D;

__global__ void square_matrix(const int* a, int* product) {
  int row = blockIdx.x, col = threadIdx.x, acc = 0;
  for (int k = 0; k < D; k++) acc += a[row * D + k] * a[k * D + col];
  product[row * D + col] = acc;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), want(N);
  for (int i = 0; i < N; i++) h[i] = i % 9 + 1;
  cudaStream_t stream;
  int *a, *product, *result;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMalloc(&a, N * sizeof(int)));
  CHECK(cudaMalloc(&product, N * sizeof(int)));
  CHECK(cudaMallocHost(&result, N * sizeof(int)));
  memset(result, 0, N * sizeof(int));
  CHECK(cudaMemcpy(a, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  square_matrix<<<D, D, 0, stream>>>(a, product);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpyAsync(result, product, N * sizeof(int), cudaMemcpyDeviceToHost, stream));  // BUG
  for (int i = 0; i < N; i++)
    for (int k = 0; k < D; k++) want[i] += h[i / D * D + k] * h[k * D + i % D];
  if (fixed) CHECK(cudaStreamSynchronize(stream));
  bool ok = true;
  for (int i = 0; i < N; i++) {
    int value = result[i];  // BUG
    ok &= value == want[i];
  }
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFreeHost(result));
  puts(ok ? "ok" : "wrong");
}
