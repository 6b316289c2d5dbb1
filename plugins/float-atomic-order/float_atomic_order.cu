// Add up the forces on a body, twice. The two sums must be accurate, and the same to the last bit.
#include <thrust/reduce.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 32;  // One warp, so that shuffles can add up a block.

/// Every thread of the block calls it, and gets the sum. The order of the additions is fixed.
__device__ float block_sum(float value) {
  for (int step = block_size / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

// No update is lost. But each one rounds, and they come in any order.
__global__ void add_by_threads(const float* forces, float* sum) {
  atomicAdd(sum, forces[heisen::thread_index()]);
}

// Fewer additions in any order are still additions in any order.
__global__ void add_by_blocks(const float* forces, float* sum) {
  const float part = block_sum(forces[heisen::thread_index()]);
  if (threadIdx.x == 0) atomicAdd(sum, part);
}

__global__ void store_parts(const float* forces, float* parts) {
  const float part = block_sum(forces[heisen::thread_index()]);
  if (threadIdx.x == 0) parts[blockIdx.x] = part;
}

__global__ void add_parts_in_order(const float* parts, int count, float* sum) {
  float own = 0;
  for (int i = threadIdx.x; i < count; i += block_size) own += parts[i];
  own = block_sum(own);
  if (threadIdx.x == 0) *sum = own;
}

struct Problem {
  int blocks;
  const float* forces;
  heisen::Buffer<float> sums;  // One for each run.
};

Problem pose(heisen::Setup& setup) {
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<float> forces = setup.random_reals<float>(blocks * block_size, -1, 1);
  const auto sums = setup.filled("sums", 2, 0.0f);

  // Every order of addition is accurate enough. It is the second oracle that tells them apart.
  const float exact = thrust::reduce(forces.begin(), forces.end(), 0.0);
  setup.expect_near(sums, std::vector{exact, exact}, {.absolute = 1e-6 * forces.size()});
  setup.expect_each(sums, "the same sum as in the first run",
                    [sums] __device__(float sum, std::size_t) { return sum == sums[0]; });
  return {blocks, setup.input("forces", forces).data(), sums};
}

heisen::Trial with_atomics(heisen::Setup& setup, decltype(&add_by_threads) kernel) {
  const Problem problem = pose(setup);
  return [=](cudaStream_t stream) {
    for (float* sum = problem.sums.begin(); sum != problem.sums.end(); ++sum)
      kernel<<<problem.blocks, block_size, 0, stream>>>(problem.forces, sum);
  };
}

heisen::Trial in_fixed_order(heisen::Setup& setup) {
  const Problem problem = pose(setup);
  const auto parts = setup.output<float>("parts", problem.blocks);
  return [=](cudaStream_t stream) {
    for (float* sum = problem.sums.begin(); sum != problem.sums.end(); ++sum) {
      store_parts<<<problem.blocks, block_size, 0, stream>>>(problem.forces, parts.data());
      add_parts_in_order<<<1, block_size, 0, stream>>>(parts.data(), problem.blocks, sum);
    }
  };
}

}  // namespace

HEISEN_SCENARIO("float-atomic-order", scenario) {
  using heisen::Kind;
  scenario.summary("Floating-point atomics give another sum on every run")
      .tags({"atomics", "floating-point", "reduction", "output-varies"});
  scenario.self_contained().parameter("blocks", 64, {1, 1 << 14, "Blocks of 32 forces"});
  scenario.buggy("atomic-per-thread", Kind::wrong_result, with_atomics, add_by_threads);
  scenario.buggy("atomic-per-block", Kind::wrong_result, with_atomics, add_by_blocks);
  scenario.fixed("fixed-order", in_fixed_order);
}
