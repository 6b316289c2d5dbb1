// A step that looks tokens up in a table is captured as a graph, and launched twice. In between, the table
// grows as a vector does: its rows move to a larger allocation, and the old one is freed.
#include <heisen/scenario.cuh>

namespace {

using heisen::require;

constexpr int block_size = 128, table_size = 256;

__global__ void look_up(const int* table, const int* tokens, int* totals) {
  totals[heisen::thread_index()] += table[tokens[heisen::thread_index()]];
}

enum class Update { none, graph_only, graph_and_executable };

struct Step {
  heisen::Buffer<const int> tokens;
  heisen::Buffer<int> totals;

  /// The graph gets a copy of each argument's value.
  cudaGraph_t capture(const int* table, cudaStream_t stream) const {
    cudaGraph_t graph = nullptr;
    require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    look_up<<<tokens.size() / block_size, block_size, 0, stream>>>(table, tokens.data(), totals.data());
    require(cudaStreamEndCapture(stream, &graph));
    return graph;
  }
};

int* copy_into_new(const int* rows, std::size_t capacity, cudaStream_t stream) {
  int* table = nullptr;
  require(cudaMallocAsync(&table, capacity * sizeof(int), stream));
  require(cudaMemcpyAsync(table, rows, table_size * sizeof(int), cudaMemcpyDeviceToDevice, stream));
  return table;
}

heisen::Trial stepping(heisen::Setup& setup, Update update) {
  const std::vector<int> values = setup.random_integers(table_size, 1, 1000),
                         ids = setup.random_integers(setup.parameter<int>("blocks") * block_size, 0,
                                                     table_size - 1);
  const auto rows = setup.input("rows", values);
  const Step step{setup.input("tokens", ids), setup.filled("totals", ids.size(), 0)};

  std::vector<int> expected;
  for (const int id : ids) expected.push_back(2 * values[id]);
  setup.expect_equal(step.totals, expected);

  return [=](cudaStream_t stream) {
    int* table = copy_into_new(rows.data(), table_size, stream);
    cudaGraph_t graph = step.capture(table, stream);
    cudaGraphExec_t executable = nullptr;
    require(cudaGraphInstantiate(&executable, graph));
    require(cudaGraphLaunch(executable, stream));

    int* const grown = copy_into_new(table, 2 * table_size, stream);
    require(cudaFreeAsync(table, stream));
    table = grown;

    if (update != Update::none) {
      require(cudaGraphDestroy(graph));
      graph = step.capture(table, stream);
    }
    // The executable is a copy of the graph as it was when it was instantiated.
    if (cudaGraphExecUpdateResultInfo result; update == Update::graph_and_executable)
      require(cudaGraphExecUpdate(executable, graph, &result));
    require(cudaGraphLaunch(executable, stream));

    require(cudaFreeAsync(table, stream));
    require(cudaGraphExecDestroy(executable));
    require(cudaGraphDestroy(graph));
  };
}

}  // namespace

HEISEN_SCENARIO("stale-graph-pointer", scenario) {
  using heisen::Kind;
  constexpr int trials = 500;  // Each instantiates a graph, and the pool gives its memory back after it.
  scenario.summary("A graph keeps the address of a buffer that has since moved").tags({"lifetime", "graphs"});
  scenario.parameter("blocks", 4, {1, 4096, "Blocks of 128 tokens"});
  scenario.buggy("captured-once", Kind::use_after_free, stepping, Update::none).most_default_trials(trials);
  scenario.buggy("captured-again", Kind::use_after_free, stepping, Update::graph_only)
      .most_default_trials(trials);
  scenario.fixed("executable-updated", stepping, Update::graph_and_executable).most_default_trials(trials);
}
