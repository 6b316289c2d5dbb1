#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include "check.h"
template <class T>
std::vector<T> host(const thrust::device_vector<T>& d) {
  std::vector<T> h(d.size());
  thrust::copy(d.begin(), d.end(), h.begin());
  return h;
}
int main() {
  for (int n : {1, 1000, 50001}) {
    auto k = randoms(n, 3), v = randoms(n, 100, 2);
    std::vector<int> rk, rv;
    for (int i = 0; i < n; i++) {
      if (!i || k[i] != k[i - 1]) {
        rk.push_back(k[i]);
        rv.push_back(0);
      }
      rv.back() += v[i];
    }
    thrust::device_vector<int> dk(k.begin(), k.end()), dv(v.begin(), v.end()), ok(n), ov(n);
    size_t m =
        thrust::reduce_by_key(dk.begin(), dk.end(), dv.begin(), ok.begin(), ov.begin()).first - ok.begin();
    ok.resize(m);
    ov.resize(m);
    CHECK(host(ok) == rk && host(ov) == rv);
  }
  puts("ok");
}
