// expect: stream-race
// Two time steps of one solver go to different streams with nothing ordering them, so the second
// may read what the first has not yet written. The fix makes it wait on an event.
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int n = 256;
__global__ void step(const int* in, int* out) {
  const int i = threadIdx.x;
  const int sum = in[i] + in[(i + 1) % n];  // BUG
  out[i] = sum;                             // BUG
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<int> host(n, 1), got(n);
  int *a, *b, *c;
  cudaStream_t first, second;
  cudaEvent_t done;
  if (cudaMalloc(&a, n * 4) || cudaMalloc(&b, n * 4) || cudaMalloc(&c, n * 4)) return 2;
  if (cudaStreamCreate(&first) || cudaStreamCreate(&second) || cudaEventCreate(&done)) return 2;
  if (cudaMemcpy(a, host.data(), n * 4, cudaMemcpyHostToDevice) || cudaMemset(b, 0, n * 4)) return 2;
  step<<<1, n, 0, first>>>(a, b);
  if (fixed && (cudaEventRecord(done, first) || cudaStreamWaitEvent(second, done))) return 2;
  step<<<1, n, 0, second>>>(b, c);
  if (cudaMemcpy(got.data(), c, n * 4, cudaMemcpyDeviceToHost)) return 2;
  std::puts(got == std::vector<int>(n, 4) ? "ok" : "wrong");
}
