// expect: global-race
// Each cell is updated in place from its neighbour's value, which another thread overwrites in the
// same launch. Warps that run in step hide it; the fix writes to a second array.
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int cells = 128;
template <bool Fixed>
__global__ void step(double* x, double* next) {
  const int i = threadIdx.x + 1;
  if (i >= cells - 1) return;
  const double flux = x[i + 1] - x[i - 1];  // BUG
  const double value = x[i] + 0.5 * flux;
  if (Fixed)
    next[i] = value;
  else
    x[i] = value;  // BUG
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<double> host(cells), got(cells);
  for (int i = 0; i < cells; ++i) host[i] = i * i;
  auto want = host;
  for (int i = 1; i < cells - 1; ++i) want[i] = host[i] + 0.5 * (host[i + 1] - host[i - 1]);
  double *x, *next;
  const size_t bytes = cells * sizeof(double);
  if (cudaMalloc(&x, bytes) || cudaMalloc(&next, bytes)) return 2;
  if (cudaMemcpy(x, host.data(), bytes, cudaMemcpyHostToDevice)) return 2;
  if (cudaMemcpy(next, host.data(), bytes, cudaMemcpyHostToDevice)) return 2;
  (fixed ? step<true> : step<false>)<<<1, cells>>>(x, next);
  if (cudaMemcpy(got.data(), fixed ? next : x, bytes, cudaMemcpyDeviceToHost)) return 2;
  std::puts(got == want ? "ok" : "wrong");
}
