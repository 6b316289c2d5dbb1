#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include "check.h"
template <class T>
std::vector<T> host(const thrust::device_vector<T>& d) {
  std::vector<T> h(d.size());
  thrust::copy(d.begin(), d.end(), h.begin());
  return h;
}
int main() {
  for (int n : {1, 1000, 50001}) {
    auto h = randoms(n, 1000), r = h;
    thrust::device_vector<int> d(h.begin(), h.end()), o(n);
    thrust::inclusive_scan(d.begin(), d.end(), o.begin());
    std::partial_sum(h.begin(), h.end(), r.begin());
    CHECK(host(o) == r);
    thrust::exclusive_scan(d.begin(), d.end(), d.begin(), 5);  // in place
    std::exclusive_scan(h.begin(), h.end(), r.begin(), 5);
    CHECK(host(d) == r);
  }
  puts("ok");
}
