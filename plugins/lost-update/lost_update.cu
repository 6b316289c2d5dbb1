// Count how often each id occurs, and list the ids that occur more than once.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_select.cuh>
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;
constexpr int no_id = -1;

/// The ids found so far, in any order.
struct List {
  int* length;
  int* ids;

  __device__ void append(int id) const { ids[atomicAdd(length, 1)] = id; }
};

__global__ void count_plain(const int* index, int n, int* bins, List repeated) {
  if (heisen::thread_index() >= n) return;
  const int id = index[heisen::thread_index()];
  // Two threads can both read 0 and both write 1.
  if ((bins[id] += 1) == 2) repeated.append(id);
}

__global__ void count_then_reread(const int* index, int n, int* bins, List repeated) {
  if (heisen::thread_index() >= n) return;
  const int id = index[heisen::thread_index()];
  atomicAdd(&bins[id], 1);
  // Others may have added since: two threads can both see 2, or none can.
  if (bins[id] == 2) repeated.append(id);
}

__global__ void count_atomic(const int* index, int n, int* bins, List repeated) {
  if (heisen::thread_index() >= n) return;
  const int id = index[heisen::thread_index()];
  // Exactly one thread takes a bin from 1 to 2.
  if (atomicAdd(&bins[id], 1) == 1) repeated.append(id);
}

struct Problem {
  heisen::Buffer<const int> index;
  heisen::Buffer<int> bins;
  List repeated;
};

enum class Bins { zeroed, never_zeroed };

/// The buffers, and the oracle: Thrust sorts the ids on the host, and a bin is the length of a run.
Problem pose(heisen::Setup& setup, Bins bins_are) {
  const int n = setup.parameter<int>("ids");
  std::vector<int> index{0, 1, 1, 3};
  for (const int id : setup.random_integers(n - 4, 4, n / 2 + 2)) index.push_back(id);

  const auto repeated = setup.filled("repeated", n, no_id);
  const Problem problem{setup.input("index", index),
                        bins_are == Bins::zeroed ? setup.filled("bins", n, 0) : setup.output<int>("bins", n),
                        {setup.filled("length", 1, 0).data(), repeated.data()}};

  const thrust::counting_iterator<int> ids(0);
  std::vector<int> counts(n);
  std::vector<int> repeats(n, no_id);
  thrust::sort(thrust::host, index.begin(), index.end());
  thrust::upper_bound(thrust::host, index.begin(), index.end(), ids, ids + n, counts.begin());
  for (int id = n - 1; id > 0; --id) counts[id] -= counts[id - 1];
  thrust::copy_if(thrust::host, ids, ids + n, counts.begin(), repeats.begin(),
                  [](int count) { return count > 1; });
  setup.expect_equal(problem.bins, counts);
  setup.expect_same_elements(repeated, repeats);
  return problem;
}

heisen::Trial with_kernel(heisen::Setup& setup, decltype(&count_plain) kernel, Bins bins_are) {
  const Problem problem = pose(setup, bins_are);
  const int n = static_cast<int>(problem.index.size());
  return [=](cudaStream_t stream) {
    kernel<<<heisen::blocks_for(n, block_size), block_size, 0, stream>>>(
        problem.index.data(), n, problem.bins.data(), problem.repeated);
  };
}

struct OccursAgain {
  const int* bins;
  __device__ bool operator()(int id) const { return bins[id] > 1; }
};

/// The library already has both halves. With null for the workspace, each call only says how much it needs.
void count_with_cub(const Problem& problem, void* workspace, std::size_t (&bytes)[2], cudaStream_t stream) {
  const int n = static_cast<int>(problem.index.size());
  heisen::require(cub::DeviceHistogram::HistogramEven(workspace, bytes[0], problem.index.data(),
                                                      problem.bins.data(), n + 1, 0, n, n, stream));
  heisen::require(cub::DeviceSelect::If(workspace, bytes[1], thrust::counting_iterator<int>(0),
                                        problem.repeated.ids, problem.repeated.length, n,
                                        OccursAgain{problem.bins.data()}, stream));
}

heisen::Trial with_cub(heisen::Setup& setup) {
  const Problem problem = pose(setup, Bins::never_zeroed);
  std::size_t bytes[2]{};
  count_with_cub(problem, nullptr, bytes, nullptr);
  const auto workspace = setup.output<char>("workspace", std::max(bytes[0], bytes[1]));
  return [=](cudaStream_t stream) mutable { count_with_cub(problem, workspace.data(), bytes, stream); };
}

}  // namespace

HEISEN_SCENARIO("lost-update", scenario) {
  using heisen::Kind;
  scenario.summary("Threads that share a bin lose increments").tags({"race", "atomics"}).self_contained();
  scenario.parameter("ids", 1024, {4, 1 << 24, "How many ids: 0, 1, 1, 3, and then random ones"});
  scenario.buggy("plain-increment", Kind::global_race, with_kernel, count_plain, Bins::zeroed);
  scenario.buggy("never-zeroed", Kind::uninitialized_read, with_kernel, count_atomic, Bins::never_zeroed);
  scenario.buggy("atomic-then-reread", Kind::global_race, with_kernel, count_then_reread, Bins::zeroed);
  scenario.fixed("atomic-return-value", with_kernel, count_atomic, Bins::zeroed);
  scenario.fixed("cub", with_cub);
}
