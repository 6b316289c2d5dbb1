// Each block fetches a tile of values and then a tile of weights with bulk copies, and multiplies them. It
// waits for each tile on an mbarrier.
#include <cstdint>
#include <heisen/scenario.cuh>

namespace {

constexpr int tile_size = 128;  // And threads in a block.

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// The barrier's current phase ends when the tile has landed.
__device__ void fetch(int* tile, const int* from, std::uint64_t* barrier) {
  constexpr int bytes = tile_size * sizeof(int);
  const unsigned to = shared_address(tile), signal = shared_address(barrier);
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal), "n"(bytes) : "memory");
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
      "l"(from), "n"(bytes), "r"(signal)
      : "memory");
}

/// Returns once the barrier's current phase has the other parity. Real code polls for ever; this gives up, so
/// that a trial which would hang ends.
__device__ void wait(std::uint64_t* barrier, int parity) {
  const long long deadline = clock64() + 2'000'000;
  for (int done = 0, late = 0; done == 0 && late == 0;) {
    late = clock64() > deadline;
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(shared_address(barrier)), "r"(parity)
                 : "memory");
  }
}

/// The weights come on that one of two barriers, and are waited for with that parity.
template <int barrier, int parity>
__global__ void weigh(const int* values, const int* weights, int* products) {
  __shared__ alignas(128) int tiles[2][tile_size];
  __shared__ std::uint64_t landed[2];
  const int t = threadIdx.x, first = blockIdx.x * tile_size;
  if (t < 2)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(shared_address(&landed[t]))
                 : "memory");
  __syncthreads();

  if (t == 0) fetch(tiles[0], values + first, &landed[0]);
  __syncthreads();
  wait(&landed[0], 0);
  const int value = tiles[0][t];
  __syncthreads();

  if (t == 0) fetch(tiles[1], weights + first, &landed[barrier]);
  __syncthreads();
  wait(&landed[barrier], parity);
  products[first + t] = value * tiles[1][t];

  // With the wrong wait the block could exit under its own copy. That would be a second bug.
  if (t == 0) wait(&landed[barrier], 1 - barrier);
}

heisen::Trial weighing(heisen::Setup& setup, void (*kernel)(const int*, const int*, int*)) {
  if (setup.compute_capability() < 90) return setup.skip("bulk copies need compute capability 9.0");
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<int> left = setup.random_integers(blocks * tile_size, 1, 1000),
                         right = setup.random_integers(left.size(), 1, 1000);
  const auto values = setup.input("values", left), weights = setup.input("weights", right);
  const auto products = setup.output<int>("products", left.size());

  std::vector<int> expected = left;
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] *= right[i];
  setup.expect_equal(products, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, tile_size, 0, stream>>>(values.data(), weights.data(), products.data());
  };
}

}  // namespace

HEISEN_SCENARIO("mbarrier-phase", scenario) {
  using heisen::Kind;
  constexpr int trials = 1000;  // A wait that gives up is slow.
  scenario.summary("A wait names a phase of its mbarrier that is already over")
      .tags({"race", "shared-memory", "barrier", "hopper"});
  scenario.self_contained().parameter("blocks", 4, {1, 4096, "Blocks, each with two tiles of 128 numbers"});
  scenario.buggy("same-parity", Kind::shared_race, weighing, weigh<0, 0>).most_default_trials(trials);
  scenario.buggy("new-barrier-next-parity", Kind::shared_race, weighing, weigh<1, 1>)
      .most_default_trials(trials);
  scenario.fixed("next-parity", weighing, weigh<0, 1>);
  scenario.fixed("new-barrier", weighing, weigh<1, 0>);
}
