// Each block finds the sum of products of neighbours over its tiles. While it works on one tile in shared
// memory, cp.async fetches the next.
#include <cuda_pipeline_primitives.h>
#include <thrust/inner_product.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int tile_size = 128;  // And threads in a block.

enum class Wait { barrier_only, all_but_one, after_barrier, before_barrier };

/// Starts the copy of this thread's element of a tile, as a group of its own.
__device__ void prefetch(int* stage, const int* tile) {
  __pipeline_memcpy_async(&stage[threadIdx.x], &tile[threadIdx.x], sizeof(int));
  __pipeline_commit();
}

template <Wait wait>
__global__ void correlate(const int* samples, int tiles, int* sums) {
  __shared__ int stages[2][tile_size];
  const int* own = samples + blockIdx.x * tiles * tile_size;
  const int t = threadIdx.x;
  int sum = 0;
  prefetch(stages[0], own);
  for (int tile = 0; tile < tiles; ++tile) {
    const bool has_next = tile + 1 < tiles;
    if (has_next) prefetch(stages[(tile + 1) % 2], own + (tile + 1) * tile_size);

    // A barrier waits for threads, not for their copies. And a thread can wait only for its own copies.
    if (wait == Wait::after_barrier) __syncthreads();
    if (wait != Wait::barrier_only) {
      // The newest group may stay in flight, unless it is this very tile.
      if (has_next || wait == Wait::all_but_one) {
        __pipeline_wait_prior(1);
      } else {
        __pipeline_wait_prior(0);
      }
    }
    if (wait != Wait::after_barrier) __syncthreads();

    const int* stage = stages[tile % 2];
    if (t + 1 < tile_size) sum += stage[t] * stage[t + 1];
    __syncthreads();  // The next round's prefetch overwrites this stage.
  }
  atomicAdd(&sums[blockIdx.x], sum);
}

bool device_has_cp_async() {
  int device = 0, major = 0;
  heisen::require(cudaGetDevice(&device));
  heisen::require(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  return major >= 8;
}

heisen::Trial correlating(heisen::Setup& setup, void (*kernel)(const int*, int, int*)) {
  if (!device_has_cp_async())
    setup.device_cannot_show("before compute capability 8.0 the copy is synchronous");
  const int blocks = setup.parameter<int>("blocks");
  const int tiles = setup.parameter<int>("tiles");
  const std::vector<int> values = setup.random_integers(blocks * tiles * tile_size, -100, 100);
  const auto samples = setup.input("samples", values);
  const auto sums = setup.filled("sums", blocks, 0);

  std::vector<int> expected(blocks);
  for (int tile = 0; tile < blocks * tiles; ++tile) {
    const auto first = values.begin() + tile * tile_size;
    expected[tile / tiles] += thrust::inner_product(first, first + tile_size - 1, first + 1, 0);
  }
  setup.expect_equal(sums, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, tile_size, 0, stream>>>(samples.data(), tiles, sums.data());
  };
}

}  // namespace

HEISEN_SCENARIO("async-copy-wait", scenario) {
  using heisen::Kind;
  scenario.summary("A tile is read before its cp.async has landed")
      .tags({"race", "shared-memory", "barrier"});
  scenario.self_contained().parameter("blocks", 8, {1, 4096, "Blocks, each with tiles of its own"});
  scenario.parameter("tiles", 4, {1, 256, "Tiles of 128 samples for each block"});
  scenario.buggy("barrier-only", Kind::shared_race, correlating, correlate<Wait::barrier_only>);
  scenario.buggy("last-tile-in-flight", Kind::shared_race, correlating, correlate<Wait::all_but_one>);
  scenario.buggy("barrier-then-wait", Kind::shared_race, correlating, correlate<Wait::after_barrier>);
  scenario.fixed("wait-then-barrier", correlating, correlate<Wait::before_barrier>);
}
