#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/reduce.h>
#include "check.h"
int main() {
  for (int n : {1, 1000, 50001}) {
    auto h = randoms(n, 1000);
    thrust::device_vector<int> d(h.begin(), h.end()), e = d;
    CHECK(thrust::reduce(d.begin(), d.end()) == std::accumulate(h.begin(), h.end(), 0));
    CHECK(thrust::reduce(d.begin(), d.end(), 0.0) == std::accumulate(h.begin(), h.end(), 0.0));
    CHECK(thrust::count(d.begin(), d.end(), 7) == std::count(h.begin(), h.end(), 7));
    CHECK(thrust::max_element(d.begin(), d.end()) - d.begin() ==
          std::max_element(h.begin(), h.end()) - h.begin());
    CHECK(thrust::equal(d.begin(), d.end(), e.begin()));
    e[n / 2] = -1;
    CHECK(!thrust::equal(d.begin(), d.end(), e.begin()));
  }
  puts("ok");
}
