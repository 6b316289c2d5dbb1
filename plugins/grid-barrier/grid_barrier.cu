// Replace each token by the number of times that it occurs. One kernel counts, waits at a barrier for the
// whole grid, and looks the counts up.
#include <thrust/count.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 64;
constexpr int vocabulary = 256;
/// Room to count 10,240 different tokens. It is what limits the blocks that a multiprocessor holds.
constexpr int shared_bytes = 40 * 1024;

struct Text {
  const int* tokens;
  int length;
  int* counts;
  int* frequencies;
  unsigned* arrived;

  /// Where a block's part of the text begins.
  __device__ int start_of(unsigned block) const { return static_cast<long long>(length) * block / gridDim.x; }
};

__device__ void count(Text text) {
  extern __shared__ int own_counts[];
  for (int token = threadIdx.x; token < vocabulary; token += block_size) own_counts[token] = 0;
  __syncthreads();
  const int end = text.start_of(blockIdx.x + 1);
  for (int i = text.start_of(blockIdx.x) + threadIdx.x; i < end; i += block_size)
    atomicAdd(&own_counts[text.tokens[i]], 1);
  __syncthreads();
  for (int token = threadIdx.x; token < vocabulary; token += block_size) {
    if (own_counts[token] != 0) atomicAdd(&text.counts[token], own_counts[token]);
  }
}

__device__ void look_up(Text text) {
  const int end = text.start_of(blockIdx.x + 1);
  for (int i = text.start_of(blockIdx.x) + threadIdx.x; i < end; i += block_size)
    text.frequencies[i] = text.counts[text.tokens[i]];
}

/// Every thread of the grid calls it, once. A waiting block keeps its place on its multiprocessor, so all
/// blocks must fit at once. Real code would wait for ever; this gives up, for all, so that no card hangs.
__device__ void grid_barrier(unsigned* arrived) {
  constexpr int most_polls = 1 << 15;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    for (int polls = 0; *static_cast<volatile unsigned*>(arrived) < gridDim.x; ++polls) {
      if (polls == most_polls) atomicAdd(arrived, gridDim.x);
      __nanosleep(500);
    }
    __threadfence();
  }
  __syncthreads();
}

__global__ void count_and_look_up(Text text) {
  count(text);
  grid_barrier(text.arrived);
  look_up(text);
}

__global__ void only_count(Text text) { count(text); }
__global__ void only_look_up(Text text) { look_up(text); }

int device_limit(cudaDeviceAttr attribute) {
  int device = 0, value = 0;
  heisen::require(cudaGetDevice(&device));
  heisen::require(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

void launch_as_asked(Text text, int blocks, cudaStream_t stream) {
  count_and_look_up<<<blocks, block_size, shared_bytes, stream>>>(text);
}

// Threads are only one of the limits. Shared memory and registers are others.
void launch_by_thread_limit(Text text, int blocks, cudaStream_t stream) {
  const int fit = device_limit(cudaDevAttrMaxThreadsPerMultiProcessor) / block_size *
                  device_limit(cudaDevAttrMultiProcessorCount);
  launch_as_asked(text, min(blocks, fit), stream);
}

// A cooperative launch does not make the grid fit. It refuses one that does not, and nobody looks.
void launch_cooperatively_unchecked(Text text, int blocks, cudaStream_t stream) {
  void* arguments[] = {&text};
  cudaLaunchCooperativeKernel(count_and_look_up, blocks, block_size, arguments, shared_bytes, stream);
}

void launch_by_occupancy(Text text, int blocks, cudaStream_t stream) {
  int each = 0;
  heisen::require(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, count_and_look_up, block_size, shared_bytes));
  const int fit = each * device_limit(cudaDevAttrMultiProcessorCount);
  void* arguments[] = {&text};
  heisen::require(cudaLaunchCooperativeKernel(count_and_look_up, min(blocks, fit), block_size, arguments,
                                              shared_bytes, stream));
}

void launch_twice(Text text, int blocks, cudaStream_t stream) {
  only_count<<<blocks, block_size, shared_bytes, stream>>>(text);
  only_look_up<<<blocks, block_size, 0, stream>>>(text);
}

/// The oracle searches the text once for each token of the vocabulary.
std::vector<int> frequencies_of(std::vector<int> tokens) {
  std::vector<int> counts;
  for (int token = 0; token < vocabulary; ++token)
    counts.push_back(thrust::count(tokens.begin(), tokens.end(), token));
  for (int& token : tokens) token = counts[token];
  return tokens;
}

heisen::Trial encoding(heisen::Setup& setup, decltype(&launch_twice) launch) {
  const int blocks = setup.parameter<int>("blocks");
  const int length = setup.parameter<int>("tokens");
  const std::vector<int> tokens = setup.random_integers(length, 0, vocabulary - 1);
  const auto frequencies = setup.output<int>("frequencies", length);
  setup.expect_equal(frequencies, frequencies_of(tokens));
  const Text text{setup.input("tokens", tokens).data(), length, setup.filled("counts", vocabulary, 0).data(),
                  frequencies.data(), setup.filled("arrived", 1, 0u).data()};
  return [=](cudaStream_t stream) { launch(text, blocks, stream); };
}

}  // namespace

HEISEN_SCENARIO("grid-barrier", scenario) {
  using heisen::Kind;
  constexpr int trials = 10;  // Each waits until the barrier gives up.
  scenario.summary("Blocks wait at a grid barrier for blocks that cannot start").tags({"barrier", "launch"});
  scenario.parameter("blocks", 1024, {1, 1 << 16, "Blocks asked for; the bug needs more than fit at once"});
  scenario.parameter("tokens", 8192, {1, 1 << 20, "The length of the text"});
  scenario.buggy("too-many-blocks", Kind::deadlock, encoding, launch_as_asked).most_default_trials(trials);
  scenario.buggy("thread-limit", Kind::deadlock, encoding, launch_by_thread_limit)
      .most_default_trials(trials);
  scenario.buggy("cooperative-unchecked", Kind::launch_error, encoding, launch_cooperatively_unchecked);
  scenario.fixed("cooperative-by-occupancy", encoding, launch_by_occupancy);
  scenario.fixed("two-launches", encoding, launch_twice);
}
