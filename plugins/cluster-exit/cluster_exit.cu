// The first block of each cluster reserves a range of numbers with one atomic, and the other blocks read the
// range's start from its shared memory.
#include <heisen/scenario.cuh>

namespace {

constexpr int cluster_size = 4, block_size = 64, range_size = cluster_size * block_size;

enum class Ending { none, block_barrier, arrival, cluster_barrier };

template <Ending ending>
__global__ void __cluster_dims__(cluster_size) number_items(int* next_free, int* numbers) {
  __shared__ int start;
  const int rank = __clusterRelativeBlockRank();
  if (rank == 0 && threadIdx.x == 0) start = atomicAdd(&next_free[blockIdx.x / cluster_size], range_size);
  __cluster_barrier_arrive();
  __cluster_barrier_wait();

  const int first = *static_cast<const int*>(__cluster_map_shared_rank(&start, 0));
  numbers[heisen::thread_index()] = first + rank * block_size + threadIdx.x;

  // A block's shared memory goes with its last thread, so the first block must outlast the others' reads.
  if (ending == Ending::block_barrier) __syncthreads();
  if (ending == Ending::arrival || ending == Ending::cluster_barrier) __cluster_barrier_arrive();
  if (ending == Ending::cluster_barrier) __cluster_barrier_wait();
}

heisen::Trial numbering(heisen::Setup& setup, void (*kernel)(int*, int*)) {
  if (setup.compute_capability() < 90) return setup.skip("clusters need compute capability 9.0");
  const int clusters = setup.parameter<int>("clusters");
  const std::vector<int> starts = setup.random_integers(clusters, 0, 1'000'000);
  const auto next_free = setup.state("next_free", starts);
  const auto numbers = setup.output<int>("numbers", clusters * range_size);

  std::vector<int> expected;
  for (const int start : starts)
    for (int i = 0; i < range_size; ++i) expected.push_back(start + i);
  setup.expect_equal(numbers, expected);

  return [=](cudaStream_t stream) {
    kernel<<<clusters * cluster_size, block_size, 0, stream>>>(next_free.data(), numbers.data());
  };
}

}  // namespace

HEISEN_SCENARIO("cluster-exit", scenario) {
  using heisen::Kind;
  scenario.summary("A block exits while others of its cluster still read its shared memory")
      .tags({"lifetime", "shared-memory", "barrier", "hopper"});
  scenario.self_contained().parameter("clusters", 2, {1, 1024, "Clusters of 4 blocks"});
  scenario.buggy("no-last-barrier", Kind::use_after_free, numbering, number_items<Ending::none>);
  scenario.buggy("block-barrier", Kind::use_after_free, numbering, number_items<Ending::block_barrier>);
  scenario.buggy("arrive-only", Kind::use_after_free, numbering, number_items<Ending::arrival>)
      .gpu_cannot_show("the hardware keeps a block that has arrived until the others have too");
  scenario.fixed("cluster-barrier", numbering, number_items<Ending::cluster_barrier>);
}
