// Much device code and next to no work, so that nearly all of a check is its start.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

int main() {
  thrust::device_vector<int> items(64);
  thrust::sequence(items.begin(), items.end(), 64, -1);
  thrust::sort(items.begin(), items.end());
  thrust::inclusive_scan(items.begin(), items.end(), items.begin());
  return thrust::reduce(items.begin(), items.end()) == 45760 ? 0 : 1;
}
