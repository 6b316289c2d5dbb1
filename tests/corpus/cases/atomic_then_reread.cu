// expect: global-race
// The increment is atomic, but the test for a repeated id reads the bin again with a plain load,
// so an id is listed once or twice depending on timing. The fix tests atomicAdd's return value.
#include <cstdio>
#include <cstring>
#include <vector>
constexpr int n = 512, ids = n / 2;
template <bool Fixed>
__global__ void repeats(const int* index, int* bins, int* found) {
  const int id = index[blockIdx.x * blockDim.x + threadIdx.x];
  const int before = atomicAdd(&bins[id], 1);                // BUG
  const bool repeated = Fixed ? before == 1 : bins[id] > 1;  // BUG
  if (repeated) atomicAdd(found, 1);
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  std::vector<int> host(n);
  for (int i = 0; i < n; ++i) host[i] = i % ids;
  int got, *index, *bins, *found;
  if (cudaMalloc(&index, n * 4) || cudaMalloc(&bins, ids * 4) || cudaMalloc(&found, 4)) return 2;
  if (cudaMemcpy(index, host.data(), n * 4, cudaMemcpyHostToDevice)) return 2;
  if (cudaMemset(bins, 0, ids * 4) || cudaMemset(found, 0, 4)) return 2;
  (fixed ? repeats<true> : repeats<false>)<<<n / 128, 128>>>(index, bins, found);
  if (cudaMemcpy(&got, found, 4, cudaMemcpyDeviceToHost)) return 2;
  std::puts(got == ids ? "ok" : "wrong");
}
