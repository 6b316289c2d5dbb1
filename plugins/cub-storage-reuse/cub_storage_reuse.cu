// Each block adds up one long row, tile by tile, with cub::BlockReduce.
#include <thrust/reduce.h>

#include <cub/block/block_reduce.cuh>
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;

using Reduce = cub::BlockReduce<int, block_size>;

enum class Between { nothing, warp_barrier, block_barrier };

template <Between between>
__global__ void reduce_each_tile(const int* rows, int tiles, int* sums) {
  __shared__ Reduce::TempStorage storage;
  const int* row = rows + blockIdx.x * tiles * block_size;
  int sum = 0;  // Only thread 0's counts.
  for (int tile = 0; tile < tiles; ++tile) {
    // When Sum() returns to the other warps, thread 0 may still be reading their results from the storage.
    sum += Reduce(storage).Sum(row[tile * block_size + threadIdx.x]);
    if (between == Between::warp_barrier) __syncwarp();
    if (between == Between::block_barrier) __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void reduce_once(const int* rows, int tiles, int* sums) {
  __shared__ Reduce::TempStorage storage;
  const int* row = rows + blockIdx.x * tiles * block_size;
  int own = 0;
  for (int tile = 0; tile < tiles; ++tile) own += row[tile * block_size + threadIdx.x];
  const int sum = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

heisen::Trial summing(heisen::Setup& setup, decltype(&reduce_once) kernel) {
  const int blocks = setup.parameter<int>("blocks");
  const int tiles = setup.parameter<int>("tiles");
  const int width = tiles * block_size;
  const std::vector<int> values = setup.random_integers(blocks * width, -1000, 1000);
  const auto rows = setup.input("rows", values);
  const auto sums = setup.output<int>("sums", blocks);

  std::vector<int> expected;
  for (auto row = values.begin(); row != values.end(); row += width)
    expected.push_back(thrust::reduce(row, row + width));
  setup.expect_equal(sums, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, block_size, 0, stream>>>(rows.data(), tiles, sums.data());
  };
}

}  // namespace

HEISEN_SCENARIO("cub-storage-reuse", scenario) {
  using heisen::Kind;
  scenario.summary("A loop reuses CUB's temporary storage with no barrier")
      .tags({"race", "shared-memory", "barrier", "reduction"});
  scenario.self_contained().parameter("blocks", 8, {1, 4096, "Rows, with a block for each"});
  scenario.parameter("tiles", 5, {1, 256, "Tiles of 128 values in a row"});
  scenario.buggy("no-barrier", Kind::shared_race, summing, reduce_each_tile<Between::nothing>);
  scenario.buggy("warp-barrier", Kind::shared_race, summing, reduce_each_tile<Between::warp_barrier>);
  scenario.fixed("block-barrier", summing, reduce_each_tile<Between::block_barrier>);
  scenario.fixed("one-reduction", summing, reduce_once);
}
