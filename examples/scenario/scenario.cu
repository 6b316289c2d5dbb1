#include <heisen/scenario.cuh>

__global__ void count_plain(const int* ids, int* bins) { bins[ids[heisen::thread_index()]] += 1; }
__global__ void count_atomic(const int* ids, int* bins) { atomicAdd(&bins[ids[heisen::thread_index()]], 1); }

// The set-up runs once. Both variants share it, so the kernel is their only difference.
static heisen::Trial counting(heisen::Setup& setup, void (*kernel)(const int*, int*)) {
  const int blocks = setup.parameter<int>("blocks");
  const std::vector<int> values = setup.random_integers(blocks * 256, 0, 63);
  const auto ids = setup.input("ids", values);
  const auto bins = setup.filled("bins", 64, 0);  // Zero again before each trial.

  std::vector<int> expected(64);
  for (const int id : values) ++expected[id];
  setup.expect_equal(bins, expected);  // The oracle.

  return [=](cudaStream_t stream) { kernel<<<blocks, 256, 0, stream>>>(ids.data(), bins.data()); };
}

HEISEN_SCENARIO("my-bug", scenario) {
  scenario.summary("Threads that share a bin lose increments").self_contained();
  scenario.parameter("blocks", 4, {1, 4096, "Blocks of 256 threads"});
  scenario.buggy("plain-increment", heisen::Kind::global_race, counting, count_plain);
  scenario.fixed("atomic-add", counting, count_atomic);
}
