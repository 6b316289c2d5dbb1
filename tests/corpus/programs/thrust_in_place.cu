// Algorithms whose kernels race, or read unwritten memory, on purpose.
#include <thrust/device_vector.h>
#include <thrust/set_operations.h>
#include <thrust/unique.h>

#include "check.h"

int main() {
  std::vector<int> keys = randoms(30011, 5);
  thrust::device_vector<int> device_keys(keys.begin(), keys.end()), values(keys.size());
  const auto end = thrust::unique_by_key(device_keys.begin(), device_keys.end(), values.begin()).first;
  CHECK(end - device_keys.begin() == std::unique(keys.begin(), keys.end()) - keys.begin());

  std::sort(keys.begin(), keys.end());
  const thrust::device_vector<int> sorted(keys.begin(), keys.end());
  const auto common = thrust::set_intersection(sorted.begin(), sorted.end(), sorted.begin() + 100,
                                               sorted.end(), values.begin());
  CHECK(common - values.begin() == std::ssize(keys) - 100);
  puts("ok");
}
