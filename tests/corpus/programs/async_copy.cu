#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include "check.h"
namespace cg = cooperative_groups;
#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void k(const int* in, int* out) {
  __shared__ alignas(16) int a[64], b[64], c[64], d[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> bar;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> st;
  auto blk = cg::this_thread_block();
  int t = threadIdx.x;
  if (t == 0) init(&bar, 64);
  blk.sync();
  cuda::memcpy_async(blk, a, in, cuda::aligned_size_t<16>(sizeof a), bar);
  bar.arrive_and_wait();
  auto p = cuda::make_pipeline(blk, &st);
  p.producer_acquire();
  cuda::memcpy_async(blk, b, in, sizeof b, p);
  p.producer_commit();
  p.consumer_wait();
  int vb = b[63 - t];
  p.consumer_release();
  auto q = cuda::make_pipeline();
  q.producer_acquire();
  cuda::memcpy_async(&c[t], &in[t], sizeof(int), q);
  q.producer_commit();
  q.consumer_wait();
  int vc = c[t];
  q.consumer_release();
  cg::memcpy_async(blk, d, in, sizeof d);
  cg::wait(blk);
  out[t] = a[63 - t] + vb + vc + d[63 - t];
}
int main() {
  auto h = randoms(64, 100);
  Dev<int> d(h), o(64);
  k<<<1, 64>>>(d.p, o.p);
  finish();
  auto g = o.get();
  for (int t = 0; t < 64; t++) CHECK(g[t] == 3 * h[63 - t] + h[t]);
  puts("ok");
}
