// expect: global-race
// To survive being replayed by a profiler, the kernel has its first thread reset the cursor that
// all threads draw slots from. Nothing makes that thread run first. The fix resets it beforehand.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int n = 512;
template <bool Fixed>
__global__ void append(unsigned* cursor, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (!Fixed && i == 0) *cursor = 0;           // BUG
  const unsigned slot = atomicAdd(cursor, 1);  // BUG
  out[slot] = i;
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<int> got(n);
  unsigned* cursor;
  int* out;
  if (cudaMalloc(&cursor, 4) || cudaMalloc(&out, n * 4)) return 2;
  if (cudaMemset(cursor, 0, 4) || cudaMemset(out, 0xff, n * 4)) return 2;
  (fixed ? append<true> : append<false>)<<<n / 128, 128>>>(cursor, out);
  if (cudaMemcpy(got.data(), out, n * 4, cudaMemcpyDeviceToHost)) return 2;
  std::sort(got.begin(), got.end());
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= got[i] == i;
  std::puts(ok ? "ok" : "wrong");
}
