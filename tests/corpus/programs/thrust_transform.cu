#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/functional.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>
#include "check.h"
template <class T>
std::vector<T> host(const thrust::device_vector<T>& d) {
  std::vector<T> h(d.size());
  thrust::copy(d.begin(), d.end(), h.begin());
  return h;
}
struct Axpy {
  __host__ __device__ int operator()(int x, int y) const { return 3 * x + y; }
};
int main() {
  for (int n : {1, 1000, 50001}) {
    auto h = randoms(n, 1000), r = h;
    thrust::device_vector<int> x(h.begin(), h.end()), y(n), z(n, 9);
    thrust::sequence(y.begin(), y.end());
    thrust::transform(x.begin(), x.end(), y.begin(), z.begin(), Axpy());                  // user functor
    thrust::transform(z.begin(), z.end(), x.begin(), y.begin(), cuda::std::plus<int>());  // library functor
    for (int i = 0; i < n; i++) r[i] = 4 * h[i] + i;
    CHECK(host(y) == r);
    thrust::fill(z.begin(), z.end(), 2);
    CHECK(host(z) == std::vector<int>(n, 2));
  }
  puts("ok");
}
