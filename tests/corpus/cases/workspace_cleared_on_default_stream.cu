// expect: stream-race
// A split-K product clears its workspace on the default stream but runs on the caller's
// non-blocking stream, which does not wait for it: the clear can land during or after the kernel.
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
constexpr int M = 128, K = 64, SPLITS = 4;

__global__ void split_k_matvec(const int* a, int scale, int* workspace) {
  int row = threadIdx.x, acc = 0;
  for (int k = blockIdx.x; k < K; k += SPLITS) acc += a[k * M + row] * (k + scale);
  atomicAdd(&workspace[row], acc);  // BUG
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(K * M), got(M);
  for (int i = 0; i < K * M; i++) h[i] = i % 7 + 1;
  cudaStream_t stream;
  int *a, *workspace;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMalloc(&a, K * M * sizeof(int)));
  CHECK(cudaMalloc(&workspace, M * sizeof(int)));
  CHECK(cudaMemcpy(a, h.data(), K * M * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(workspace, 0, M * sizeof(int)));
  CHECK(cudaDeviceSynchronize());
  bool ok = true;
  for (int scale = 1; scale <= 2; scale++) {
    cudaStream_t clear_on = fixed ? stream : cudaStream_t{};
    CHECK(cudaMemsetAsync(workspace, 0, M * sizeof(int), clear_on));  // BUG
    split_k_matvec<<<SPLITS, M, 0, stream>>>(a, scale, workspace);
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemcpy(got.data(), workspace, M * sizeof(int), cudaMemcpyDeviceToHost));
    std::vector<int> want(M);
    for (int i = 0; i < K * M; i++) want[i % M] += h[i] * (i / M + scale);
    ok &= got == want;
  }
  puts(ok ? "ok" : "wrong");
}
