// Built against the copy of the headers beside it, which is never edited. It crosses every part of the ABI.
#include <heisen/scenario.cuh>

__global__ void scale(const int* in, float* out, int* count, float factor) {
  out[threadIdx.x] = factor * in[threadIdx.x];
  if (threadIdx.x == 0) *count = 1;
}

static heisen::Trial scaling(heisen::Setup& setup, int left_out) {
  const int threads = setup.parameter<int>("threads");
  const float factor = setup.parameter<float>("scale");
  std::vector<int> values;
  std::vector<float> expected;
  for (int i = 0; i < threads; ++i) {
    values.push_back(i);
    expected.push_back(factor * i);
  }
  const auto in = setup.input("in", values);
  const auto out = setup.filled("out", threads, 0.0F);
  const auto count = setup.output<int>("count", 1);
  setup.expect_near(out, expected, {.absolute = 0.01});
  setup.expect_equal(count, std::vector{1});
  setup.expect_same_elements(count, std::vector{1});
  setup.expect_each(out, "not negative", [] __device__(float value, std::size_t) { return value >= 0; });
  if (left_out > 0) setup.device_cannot_show("this one neither");
  const cudaStream_t side = setup.stream();
  return [=](cudaStream_t) {
    scale<<<1, threads - left_out, 0, side>>>(in.data(), out.data(), count.data(), factor);
  };
}

HEISEN_SCENARIO("frozen", scenario) {
  scenario.summary("Uses all of ABI 1").tags({"kept"}).must_bear_replay(2).self_contained();
  scenario.parameter("threads", 4, {1, 64, "Threads"}).parameter("scale", 2.5);
  scenario.buggy("one-short", heisen::Kind::wrong_result, scaling, 1).gpu_cannot_show("no GPU does");
  scenario.fixed("all", scaling, 0).most_default_trials(3);
}
