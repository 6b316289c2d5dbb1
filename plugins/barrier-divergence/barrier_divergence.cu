// From a lattice code: at every site, multiply a colour vector by the adjoint of a 3x3 complex link
// matrix. A block has a thread for each site and colour, and stages its matrices in shared memory.
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int sites = 32;  // In a block. threadIdx.x is the site and threadIdx.y the colour.
constexpr int colours = 3;
constexpr int rows = sites * colours;

/// A block's matrices: element (colour, k) of a site is at site * 3 + colour + Stride * k.
template <int Stride>
struct Tile {
  float2 elements[rows * colours];

  __device__ void stage_row(const float2* links, int site, int colour) {
    const float2* row = links + (blockIdx.x * rows + site * colours + colour) * colours;
    for (int k = 0; k < colours; ++k) elements[site * colours + colour + Stride * k] = row[k];
  }

  /// The adjoint needs a column, which other threads have staged: the caller owes a barrier.
  __device__ void multiply(const float2* vector, float2* out) const {
    const int site = threadIdx.x, colour = threadIdx.y;
    float2 sum{};
    for (int j = 0; j < colours; ++j) {
      const float2 u = elements[site * colours + j + Stride * colour];
      sum.x += u.x * vector[j].x + u.y * vector[j].y;
      sum.y += u.x * vector[j].y - u.y * vector[j].x;
    }
    out[blockIdx.x * rows + site * colours + colour] = sum;
  }
};

/// The threads of colour 0 stage everything.
template <bool BarrierInBranch>
__global__ void staged_by_one_colour(const float2* links, const float2* in, float2* out) {
  __shared__ float2 vectors[rows];
  __shared__ Tile<rows> tile;
  const int site = threadIdx.x;
  if (threadIdx.y == 0) {
    for (int j = 0; j < colours; ++j)
      vectors[site * colours + j] = in[blockIdx.x * rows + site * colours + j];
    // Added to be safe. It pairs with the other colours' barrier below, and lets them go too early.
    if (BarrierInBranch) __syncthreads();
    for (int colour = 0; colour < colours; ++colour) tile.stage_row(links, site, colour);
  }
  __syncthreads();
  tile.multiply(&vectors[site * colours], out);
}

/// Each thread stages one row. site * 3 + colour passes 16 at the sixth site, so that stride overlaps.
template <int Stride>
__global__ void staged_by_all(const float2* links, const float2* in, float2* out) {
  __shared__ Tile<Stride> tile;
  tile.stage_row(links, threadIdx.x, threadIdx.y);
  __syncthreads();
  tile.multiply(&in[blockIdx.x * rows + threadIdx.x * colours], out);
}

/// The oracle: one real or imaginary part of the result, straight from global memory.
struct AdjointTimesVector {
  const float* links;
  const float* in;

  __device__ float operator()(std::ptrdiff_t part) const {
    const std::ptrdiff_t site = part / 6, colour = part / 2 % 3;
    double sum = 0;
    for (int j = 0; j < 3; ++j) {
      const float* u = &links[site * 18 + j * 6 + colour * 2];
      const float* v = &in[site * 6 + j * 2];
      sum += part % 2 == 0 ? double{u[0]} * v[0] + double{u[1]} * v[1]
                           : double{u[0]} * v[1] - double{u[1]} * v[0];
    }
    return static_cast<float>(sum);
  }
};

heisen::Trial multiplying(heisen::Setup& setup, decltype(&staged_by_all<rows>) kernel) {
  const int blocks = setup.parameter<int>("blocks");
  const std::size_t parts = std::size_t{2} * rows * blocks;
  const auto links = setup.input("links", setup.random_reals<float>(parts * colours, -1, 1));
  const auto in = setup.input("in", setup.random_reals<float>(parts, -1, 1));
  const auto out = setup.output<float>("out", parts);

  const auto expected = setup.reference<float>(parts);
  thrust::tabulate(thrust::device, expected.begin(), expected.end(),
                   AdjointTimesVector{links.data(), in.data()});
  setup.expect_near(out, expected, {.absolute = 1e-5});

  return [=](cudaStream_t stream) {
    kernel<<<blocks, dim3(sites, colours), 0, stream>>>(links.as<float2>().data(), in.as<float2>().data(),
                                                        out.as<float2>().data());
  };
}

}  // namespace

HEISEN_SCENARIO("barrier-divergence", scenario) {
  using heisen::Kind;
  scenario.summary("Adding __syncthreads() makes a lattice kernel wrong")
      .tags({"barrier", "shared-memory", "race"});
  scenario.self_contained().parameter("blocks", 8, {1, 1 << 16, "Blocks of 32 sites"});
  scenario.buggy("barrier-in-branch", Kind::barrier_divergence, multiplying, staged_by_one_colour<true>);
  scenario.buggy("overlapping-rows", Kind::shared_race, multiplying, staged_by_all<16>);
  scenario.fixed("barrier-for-all", multiplying, staged_by_one_colour<false>);
  scenario.fixed("rows-that-fit", multiplying, staged_by_all<rows>);
}
