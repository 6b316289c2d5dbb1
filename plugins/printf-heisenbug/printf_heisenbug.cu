// A finite-volume solver for Burgers' equation on a ring of cells, with the Lax-Friedrichs flux.
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>

#include <cstdio>
#include <heisen/scenario.cuh>

namespace {

constexpr double courant = 0.4;  // The time step over the cell width.
constexpr int block_size = 64;

__device__ double flux(double left, double right) {
  return 0.25 * (left * left + right * right) - 0.5 / courant * (right - left);
}

/// One time step. It is only right when `next` is not `u`.
template <bool DormantPrintf>
__global__ void step(const double* u, double* next, int cells) {
  const int i = heisen::thread_index();
  if (i >= cells) return;
  const double inflow = flux(u[i == 0 ? cells - 1 : i - 1], u[i]);
  if (DormantPrintf && inflow > 1e300) printf("cell %d has blown up\n", i);
  const double outflow = flux(u[i], u[i == cells - 1 ? 0 : i + 1]);
  next[i] = u[i] - courant * (outflow - inflow);
}

/// The oracle: the same scheme, with the fluxes multiplied out.
struct ReferenceStep {
  const double* u;
  std::ptrdiff_t cells;

  __device__ double operator()(std::ptrdiff_t i) const {
    const double west = u[(i + cells - 1) % cells], east = u[(i + 1) % cells];
    return (west + east) / 2 - courant * (east * east - west * west) / 4;
  }
};

struct Mesh {
  int cells;
  int steps;
  double* arrays[2];  // The same array twice when the update is in place.

  template <bool DormantPrintf = false>
  void launch(int number, int threads, cudaStream_t stream) const {
    step<DormantPrintf><<<heisen::blocks_for(cells, threads), threads, 0, stream>>>(
        arrays[number % 2], arrays[1 - number % 2], cells);
  }
};

enum class Arrays { one, two };

Mesh pose(heisen::Setup& setup, Arrays arrays) {
  const int cells = setup.parameter<int>("cells");
  const int steps = setup.parameter<int>("steps");
  const std::vector<double> start = setup.random_reals(cells, 0.5, 1.5);
  const auto u = setup.state("u", start);
  const auto next = arrays == Arrays::one ? u : setup.state("next", start);

  const heisen::Buffer<double> reference[2]{setup.reference<double>(cells), setup.reference<double>(cells)};
  for (int number = 0; number < steps; ++number) {
    const double* from = number == 0 ? u.data() : reference[1 - number % 2].data();
    thrust::tabulate(thrust::device, reference[number % 2].begin(), reference[number % 2].end(),
                     ReferenceStep{from, cells});
  }
  setup.expect_near(steps % 2 == 0 ? u : next, reference[1 - steps % 2], {.relative = 1e-10});
  return {cells, steps, {u.data(), next.data()}};
}

template <bool DormantPrintf>
heisen::Trial on_one_stream(heisen::Setup& setup, Arrays arrays) {
  const Mesh mesh = pose(setup, arrays);
  return [=](cudaStream_t stream) {
    for (int number = 0; number < mesh.steps; ++number)
      mesh.launch<DormantPrintf>(number, block_size, stream);
  };
}

enum class Order { none, by_event };

heisen::Trial on_two_streams(heisen::Setup& setup, Order order) {
  const Mesh mesh = pose(setup, Arrays::two);
  const cudaStream_t second = setup.stream();
  const cudaEvent_t stepped = setup.event();
  return [=](cudaStream_t first) {
    for (int number = 0; number < mesh.steps; ++number) {
      const cudaStream_t stream = number % 2 == 0 ? first : second;
      if (order == Order::by_event && number > 0) heisen::require(cudaStreamWaitEvent(stream, stepped));
      mesh.launch(number, block_size, stream);
      if (order == Order::by_event) heisen::require(cudaEventRecord(stepped, stream));
    }
  };
}

/// A thread for each cell, all in one block. Beyond the kernel's limit the launch is refused, silently.
heisen::Trial in_one_block(heisen::Setup& setup) {
  const Mesh mesh = pose(setup, Arrays::two);
  return [=](cudaStream_t stream) {
    for (int number = 0; number < mesh.steps; ++number) mesh.launch(number, mesh.cells, stream);
  };
}

heisen::Trial in_a_grid(heisen::Setup& setup) {
  const Mesh mesh = pose(setup, Arrays::two);
  cudaFuncAttributes limits{};  // These allow for the kernel's registers too.
  heisen::require(cudaFuncGetAttributes(&limits, step<false>));
  return [=](cudaStream_t stream) {
    for (int number = 0; number < mesh.steps; ++number) {
      mesh.launch(number, limits.maxThreadsPerBlock, stream);
      heisen::require(cudaGetLastError());
    }
  };
}

}  // namespace

HEISEN_SCENARIO("printf-heisenbug", scenario) {
  using heisen::Kind;
  scenario.summary("A solver goes wrong until a printf that never runs is added")
      .tags({"race", "streams", "launch"});
  scenario.self_contained().parameter("cells", 2048, {3, 1 << 24, "Cells on the ring"});
  scenario.parameter("steps", 4, {1, 1000, "Time steps in a trial"});
  scenario.buggy("in-place", Kind::global_race, on_one_stream<false>, Arrays::one);
  scenario.buggy("in-place-printf", Kind::global_race, on_one_stream<true>, Arrays::one);
  scenario.buggy("unordered-steps", Kind::stream_race, on_two_streams, Order::none);
  scenario.buggy("one-block", Kind::launch_error, in_one_block);
  scenario.fixed("separate-output", on_one_stream<false>, Arrays::two);
  scenario.fixed("ordered-steps", on_two_streams, Order::by_event);
  scenario.fixed("proper-grid", in_a_grid);
}
