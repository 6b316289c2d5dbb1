#include <cuda/atomic>
#include "check.h"
using Ref = cuda::atomic_ref<int, cuda::thread_scope_device>;
__global__ void k(int* m, float* f) {  // m: flag, data, copy, counter, lock, guarded, max
  __shared__ int s;
  if (threadIdx.x == 0) s = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block>(s).fetch_add(1, cuda::memory_order_relaxed);
  cuda::atomic_ref<float>(*f).fetch_add(1.f);
  __syncthreads();
  if (threadIdx.x) return;
  Ref(m[3]).fetch_add(s, cuda::memory_order_acq_rel);
  Ref(m[6]).fetch_max(blockIdx.x);
  if (blockIdx.x == 1) {
    m[1] = 42;
    Ref(m[0]).store(1, cuda::memory_order_release);
  }
  if (blockIdx.x == 0) {
    Ref(m[0]).wait(0, cuda::memory_order_acquire);
    m[2] = m[1];
  }  // waits for a later block
  for (int z = 0; !Ref(m[4]).compare_exchange_weak(z, 1, cuda::memory_order_acquire); z = 0) {
  }
  m[5]++;
  Ref(m[4]).store(0, cuda::memory_order_release);
  if (blockIdx.x == 1) Ref(m[0]).notify_all();
}
int main() {
  Dev<int> m(std::vector<int>(7));
  Dev<float> f(std::vector<float>(1));
  k<<<4, 64>>>(m.p, f.p);
  finish();
  CHECK(m.get() == (std::vector<int>{1, 42, 42, 256, 0, 4, 3}) && f.get()[0] == 256.f);
  puts("ok");
}
