// Each block widens a tile of samples in shared memory, and one thread sends the tile out with a bulk copy.
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128, tile_size = 512;

enum class Fence { none, device_wide, issuer_only, every_writer };

__device__ void fence_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ void send(int* to, const int* tile) {
  const unsigned from = __cvta_generic_to_shared(tile);
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(from),
               "n"(tile_size * sizeof(int))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

template <Fence fence>
__global__ void widen(const short* samples, int* widened) {
  __shared__ alignas(128) int tile[tile_size];
  const int first = blockIdx.x * tile_size;
  for (int i = threadIdx.x; i < tile_size; i += block_size) tile[i] = 3 * samples[first + i];

  // The copy reads through the async proxy. Barriers and ordinary fences order only the generic one.
  if (fence == Fence::device_wide) __threadfence();
  if (fence == Fence::every_writer || (fence == Fence::issuer_only && threadIdx.x == 0)) fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) send(widened + first, tile);
}

heisen::Trial widening(heisen::Setup& setup, void (*kernel)(const short*, int*)) {
  if (setup.compute_capability() < 90) return setup.skip("bulk copies need compute capability 9.0");
  const int blocks = setup.parameter<int>("blocks");
  const auto values = setup.random_integers<short>(blocks * tile_size, -1000, 1000);
  const auto samples = setup.input("samples", values);
  const auto widened = setup.output<int>("widened", values.size());

  std::vector<int> expected;
  for (const short value : values) expected.push_back(value + value + value);
  setup.expect_equal(widened, expected);

  return
      [=](cudaStream_t stream) { kernel<<<blocks, block_size, 0, stream>>>(samples.data(), widened.data()); };
}

}  // namespace

HEISEN_SCENARIO("proxy-fence", scenario) {
  using heisen::Kind;
  scenario.summary("A bulk copy reads a tile whose stores no proxy fence has followed")
      .tags({"race", "shared-memory", "memory-model", "hopper"});
  scenario.self_contained().parameter("blocks", 4, {1, 4096, "Blocks, each with a tile of 512 samples"});
  scenario.buggy("barrier-only", Kind::shared_race, widening, widen<Fence::none>);
  scenario.buggy("threadfence", Kind::shared_race, widening, widen<Fence::device_wide>);
  scenario.buggy("issuer-fences", Kind::shared_race, widening, widen<Fence::issuer_only>);
  scenario.fixed("writers-fence", widening, widen<Fence::every_writer>);
}
