// The loss of each example in a batch: minus the log-probability of its label. A batch that is not full is
// padded with the label -1, and padding must have no loss.
#include <thrust/gather.h>

#include <cassert>
#include <heisen/scenario.cuh>

namespace {

constexpr int batch_size = 32;  // A thread for each example.
constexpr int classes = 10;
constexpr int padding = -1;

// A failed assertion ends the kernel, and every CUDA call after it fails.
__global__ void loss_asserting(const float* log_probabilities, const int* labels, float* losses) {
  const int label = labels[threadIdx.x];
  assert(label >= 0 && label < classes);
  losses[threadIdx.x] = -log_probabilities[threadIdx.x * classes + label];
}

// What -DNDEBUG makes of it. Class -1 is the last class of the example before.
__global__ void loss_unchecked(const float* log_probabilities, const int* labels, float* losses) {
  const int label = labels[threadIdx.x];
  losses[threadIdx.x] = -log_probabilities[static_cast<int>(threadIdx.x) * classes + label];
}

__global__ void loss_skipping_padding(const float* log_probabilities, const int* labels, float* losses) {
  const int label = labels[threadIdx.x];
  assert(label == padding || (label >= 0 && label < classes));
  losses[threadIdx.x] = label == padding ? 0 : -log_probabilities[threadIdx.x * classes + label];
}

heisen::Trial scoring(heisen::Setup& setup, decltype(&loss_asserting) kernel) {
  const int examples = setup.parameter<int>("examples");
  const std::vector<float> table = setup.random_reals<float>(batch_size * classes, -5, -0.1);
  std::vector<int> truth = setup.random_integers(examples, 0, classes - 1);

  // The oracle knows only the real examples.
  std::vector<int> places;
  for (const int label : truth) places.push_back(places.size() * classes + label);
  std::vector<float> expected(batch_size);
  thrust::gather(places.begin(), places.end(), table.begin(), expected.begin());
  for (float& loss : expected) loss = 0 - loss;
  const auto losses = setup.output<float>("losses", batch_size);
  setup.expect_equal(losses, expected);

  truth.resize(batch_size, padding);
  const auto labels = setup.input("labels", truth);
  const auto log_probabilities = setup.input("log_probabilities", table);
  return [=](cudaStream_t stream) {
    kernel<<<1, batch_size, 0, stream>>>(log_probabilities.data(), labels.data(), losses.data());
  };
}

}  // namespace

HEISEN_SCENARIO("device-assert", scenario) {
  using heisen::Kind;
  scenario.summary("A padded last batch trips an assertion in the kernel").tags({"indexing"});
  scenario.self_contained().parameter("examples", 31, {1, batch_size, "Real examples in the batch of 32"});
  scenario.buggy("asserting", Kind::crash, scoring, loss_asserting);
  scenario.buggy("assertion-removed", Kind::wrong_result, scoring, loss_unchecked);
  scenario.fixed("skip-padding", scoring, loss_skipping_padding);
}
