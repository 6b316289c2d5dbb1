// The last step of attention: a weighted sum of a sequence's cached value vectors. The cache comes in whole
// pages, and the slots past the end of the sequence have a weight of zero.
#include <thrust/transform.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int page_slots = 16;
constexpr int dimensions = 64;  // A thread for each.

__global__ void append(const float* vectors, float* cache) {
  cache[heisen::thread_index()] = vectors[heisen::thread_index()];
}

// Whole pages unroll well. But 0 * NaN is NaN, and so is 0 * infinity.
__global__ void sum_whole_pages(const float* weights, const float* cache, int length, float* out) {
  float sum = 0;
  for (int page = 0; page < length; page += page_slots) {
    for (int slot = page; slot < page + page_slots; ++slot)
      sum += weights[slot] * cache[slot * dimensions + threadIdx.x];
  }
  out[threadIdx.x] = sum;
}

// Loading the padding is harmless, as long as nothing is computed from it.
__global__ void sum_selected(const float* weights, const float* cache, int length, float* out) {
  float sum = 0;
  for (int page = 0; page < length; page += page_slots) {
    for (int slot = page; slot < page + page_slots; ++slot) {
      const float value = cache[slot * dimensions + threadIdx.x];
      sum += weights[slot] * (slot < length ? value : 0.0f);
    }
  }
  out[threadIdx.x] = sum;
}

/// The oracle sees the sequence alone, with no pages, and adds in double precision.
std::vector<float> weighted_sum(const std::vector<float>& weights, const std::vector<float>& vectors) {
  std::vector<double> sum(dimensions);
  for (std::size_t token = 0; token < weights.size(); ++token) {
    thrust::transform(
        sum.begin(), sum.end(), vectors.begin() + token * dimensions, sum.begin(),
        [weight = weights[token]](double so_far, double value) { return so_far + weight * value; });
  }
  return {sum.begin(), sum.end()};
}

enum class Clear { nothing, element_count, byte_count };

heisen::Trial attending(heisen::Setup& setup, decltype(&sum_whole_pages) kernel, Clear clear) {
  const int length = setup.parameter<int>("length");
  const int slots = heisen::blocks_for(length, page_slots) * page_slots;
  const std::vector<float> values = setup.random_reals<float>(length * dimensions, -1, 1);
  std::vector<float> scores = setup.random_reals<float>(length, 0, 2.0 / length);
  const auto out = setup.output<float>("out", dimensions);
  setup.expect_near(out, weighted_sum(scores, values), {.absolute = 1e-5});

  scores.resize(slots, 0.0f);
  const auto weights = setup.input("weights", scores);
  const auto vectors = setup.input("vectors", values);
  const auto cache = setup.output<float>("cache", slots * dimensions);
  return [=](cudaStream_t stream) {
    if (clear == Clear::element_count)
      heisen::require(cudaMemsetAsync(cache.data(), 0, cache.size(), stream));
    if (clear == Clear::byte_count)
      heisen::require(cudaMemsetAsync(cache.data(), 0, cache.size() * sizeof(float), stream));
    append<<<length, dimensions, 0, stream>>>(vectors.data(), cache.data());
    kernel<<<1, dimensions, 0, stream>>>(weights.data(), cache.data(), length, out.data());
  };
}

}  // namespace

HEISEN_SCENARIO("unwritten-padding", scenario) {
  using heisen::Kind;
  scenario.summary("A weight of zero does not cancel padding that holds NaN")
      .tags({"uninitialized", "floating-point"});
  scenario.self_contained().parameter("length", 37, {1, 1 << 14, "Tokens; a multiple of 16 hides the bug"});
  scenario.buggy("zero-weight", Kind::uninitialized_read, attending, sum_whole_pages, Clear::nothing);
  scenario.buggy("short-memset", Kind::uninitialized_read, attending, sum_whole_pages, Clear::element_count);
  scenario.fixed("select", attending, sum_selected, Clear::nothing);
  scenario.fixed("cleared-pages", attending, sum_whole_pages, Clear::byte_count);
}
