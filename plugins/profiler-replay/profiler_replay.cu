// Threads draw jobs from a cursor in device memory, and store one result for each.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;

__device__ int work(int size) { return size * (size + 1) / 2; }

// The host zeroes the cursor. Launched again without that, the jobs go on from the end of the arrays.
__global__ void draw_jobs(const int* sizes, int* cursor, int* results) {
  const int job = atomicAdd(cursor, 1);
  results[job] = work(sizes[job]);
}

// Nothing makes thread 0 run first: others draw from the old cursor, or have their draws undone.
__global__ void reset_and_draw_jobs(const int* sizes, int* cursor, int* results) {
  if (heisen::thread_index() == 0) *cursor = 0;
  const int job = atomicAdd(cursor, 1);
  results[job] = work(sizes[job]);
}

// It reads nothing that it writes, so any number of launches give one result.
__global__ void take_own_job(const int* sizes, int*, int* results) {
  const int job = heisen::thread_index();
  results[job] = work(sizes[job]);
}

/// The oracle adds the numbers up one by one.
struct SumUpTo {
  __device__ int operator()(int size) const {
    int sum = 0;
    for (int i = 1; i <= size; ++i) sum += i;
    return sum;
  }
};

heisen::Trial working(heisen::Setup& setup, decltype(&draw_jobs) kernel) {
  const int blocks = setup.parameter<int>("blocks");
  const auto sizes = setup.input("sizes", setup.random_integers(blocks * block_size, 1, 30));
  const auto cursor = setup.filled("cursor", 1, 0);
  const auto results = setup.filled("results", sizes.size(), 0);

  const auto expected = setup.reference<int>(sizes.size());
  thrust::transform(thrust::device, sizes.begin(), sizes.end(), expected.begin(), SumUpTo{});
  setup.expect_equal(results, expected);

  return [=](cudaStream_t stream) {
    kernel<<<blocks, block_size, 0, stream>>>(sizes.data(), cursor.data(), results.data());
  };
}

}  // namespace

HEISEN_SCENARIO("profiler-replay", scenario) {
  using heisen::Kind;
  scenario.summary("A cursor keeps growing when a profiler repeats the launch").tags({"replay", "race"});
  scenario.must_bear_replay(2).parameter("blocks", 8, {1, 1 << 16, "Blocks of 128 jobs"});
  scenario.buggy("growing-cursor", Kind::replay_unsafe, working, draw_jobs);
  scenario.buggy("reset-by-first-thread", Kind::global_race, working, reset_and_draw_jobs);
  scenario.fixed("job-from-index", working, take_own_job);
}
