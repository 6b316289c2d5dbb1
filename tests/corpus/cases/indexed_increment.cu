// expect: global-race
// Threads count through an index table with a plain read-modify-write. Two of them share a bin,
// so one increment is lost.
#include <cstdio>
#include <cstring>
template <bool Fixed>
__global__ void count(const int* index, int* bins) {
  const int id = index[threadIdx.x];
  if (Fixed)
    atomicAdd(&bins[id], 1);
  else
    bins[id] = bins[id] + 1;  // BUG
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  const int host[4] = {0, 1, 1, 3}, want[4] = {1, 2, 0, 1};
  int got[4], *index, *bins;
  if (cudaMalloc(&index, sizeof host) || cudaMalloc(&bins, sizeof host)) return 2;
  if (cudaMemcpy(index, host, sizeof host, cudaMemcpyHostToDevice) || cudaMemset(bins, 0, sizeof host))
    return 2;
  (fixed ? count<true> : count<false>)<<<1, 4>>>(index, bins);
  if (cudaMemcpy(got, bins, sizeof got, cudaMemcpyDeviceToHost)) return 2;
  std::puts(std::memcmp(got, want, sizeof got) ? "wrong" : "ok");
}
