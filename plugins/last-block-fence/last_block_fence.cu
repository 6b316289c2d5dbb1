// A running total over batches, in one launch a batch. Each block adds its share of the batch to a subtotal
// of its own and takes a ticket. The block with the last ticket adds up the subtotals.
#include <thrust/reduce.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 32;  // One warp, so that shuffles can add up a block.

struct Totals {
  int* subtotals;
  unsigned* tickets;
  int* total;
};

/// Every thread of the block calls it, and gets the sum.
__device__ int block_sum(int value) {
  for (int step = block_size / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

__device__ void add_to_subtotal(const int* batch, Totals totals) {
  const int share = block_sum(batch[heisen::thread_index()]);
  if (threadIdx.x == 0) totals.subtotals[blockIdx.x] += share;
}

__device__ void add_up_subtotals(Totals totals, int blocks) {
  int sum = 0;
  for (int block = threadIdx.x; block < blocks; block += block_size) sum += totals.subtotals[block];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *totals.total = sum;
}

enum class Fences { none, block_scope, writer_only, both };

template <Fences fences>
__global__ void total_in_one_launch(const int* batch, Totals totals) {
  __shared__ bool is_last;
  add_to_subtotal(batch, totals);
  if (threadIdx.x == 0) {
    // The writer's fence: whoever sees my ticket can see my subtotal.
    if (fences == Fences::block_scope) __threadfence_block();
    if (fences == Fences::writer_only || fences == Fences::both) __threadfence();
    is_last = atomicInc(totals.tickets, gridDim.x - 1) == gridDim.x - 1;
    // The reader's fence: having seen their tickets, I read nothing older.
    if (fences == Fences::block_scope) __threadfence_block();
    if (fences == Fences::both) __threadfence();
  }
  __syncthreads();
  if (is_last) add_up_subtotals(totals, gridDim.x);
}

__global__ void first_launch(const int* batch, Totals totals) { add_to_subtotal(batch, totals); }
__global__ void second_launch(Totals totals, int blocks) { add_up_subtotals(totals, blocks); }

struct Problem {
  int blocks;
  const int* batch;
  Totals totals;
};

/// The buffers, with the subtotals that earlier batches left, and the oracle.
Problem pose(heisen::Setup& setup) {
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<int> batch = setup.random_integers(blocks * block_size, 1, 100);
  const std::vector<int> earlier = setup.random_integers(blocks, 0, 1000);
  const auto total = setup.output<int>("total", 1);
  const int so_far = thrust::reduce(earlier.begin(), earlier.end());
  setup.expect_equal(total, std::vector{thrust::reduce(batch.begin(), batch.end(), so_far)});
  return {blocks,
          setup.input("batch", batch).data(),
          {setup.state("subtotals", earlier).data(), setup.filled("tickets", 1, 0u).data(), total.data()}};
}

template <Fences fences>
heisen::Trial in_one_launch(heisen::Setup& setup) {
  const Problem problem = pose(setup);
  return [=](cudaStream_t stream) {
    total_in_one_launch<fences><<<problem.blocks, block_size, 0, stream>>>(problem.batch, problem.totals);
  };
}

heisen::Trial in_two_launches(heisen::Setup& setup) {
  const Problem problem = pose(setup);
  return [=](cudaStream_t stream) {
    first_launch<<<problem.blocks, block_size, 0, stream>>>(problem.batch, problem.totals);
    second_launch<<<1, block_size, 0, stream>>>(problem.totals, problem.blocks);
  };
}

}  // namespace

HEISEN_SCENARIO("last-block-fence", scenario) {
  using heisen::Kind;
  scenario.summary("The last block of a reduction adds up stale subtotals")
      .tags({"race", "memory-model", "reduction"});
  scenario.self_contained().parameter("blocks", 64, {1, 1 << 18, "Blocks of 32 values"});
  scenario.buggy("no-fence", Kind::global_race, in_one_launch<Fences::none>);
  scenario.buggy("block-fences", Kind::global_race, in_one_launch<Fences::block_scope>);
  scenario.buggy("writer-fence-only", Kind::global_race, in_one_launch<Fences::writer_only>)
      .gpu_cannot_show("the writer's fence also empties the L1 cache, and the last block is a writer too");
  scenario.fixed("both-fences", in_one_launch<Fences::both>);
  scenario.fixed("two-launches", in_two_launches);
}
