// Add up the length of each column of a table of strings, to size the columns' buffers.
#include <thrust/reduce.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int columns = 6;
constexpr int block_size = 96;  // A thread for each field of 16 rows.

// Written when the table fitted one block. It is atomic only among the threads of a block.
__global__ void add_in_block_scope(const int* lengths, int* totals) {
  const int field = heisen::thread_index();
  atomicAdd_block(&totals[field % columns], lengths[field]);
}

// A fence orders one thread's accesses. It does not widen the scope of the atomic between them.
__global__ void add_between_fences(const int* lengths, int* totals) {
  const int field = heisen::thread_index();
  __threadfence();
  atomicAdd_block(&totals[field % columns], lengths[field]);
  __threadfence();
}

__global__ void add_in_device_scope(const int* lengths, int* totals) {
  const int field = heisen::thread_index();
  atomicAdd(&totals[field % columns], lengths[field]);
}

// Block scope is right for what only this block touches.
__global__ void add_in_two_levels(const int* lengths, int* totals) {
  __shared__ int block_totals[columns];
  const int field = heisen::thread_index();
  if (threadIdx.x < columns) block_totals[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd_block(&block_totals[field % columns], lengths[field]);
  __syncthreads();
  if (threadIdx.x < columns) atomicAdd(&totals[threadIdx.x], block_totals[threadIdx.x]);
}

/// The oracle takes one column at a time.
std::vector<int> column_totals(const std::vector<int>& lengths) {
  std::vector<int> totals;
  for (int first = 0; first < columns; ++first) {
    std::vector<int> column;
    for (std::size_t field = first; field < lengths.size(); field += columns)
      column.push_back(lengths[field]);
    totals.push_back(thrust::reduce(column.begin(), column.end()));
  }
  return totals;
}

heisen::Trial measuring(heisen::Setup& setup, decltype(&add_in_block_scope) kernel) {
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<int> table = setup.random_integers(blocks * block_size, 1, 80);
  const auto lengths = setup.input("lengths", table);
  const auto totals = setup.filled("totals", columns, 0);
  setup.expect_equal(totals, column_totals(table));
  return [=](cudaStream_t stream) {  // Every block adds to the same totals.
    kernel<<<blocks, block_size, 0, stream>>>(lengths.data(), totals.data());
  };
}

}  // namespace

HEISEN_SCENARIO("block-scope-atomic", scenario) {
  using heisen::Kind;
  const char* reason = "today's cards perform every global atomic in the L2 cache, whatever its scope";
  scenario.summary("Blocks share a total through an atomic of block scope")
      .tags({"race", "atomics", "memory-model"});
  scenario.self_contained().parameter("blocks", 8, {1, 1 << 18, "Blocks of 16 rows"});
  scenario.buggy("block-scope", Kind::global_race, measuring, add_in_block_scope).gpu_cannot_show(reason);
  scenario.buggy("with-fences", Kind::global_race, measuring, add_between_fences).gpu_cannot_show(reason);
  scenario.fixed("device-scope", measuring, add_in_device_scope);
  scenario.fixed("two-levels", measuring, add_in_two_levels);
}
