#include <cub/device/device_histogram.cuh>
#include "check.h"
int main() {
  for (int bins : {64, 1024}) {  // shared-memory and global-memory private bins
    const int n = 50001;
    auto h = randoms(n, 1024);
    Dev<int> d(h), o(bins);
    with_temp([&](void* t, size_t& b) {
      return cub::DeviceHistogram::HistogramEven(t, b, d.p, o.p, bins + 1, 0, 1024, n);
    });
    std::vector<int> r(bins);
    for (int x : h) r[x * bins / 1024]++;
    CHECK(o.get() == r);
  }
  puts("ok");
}
