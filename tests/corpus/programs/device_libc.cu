#include <cassert>
#include "check.h"
struct Base {
  __device__ virtual int f() const = 0;
  __device__ virtual ~Base() {}
};
struct A : Base {
  int v;
  __device__ A(int v) : v(v) {}
  __device__ int f() const override { return v; }
};
struct B : Base {
  __device__ int f() const override { return -1; }
};
__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ __noinline__ int call(const Base* b) { return b->f(); }
__global__ void k(int* o, int n) {
  int t = threadIdx.x;
  int* p = (int*)malloc(n * sizeof(int));
  assert(p);
  memset(p, 0, n * sizeof(int));
  p[t % n] = fib(t);
  Base* b = t & 1 ? (Base*)new A(p[t % n]) : (Base*)new B;
  o[t] = call(b);
  delete b;
  free(p);
  if (t == 0) printf("device %d %s %.1f\n", n, "text", 1.5);
}
int main() {
  CU(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20));
  Dev<int> o(8);
  k<<<1, 8>>>(o.p, 4);
  finish();
  CHECK(o.get() == (std::vector<int>{-1, 1, -1, 2, -1, 5, -1, 13}));
  puts("ok");
}
