// Each block is one warpgroup, and multiplies a 64-row matrix of bytes by an 8-column one, in steps of 32
// along k. The operands of each step are staged in shared memory.
#include <cstdint>
#include <heisen/scenario.cuh>

namespace {

constexpr int rows = 64, columns = 8, step_depth = 32, warpgroup = 128;

/// A row of A or a column of B is two pieces of 16 bytes. They lie in cores of eight rows.
struct Stage {
  alignas(128) int4 a[2 * rows], b[2 * columns];
};

__device__ std::uint64_t describe(const int4* matrix) {
  constexpr std::uint64_t to_next_piece = 128 / 16, to_next_core = 256 / 16;
  return (__cvta_generic_to_shared(matrix) & 0x3FFFF) / 16 | to_next_piece << 16 | to_next_core << 32;
}

#define SUMS "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])

/// Each step leaves its newest `in_flight` products running. With -1 it does not wait at all.
template <int stages, int in_flight>
__global__ void multiply(const int4* a, const int4* b, int steps, int* c) {
  __shared__ Stage ring[stages];
  const int t = threadIdx.x, row = t / 2, piece = t % 2, place = row / 8 * 16 + piece * 8 + row % 8;
  int sums[4] = {};
  for (int step = 0; step < steps; ++step) {
    Stage& stage = ring[step % stages];
    stage.a[place] = a[((blockIdx.x * rows + row) * steps + step) * 2 + piece];
    if (row < columns) stage.b[place] = b[(row * steps + step) * 2 + piece];
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();

    const std::uint64_t left = describe(stage.a), right = describe(stage.b);
    asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0, %1, %2, %3}, %4, %5, 1;"
                 : SUMS
                 : "l"(left), "l"(right)
                 : "memory");
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    // A product reads its stage until it is waited for. The barrier waits only for threads.
    if constexpr (in_flight >= 0)
      asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(in_flight) : "memory");
    __syncthreads();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  int* own = c + (blockIdx.x * rows + t / 32 * 16 + t % 32 / 4) * columns + t % 4 * 2;
  for (int i = 0; i < 4; ++i) own[i / 2 * 8 * columns + i % 2] = sums[i];
}

heisen::Trial multiplying(heisen::Setup& setup, void (*kernel)(const int4*, const int4*, int, int*)) {
  if (setup.compute_capability() != 90) return setup.skip("only compute capability 9.0 has wgmma");
  const int blocks = setup.parameter<int>("blocks"), steps = setup.parameter<int>("steps"),
            depth = steps * step_depth;
  const auto left = setup.random_integers<std::int8_t>(blocks * rows * depth, -100, 100),
             right = setup.random_integers<std::int8_t>(columns * depth, -100, 100);
  const auto a = setup.input("a", left).as<int4>(), b = setup.input("b", right).as<int4>();
  const auto c = setup.output<int>("c", blocks * rows * columns);

  std::vector<int> expected(c.size());
  for (std::size_t i = 0; i < expected.size(); ++i)
    for (int k = 0; k < depth; ++k)
      expected[i] += left[i / columns * depth + k] * right[i % columns * depth + k];
  setup.expect_equal(c, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, warpgroup, 0, stream>>>(a.data(), b.data(), steps, c.data());
  };
}

}  // namespace

HEISEN_SCENARIO("wgmma-wait", scenario) {
  using heisen::Kind;
  scenario.summary("A stage is refilled while a wgmma may still be reading it")
      .tags({"race", "shared-memory", "hopper"});
  scenario.self_contained().parameter("blocks", 2, {1, 1024, "Blocks, each with 64 rows"});
  scenario.parameter("steps", 3, {1, 64, "Steps of 32 along k"});
  scenario.buggy("barrier-only", Kind::shared_race, multiplying, multiply<1, -1>);
  scenario.buggy("one-in-flight", Kind::shared_race, multiplying, multiply<1, 1>);
  scenario.fixed("wait-for-all", multiplying, multiply<1, 0>);
  scenario.fixed("two-stages", multiplying, multiply<2, 1>);
}
