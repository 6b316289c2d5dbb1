#include <cub/device/device_radix_sort.cuh>
#include "check.h"
int main() {
  for (int n : {1000, 50001}) {
    auto k = randoms(n, 1 << 16);
    std::vector<int> v(n);
    std::iota(v.begin(), v.end(), 0);
    Dev<int> dk(k), dv(v), ok(n), ov(n);
    with_temp(
        [&](void* t, size_t& b) { return cub::DeviceRadixSort::SortPairs(t, b, dk.p, ok.p, dv.p, ov.p, n); });
    std::stable_sort(v.begin(), v.end(), [&](int a, int b) { return k[a] < k[b]; });
    std::sort(k.begin(), k.end());
    CHECK(ok.get() == k && ov.get() == v);
  }
  puts("ok");
}
