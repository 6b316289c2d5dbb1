// Add an input into scratch totals that the kernel takes from the device heap.
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>

#include <heisen/scenario.cuh>

namespace {

__global__ void sum_into_fresh(const int* in, int* out, int n) {
  int* totals = new int[n];  // Holds whatever its last owner left.
  for (int i = 0; i < n; ++i) totals[i] += in[i];
  for (int i = 0; i < n; ++i) out[i] = totals[i];
  delete[] totals;
}

__global__ void sum_into_zeroed(const int* in, int* out, int n) {
  int* totals = new int[n]();  // The parentheses make it zero.
  for (int i = 0; i < n; ++i) totals[i] += in[i];
  for (int i = 0; i < n; ++i) out[i] = totals[i];
  delete[] totals;
}

heisen::Trial summing(heisen::Setup& setup, decltype(&sum_into_fresh) kernel) {
  const int n = setup.parameter<int>("n");
  const int launches = setup.parameter<int>("launches");
  std::vector<int> one_to_n;
  for (int i = 1; i <= n; ++i) one_to_n.push_back(i);
  const auto in = setup.input("in", one_to_n);
  const auto out = setup.output<int>("out", n);

  const auto expected = setup.reference<int>(n);
  thrust::sequence(thrust::device, expected.begin(), expected.end(), 1);
  setup.expect_equal(out, expected);

  return [=](cudaStream_t stream) {
    for (int launch = 0; launch < launches; ++launch) kernel<<<1, 1, 0, stream>>>(in.data(), out.data(), n);
  };
}

}  // namespace

HEISEN_SCENARIO("stale-heap", scenario) {
  scenario.summary("Device-side new[] hands back the last launch's totals")
      .tags({"uninitialized"})
      .self_contained();
  scenario.parameter("n", 9, {1, 4096, "The input is 1 to n"});
  scenario.parameter("launches", 2, {1, 64, "Launches in a trial; the last one's result is judged"});
  scenario.buggy("uninitialized", heisen::Kind::uninitialized_read, summing, sum_into_fresh);
  scenario.fixed("value-initialized", summing, sum_into_zeroed);
}
