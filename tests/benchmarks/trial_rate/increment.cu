// The scenario that the trial-rate benchmark times.
#include <heisen/scenario.cuh>

#include "increment.cuh"

namespace {

__device__ unsigned long long launches_so_far;

// Of all launches on all streams, exactly one gets one element wrong.
__global__ void increment_but_once(int* x, unsigned long long bad_launch) {
  const bool corrupts = heisen::thread_index() == 0 && atomicAdd(&launches_so_far, 1) == bad_launch;
  x[heisen::thread_index()] += corrupts ? 2 : 1;
}

heisen::Trial incrementing(heisen::Setup& setup, bool corrupt) {
  const auto bad_launch = setup.parameter<unsigned long long>("bad_launch");
  std::vector<int> values = setup.random_integers(setup.parameter<int>("bytes") / sizeof(int), 0, 1 << 30);
  const auto x = setup.state("x", values);
  for (int& value : values) ++value;
  setup.expect_equal(x, values);
  return [=](cudaStream_t stream) {
    if (corrupt) {
      increment_but_once<<<increment_blocks(x.size()), increment_threads, 0, stream>>>(x.data(), bad_launch);
    } else {
      increment<<<increment_blocks(x.size()), increment_threads, 0, stream>>>(x.data());
    }
  };
}

}  // namespace

HEISEN_SCENARIO("increment", scenario) {
  scenario.self_contained().parameter("bytes", 4096).parameter("bad_launch", 0);
  scenario.buggy("one-corrupt", heisen::Kind::wrong_result, incrementing, true);
  scenario.fixed("sound", incrementing, false);
}
