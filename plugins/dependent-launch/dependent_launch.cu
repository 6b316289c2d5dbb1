// One kernel scales a vector, and the next adds a bias to it. The second is a programmatic dependent launch,
// so that it can start, and fetch its bias, while the first still runs.
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;

enum class Trigger { early, after_fence };
enum class Wait { never, before_store, before_load };

template <Trigger trigger>
__global__ void scale(const int* values, int* scaled) {
  if (trigger == Trigger::early) cudaTriggerProgrammaticLaunchCompletion();
  scaled[heisen::thread_index()] = 3 * values[heisen::thread_index()];
  if (trigger == Trigger::after_fence) {
    __threadfence();
    cudaTriggerProgrammaticLaunchCompletion();
  }
}

template <Wait wait>
__global__ void add_bias(const int* scaled, const int* biases, int* out) {
  const int bias = biases[threadIdx.x];  // No kernel writes these, so they may be read early.
  if (wait == Wait::before_load) cudaGridDependencySynchronize();
  const int value = scaled[heisen::thread_index()];
  if (wait == Wait::before_store) cudaGridDependencySynchronize();
  out[heisen::thread_index()] = value + bias;
}

heisen::Trial chaining(heisen::Setup& setup, void (*first)(const int*, int*),
                       void (*second)(const int*, const int*, int*)) {
  if (setup.compute_capability() < 90)
    return setup.skip("programmatic dependent launch needs compute capability 9.0");
  const unsigned blocks = setup.parameter<unsigned>("blocks");
  const std::vector<int> numbers = setup.random_integers(blocks * block_size, 1, 1000),
                         offsets = setup.random_integers(block_size, -100, 100);
  const auto values = setup.input("values", numbers), biases = setup.input("biases", offsets);
  const auto scaled = setup.filled("scaled", numbers.size(), 0),
             out = setup.output<int>("out", numbers.size());

  std::vector<int> expected;
  for (const int number : numbers) expected.push_back(offsets[expected.size() % block_size] + number * 3);
  setup.expect_equal(out, expected);

  return [=](cudaStream_t stream) {
    first<<<blocks, block_size, 0, stream>>>(values.data(), scaled.data());
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{blocks, block_size, 0, stream, &early, 1};
    heisen::require(cudaLaunchKernelEx(&config, second, scaled.data(), biases.data(), out.data()));
  };
}

}  // namespace

HEISEN_SCENARIO("dependent-launch", scenario) {
  using heisen::Kind;
  scenario.summary("A dependent launch reads the last kernel's result before it waits for that kernel")
      .tags({"race", "launch", "hopper"});
  scenario.self_contained().parameter("blocks", 4, {1, 4096, "Blocks of 128 values"});
  scenario.buggy("no-wait", Kind::stream_race, chaining, scale<Trigger::early>, add_bias<Wait::never>);
  scenario.buggy("wait-after-load", Kind::stream_race, chaining, scale<Trigger::early>,
                 add_bias<Wait::before_store>);
  scenario.buggy("late-trigger", Kind::stream_race, chaining, scale<Trigger::after_fence>,
                 add_bias<Wait::never>);
  scenario.fixed("wait-before-load", chaining, scale<Trigger::early>, add_bias<Wait::before_load>);
}
