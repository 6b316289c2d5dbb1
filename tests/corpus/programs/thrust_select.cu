#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/unique.h>
#include "check.h"
template <class T>
std::vector<T> host(const thrust::device_vector<T>& d) {
  std::vector<T> h(d.size());
  thrust::copy(d.begin(), d.end(), h.begin());
  return h;
}
struct Odd {
  __host__ __device__ bool operator()(int a) const { return a & 1; }
};
int main() {
  for (int n : {1, 1000, 50001}) {
    auto h = randoms(n, 4);
    thrust::device_vector<int> d(h.begin(), h.end()), o(n);
    o.resize(thrust::copy_if(d.begin(), d.end(), o.begin(), Odd()) - o.begin());
    std::vector<int> r;
    std::copy_if(h.begin(), h.end(), std::back_inserter(r), Odd());
    CHECK(host(o) == r);
    d.resize(thrust::unique(d.begin(), d.end()) - d.begin());  // in place
    h.erase(std::unique(h.begin(), h.end()), h.end());
    CHECK(host(d) == h);
  }
  puts("ok");
}
