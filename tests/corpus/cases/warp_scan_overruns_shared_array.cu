// expect: out-of-bounds
// A warp-wide prefix sum stores a result from all 32 lanes into a shared array of 12 entries.
// The surplus stores land in padding or in a neighbouring shared array, as the layout decides.
#include <cstdio>
#include <cstring>
#include <cub/warp/warp_scan.cuh>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int PEERS = 12, T = PEERS * 32;

template <bool Fixed>
__global__ void pack_messages(const int* lengths, const int* padded, int* packed) {
  using Scan = cub::WarpScan<int>;
  __shared__ typename Scan::TempStorage scratch;
  __shared__ int start[PEERS];
  __shared__ int staged[T];
  int t = threadIdx.x, peer = t / 32, lane = t % 32;
  if (peer == 0) {
    int length = lane < PEERS ? lengths[lane] : 0, offset;
    Scan(scratch).ExclusiveSum(length, offset);
    if (!Fixed || lane < PEERS) start[lane] = offset;  // BUG
  }
  __syncthreads();
  if (lane < lengths[peer]) staged[start[peer] + lane] = padded[t];
  __syncthreads();
  if (t < start[PEERS - 1] + lengths[PEERS - 1]) packed[t] = staged[t];
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> len(PEERS), h(T), want;
  for (int p = 0; p < PEERS; p++) len[p] = p * 11 % 30 + 2;
  for (int i = 0; i < T; i++) {
    h[i] = 1000 + i;
    if (i % 32 < len[i / 32]) want.push_back(h[i]);
  }
  std::vector<int> got(want.size());
  int *lengths, *padded, *packed;
  CHECK(cudaMalloc(&lengths, PEERS * sizeof(int)));
  CHECK(cudaMalloc(&padded, T * sizeof(int)));
  CHECK(cudaMalloc(&packed, T * sizeof(int)));
  CHECK(cudaMemcpy(lengths, len.data(), PEERS * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(padded, h.data(), T * sizeof(int), cudaMemcpyHostToDevice));
  if (fixed)
    pack_messages<true><<<1, T>>>(lengths, padded, packed);
  else
    pack_messages<false><<<1, T>>>(lengths, padded, packed);
  CHECK(cudaGetLastError());
  if (!fixed && cudaDeviceSynchronize() != cudaSuccess) return puts("wrong"), 0;  // the bug may fault
  CHECK(cudaMemcpy(got.data(), packed, got.size() * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
