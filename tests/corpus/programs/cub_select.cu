#include <cub/device/device_select.cuh>
#include "check.h"
struct Odd {
  __host__ __device__ bool operator()(int a) const { return a & 1; }
};
int main() {
  const int n = 50001;
  auto h = randoms(n, 4);
  Dev<int> d(h), o(n), m(1);
  with_temp([&](void* t, size_t& b) { return cub::DeviceSelect::If(t, b, d.p, o.p, m.p, n, Odd()); });
  std::vector<int> r;
  std::copy_if(h.begin(), h.end(), std::back_inserter(r), Odd());
  CHECK(o.get(m.get()[0]) == r);
  with_temp([&](void* t, size_t& b) { return cub::DeviceSelect::Unique(t, b, d.p, o.p, m.p, n); });
  h.erase(std::unique(h.begin(), h.end()), h.end());
  CHECK(o.get(m.get()[0]) == h);
  puts("ok");
}
