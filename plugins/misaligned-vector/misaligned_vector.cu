// Scale a matrix, with a block for each row, moving four floats at a time.
#include <thrust/transform.h>

#include <cstdint>
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 64;

__device__ bool is_aligned(const float* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(float4) == 0;
}

// The whole block calls each of these.

__device__ void scale_singly(float* values, int count, float factor) {
  for (int i = threadIdx.x; i < count; i += block_size) values[i] *= factor;
}

/// `values` must be aligned to 16 bytes. The count may be any.
__device__ void scale_by_fours(float* values, int count, float factor) {
  float4* fours = reinterpret_cast<float4*>(values);
  for (int i = threadIdx.x; i < count / 4; i += block_size) {
    const float4 four = fours[i];
    fours[i] = {four.x * factor, four.y * factor, four.z * factor, four.w * factor};
  }
  scale_singly(values + count / 4 * 4, count % 4, factor);
}

// cudaMalloc aligns the first row. The second starts wherever the first ends.
__global__ void scale_unchecked(float* matrix, int width, float factor) {
  scale_by_fours(matrix + blockIdx.x * width, width, factor);
}

__global__ void scale_if_matrix_aligned(float* matrix, int width, float factor) {
  float* row = matrix + blockIdx.x * width;
  if (is_aligned(matrix)) {
    scale_by_fours(row, width, factor);
  } else {
    scale_singly(row, width, factor);
  }
}

__global__ void scale_after_peeling(float* matrix, int width, float factor) {
  float* row = matrix + blockIdx.x * width;
  int head = 0;
  while (head < width && !is_aligned(row + head)) ++head;
  scale_singly(row, head, factor);
  scale_by_fours(row + head, width - head, factor);
}

heisen::Trial scaling(heisen::Setup& setup, decltype(&scale_unchecked) kernel) {
  const int rows = setup.parameter<int>("blocks");
  const int width = setup.parameter<int>("width");
  std::vector<float> values = setup.random_reals<float>(rows * width, -1, 1);
  const auto matrix = setup.state("matrix", values);

  thrust::transform(values.begin(), values.end(), values.begin(), values.begin(), std::plus<float>{});
  setup.expect_equal(matrix, values);  // Doubling is exact.

  return [=](cudaStream_t stream) { kernel<<<rows, block_size, 0, stream>>>(matrix.data(), width, 2.0f); };
}

}  // namespace

HEISEN_SCENARIO("misaligned-vector", scenario) {
  using heisen::Kind;
  scenario.summary("float4 accesses fault when a row's width is not a multiple of 4").tags({"indexing"});
  scenario.self_contained().parameter("blocks", 8, {1, 1 << 14, "Rows, with a block for each"});
  scenario.parameter("width", 250, {1, 1 << 14, "Columns; a multiple of 4 hides the bug"});
  scenario.buggy("unchecked", Kind::misaligned_access, scaling, scale_unchecked);
  scenario.buggy("base-checked", Kind::misaligned_access, scaling, scale_if_matrix_aligned);
  scenario.fixed("peeled", scaling, scale_after_peeling);
}
