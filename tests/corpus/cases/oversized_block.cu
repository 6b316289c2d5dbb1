// expect: launch-error
// One thread per cell in a single block works until the mesh passes 1024 cells. Then the launch
// is refused, nothing checks for it, and the array silently keeps its old values.
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int cells = 1100;
__global__ void scale(float* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < cells) x[i] *= 2;
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<float> host(cells, 1);
  float* x;
  if (cudaMalloc(&x, cells * 4) || cudaMemcpy(x, host.data(), cells * 4, cudaMemcpyHostToDevice)) return 2;
  if (fixed)
    scale<<<(cells + 255) / 256, 256>>>(x);
  else
    scale<<<1, cells>>>(x);  // BUG
  if (cudaMemcpy(host.data(), x, cells * 4, cudaMemcpyDeviceToHost)) return 2;
  std::puts(host == std::vector<float>(cells, 2) ? "ok" : "wrong");
}
