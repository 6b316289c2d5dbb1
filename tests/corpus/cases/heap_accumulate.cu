// expect: uninitialized-read
// A kernel accumulates into memory from device-side new[] without zeroing it. The heap hands the
// same block to the next launch, so each launch starts from the totals of the one before.
#include <cstdio>
#include <cstring>
constexpr int n = 9;
template <bool Fixed>
__global__ void accumulate(const int* in, int* out, int size) {
  int* totals = Fixed ? new int[size]() : new int[size];
  for (int i = 0; i < size; ++i) totals[i] += in[i];  // BUG
  for (int i = 0; i < size; ++i) out[i] = totals[i];
  delete[] totals;
}
int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !std::strcmp(argv[1], "fixed");
  int host[n], got[n], *in, *out;
  for (int i = 0; i < n; ++i) host[i] = i + 1;
  if (cudaMalloc(&in, sizeof host) || cudaMalloc(&out, sizeof host)) return 2;
  if (cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice)) return 2;
  for (int launch = 0; launch < 2; ++launch)
    (fixed ? accumulate<true> : accumulate<false>)<<<1, 1>>>(in, out, n);
  if (cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost)) return 2;
  std::puts(std::memcmp(got, host, sizeof got) ? "wrong" : "ok");
}
