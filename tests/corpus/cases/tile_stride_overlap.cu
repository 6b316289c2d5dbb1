// expect: shared-race
// A tile is laid out in rows of 16 but indexed by site * 3 + colour, which passes 16 at the sixth
// site. Rows overlap, and which write survives depends on timing. The fix sizes rows by the block.
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int sites = 16, colours = 3, rows = 6, n = sites * colours;
template <bool Fixed>
__global__ void stage(const int* in, int* out) {
  constexpr int stride = Fixed ? n : 16;
  __shared__ int tile[n * rows];
  const int t = threadIdx.x * colours + threadIdx.y;
  for (int r = 0; r < rows; ++r) tile[t + stride * r] = in[t * rows + r];  // BUG
  __syncthreads();
  int sum = 0;
  for (int r = 0; r < rows; ++r) sum += tile[t + stride * r];
  out[t] = sum;
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<int> host(n * rows), got(n), want(n);
  for (int i = 0; i < n * rows; ++i) want[i / rows] += host[i] = i * i;
  int *in, *out;
  if (cudaMalloc(&in, n * rows * 4) || cudaMalloc(&out, n * 4)) return 2;
  if (cudaMemcpy(in, host.data(), n * rows * 4, cudaMemcpyHostToDevice)) return 2;
  (fixed ? stage<true> : stage<false>)<<<1, dim3(sites, colours)>>>(in, out);
  if (cudaMemcpy(got.data(), out, n * 4, cudaMemcpyDeviceToHost)) return 2;
  std::puts(got == want ? "ok" : "wrong");
}
