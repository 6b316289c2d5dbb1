// The sum of squares of each row of a matrix: a block for each row, and a thread for each column.
#include <thrust/inner_product.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int warp_size = 32;
constexpr unsigned all_lanes = ~0u;

/// Adds the values of the warp into *sum. It takes values from all 32 lanes, whatever the mask.
__device__ void add_warp(int* sum, int value, unsigned mask) {
  for (int step = warp_size / 2; step > 0; step /= 2) value += __shfl_down_sync(mask, value, step);
  if (threadIdx.x % warp_size == 0) atomicAdd(sum, value);
}

__device__ int square_at(const int* matrix, int width) {
  const int value = matrix[blockIdx.x * width + threadIdx.x];
  return value * value;
}

// The mask names lanes that have returned, and the value of such a lane is undefined.
__global__ void with_full_mask(const int* matrix, int width, int* sums) {
  if (threadIdx.x >= width) return;
  add_warp(&sums[blockIdx.x], square_at(matrix, width), all_lanes);
}

// The mask is now true. But a mask only says whom to wait for: a lane outside it still gives no value.
__global__ void with_active_mask(const int* matrix, int width, int* sums) {
  if (threadIdx.x >= width) return;
  const int square = square_at(matrix, width);
  add_warp(&sums[blockIdx.x], square, __activemask());
}

__global__ void with_every_lane(const int* matrix, int width, int* sums) {
  add_warp(&sums[blockIdx.x], threadIdx.x < width ? square_at(matrix, width) : 0, all_lanes);
}

__global__ void with_ballot_and_guard(const int* matrix, int width, int* sums) {
  const unsigned mask = __ballot_sync(all_lanes, threadIdx.x < width);
  if (threadIdx.x >= width) return;
  const int lane = threadIdx.x % warp_size;
  int value = square_at(matrix, width);
  for (int step = warp_size / 2; step > 0; step /= 2) {
    const int other = __shfl_down_sync(mask, value, step);
    if (lane + step < __popc(mask)) value += other;
  }
  if (lane == 0) atomicAdd(&sums[blockIdx.x], value);
}

heisen::Trial summing(heisen::Setup& setup, decltype(&with_full_mask) kernel) {
  const int rows = setup.parameter<int>("blocks");
  const int width = setup.parameter<int>("width");
  const std::vector<int> values = setup.random_integers(rows * width, -100, 100);
  const auto matrix = setup.input("matrix", values);
  const auto sums = setup.filled("sums", rows, 0);

  std::vector<int> expected;
  for (auto row = values.begin(); row != values.end(); row += width)
    expected.push_back(thrust::inner_product(row, row + width, row, 0));
  setup.expect_equal(sums, expected);

  return [=](cudaStream_t stream) {
    const int threads = heisen::blocks_for(width, warp_size) * warp_size;
    kernel<<<rows, threads, 0, stream>>>(matrix.data(), width, sums.data());
  };
}

}  // namespace

HEISEN_SCENARIO("shuffle-mask", scenario) {
  using heisen::Kind;
  scenario.summary("A warp sum shuffles from lanes that have returned").tags({"warp", "reduction"});
  scenario.self_contained().parameter("blocks", 16, {1, 1 << 16, "Rows, with a block for each"});
  scenario.parameter("width", 84, {1, 1024, "Columns; a multiple of 32 hides the bug"});
  scenario.buggy("full-mask", Kind::barrier_divergence, summing, with_full_mask);
  scenario.buggy("active-mask", Kind::barrier_divergence, summing, with_active_mask);
  scenario.fixed("every-lane", summing, with_every_lane);
  scenario.fixed("ballot-and-guard", summing, with_ballot_and_guard);
}
