#include <cub/device/device_scan.cuh>
#include "check.h"
struct Three {
  int a, b, c;
};  // not primitive: tile status and value are kept apart
struct Add {
  __host__ __device__ Three operator()(Three x, Three y) const { return {x.a + y.a, x.b + y.b, x.c ^ y.c}; }
};
int main() {
  const int n = 50001;
  auto h = randoms(n, 1000), r = h;
  Dev<int> d(h), o(n);
  with_temp([&](void* t, size_t& b) { return cub::DeviceScan::ExclusiveSum(t, b, d.p, o.p, n); });
  std::exclusive_scan(h.begin(), h.end(), r.begin(), 0);
  CHECK(o.get() == r);
  std::vector<long long> w(h.begin(), h.end());  // 16-byte tile descriptor
  Dev<long long> dw(w), ow(n);
  with_temp([&](void* t, size_t& b) { return cub::DeviceScan::InclusiveSum(t, b, dw.p, ow.p, n); });
  std::partial_sum(w.begin(), w.end(), w.begin());
  CHECK(ow.get() == w);
  std::vector<Three> s(n);
  for (int i = 0; i < n; i++) s[i] = {h[i], 1, i};
  Dev<Three> ds(s), os(n);
  with_temp([&](void* t, size_t& b) { return cub::DeviceScan::InclusiveScan(t, b, ds.p, os.p, Add(), n); });
  std::partial_sum(s.begin(), s.end(), s.begin(), Add());
  auto g = os.get();
  for (int i = 0; i < n; i++) CHECK(g[i].a == s[i].a && g[i].b == s[i].b && g[i].c == s[i].c);
  puts("ok");
}
