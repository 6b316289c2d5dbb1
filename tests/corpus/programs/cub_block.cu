#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include "check.h"
constexpr int T = 128, I = 4;
__global__ void k(const int* in, int* sum, int* scan, int* sorted, int* wsum) {
  using R = cub::BlockReduce<int, T>;
  using S = cub::BlockScan<int, T>;
  using X = cub::BlockRadixSort<int, T, I>;
  using W = cub::WarpReduce<int>;
  __shared__ union {
    R::TempStorage r;
    S::TempStorage s;
    X::TempStorage x;
  } t;
  __shared__ W::TempStorage w[T / 32];
  int v[I], p[I], id = threadIdx.x;
  for (int i = 0; i < I; i++) v[i] = in[id * I + i];
  int ws = W(w[id / 32]).Sum(v[0]);
  if (id % 32 == 0) wsum[id / 32] = ws;
  int s = R(t.r).Sum(v);
  if (id == 0) *sum = s;
  __syncthreads();
  S(t.s).ExclusiveSum(v, p);
  __syncthreads();
  X(t.x).Sort(v);
  for (int i = 0; i < I; i++) {
    scan[id * I + i] = p[i];
    sorted[id * I + i] = v[i];
  }
}
int main() {
  auto h = randoms(T * I, 1000), r = h;
  Dev<int> d(h), sum(1), scan(T * I), sorted(T * I), wsum(T / 32);
  k<<<1, T>>>(d.p, sum.p, scan.p, sorted.p, wsum.p);
  finish();
  CHECK(sum.get()[0] == std::accumulate(h.begin(), h.end(), 0));
  std::exclusive_scan(h.begin(), h.end(), r.begin(), 0);
  CHECK(scan.get() == r);
  std::vector<int> w(T / 32);
  for (int i = 0; i < T; i++) w[i / 32] += h[i * I];
  CHECK(wsum.get() == w);
  std::sort(h.begin(), h.end());
  CHECK(sorted.get() == h);
  puts("ok");
}
