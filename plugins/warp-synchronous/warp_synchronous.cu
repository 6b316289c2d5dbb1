// A tree reduction in shared memory that drops its barriers once only one warp is left.
#include <thrust/reduce.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;
constexpr int warp_size = 32;

// The first warp calls one of these to add up sums[0] to sums[63]. Lane 0 gets the result.

// The compiler may load all six values before it stores any.
__device__ int finish_plain(int* sums, int lane) {
  for (int step = warp_size; step > 0; step /= 2) sums[lane] += sums[lane + step];
  return sums[lane];
}

// Now the compiler keeps the order, and nothing keeps the lanes together.
__device__ int finish_volatile(int* shared, int lane) {
  volatile int* sums = shared;
  for (int step = warp_size; step > 0; step /= 2) sums[lane] = sums[lane] + sums[lane + step];
  return sums[lane];
}

// Within a step, lane 16 writes sums[16] while lane 0 reads it.
__device__ int finish_with_one_barrier(int* sums, int lane) {
  for (int step = warp_size; step > 0; step /= 2) {
    sums[lane] += sums[lane + step];
    __syncwarp();
  }
  return sums[lane];
}

__device__ int finish_with_two_barriers(int* sums, int lane) {
  for (int step = warp_size; step > 0; step /= 2) {
    const int sum = sums[lane] + sums[lane + step];
    __syncwarp();  // All have read.
    sums[lane] = sum;
    __syncwarp();  // All have written.
  }
  return sums[lane];
}

__device__ int finish_with_shuffles(int* sums, int lane) {
  int sum = sums[lane] + sums[lane + warp_size];
  for (int step = warp_size / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  return sum;
}

template <int (*finish)(int*, int)>
__global__ void sum_blocks(const int* values, int* block_sums) {
  __shared__ int sums[block_size];
  const int t = threadIdx.x;
  sums[t] = values[heisen::thread_index()];
  __syncthreads();
  for (int step = block_size / 2; step > warp_size; step /= 2) {
    if (t < step) sums[t] += sums[t + step];
    __syncthreads();
  }
  if (t >= warp_size) return;
  const int sum = finish(sums, t);
  if (t == 0) block_sums[blockIdx.x] = sum;
}

heisen::Trial summing(heisen::Setup& setup, void (*kernel)(const int*, int*)) {
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<int> numbers = setup.random_integers(blocks * block_size, 1, 1000);
  const auto values = setup.input("values", numbers);
  const auto block_sums = setup.output<int>("block_sums", blocks);

  std::vector<int> expected;
  for (auto first = numbers.begin(); first != numbers.end(); first += block_size)
    expected.push_back(thrust::reduce(first, first + block_size));
  setup.expect_equal(block_sums, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, block_size, 0, stream>>>(values.data(), block_sums.data());
  };
}

}  // namespace

HEISEN_SCENARIO("warp-synchronous", scenario) {
  using heisen::Kind;
  scenario.summary("A reduction trusts the lanes of a warp to stay in step")
      .tags({"race", "shared-memory", "warp", "reduction"});
  scenario.self_contained().parameter("blocks", 8, {1, 1 << 18, "Blocks of 128 values"});
  scenario.buggy("no-barrier", Kind::shared_race, summing, sum_blocks<finish_plain>);
  scenario.buggy("volatile", Kind::shared_race, summing, sum_blocks<finish_volatile>);
  scenario.buggy("one-syncwarp", Kind::shared_race, summing, sum_blocks<finish_with_one_barrier>);
  scenario.fixed("two-syncwarps", summing, sum_blocks<finish_with_two_barriers>);
  scenario.fixed("shuffles", summing, sum_blocks<finish_with_shuffles>);
}
