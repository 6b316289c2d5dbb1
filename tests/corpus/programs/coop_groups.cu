#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include "check.h"
namespace cg = cooperative_groups;
__global__ void k(const int* in, int* part, int* out) {
  auto g = cg::this_grid();
  auto b = cg::this_thread_block();
  auto w = cg::tiled_partition<32>(b);
  int v = in[g.thread_rank()], s = cg::reduce(w, v, cg::plus<int>());
  if (w.thread_rank() == 0) part[g.thread_rank() / 32] = s;
  int last = w.shfl(cg::inclusive_scan(w, v), 31);
  if (last != s) atomicAdd(&out[2], 1);
  if (v & 1) {
    auto c = cg::coalesced_threads();
    if (c.thread_rank() == 0) atomicAdd(&out[1], c.size());
  }
  b.sync();
  g.sync();
  if (g.thread_rank() == 0)
    for (int i = 0; i < g.size() / 32; i++) out[0] += part[i];
}
int main() {
  auto h = randoms(256, 100);
  Dev<int> d(h), part(8), out(std::vector<int>(3));
  void* a[] = {&d.p, &part.p, &out.p};
  CU(cudaLaunchCooperativeKernel((void*)k, 4, 64, a));
  finish();
  int odd = std::count_if(h.begin(), h.end(), [](int x) { return x & 1; });
  CHECK(out.get() == (std::vector<int>{std::accumulate(h.begin(), h.end(), 0), odd, 0}));
  puts("ok");
}
