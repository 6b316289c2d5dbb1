#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include "check.h"
template <class T>
std::vector<T> host(const thrust::device_vector<T>& d) {
  std::vector<T> h(d.size());
  thrust::copy(d.begin(), d.end(), h.begin());
  return h;
}
struct ByLowByte {
  __host__ __device__ bool operator()(int a, int b) const { return (a & 255) < (b & 255); }
};
int main() {
  for (int n : {1, 1000, 50001}) {  // single tile and several tiles
    auto h = randoms(n, 1 << 20), r = h;
    thrust::device_vector<int> d(h.begin(), h.end());
    thrust::sort(d.begin(), d.end());  // radix sort
    std::sort(r.begin(), r.end());
    CHECK(host(d) == r);
    thrust::copy(h.begin(), h.end(), d.begin());
    thrust::stable_sort(d.begin(), d.end(), ByLowByte());  // merge sort
    std::stable_sort(h.begin(), h.end(), ByLowByte());
    CHECK(host(d) == h);
  }
  puts("ok");
}
