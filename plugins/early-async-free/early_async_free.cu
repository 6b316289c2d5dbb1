// A two-stage pipeline over batches. One stream decodes a batch into a temporary from cudaMallocAsync, and
// another adds it to the totals while the first goes on to the next batch.
#include <thrust/transform.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;

__global__ void decode(const unsigned char* codes, int* decoded) {
  decoded[heisen::thread_index()] = codes[heisen::thread_index()] - 128;
}

__global__ void accumulate(const int* decoded, int* totals) {
  totals[heisen::thread_index()] += decoded[heisen::thread_index()];
}

/// The oracle adds the codes themselves, and takes the offsets off once.
std::vector<int> expected_totals(const std::vector<unsigned char>& codes, int batches) {
  std::vector<int> totals(codes.size() / batches, -128 * batches);
  for (auto batch = codes.begin(); batch != codes.end(); batch += totals.size())
    thrust::transform(totals.begin(), totals.end(), batch, totals.begin(), std::plus<int>{});
  return totals;
}

enum class Free { at_once, after_early_event, after_event, on_consumer };

heisen::Trial pipelining(heisen::Setup& setup, Free free) {
  const int blocks = setup.parameter<int>("blocks");
  const int batches = setup.parameter<int>("batches");
  const int size = blocks * block_size;
  const auto bytes = setup.random_integers<unsigned char>(batches * size, 0, 255);
  const auto codes = setup.input("codes", bytes);
  const auto totals = setup.filled("totals", size, 0);
  setup.expect_equal(totals, expected_totals(bytes, batches));

  const cudaStream_t consumer = setup.stream();
  const cudaEvent_t produced = setup.event(), consumed = setup.event();
  return [=](cudaStream_t producer) {
    using heisen::require;
    for (int batch = 0; batch < batches; ++batch) {
      int* decoded = nullptr;
      require(cudaMallocAsync(&decoded, size * sizeof(int), producer));
      decode<<<blocks, block_size, 0, producer>>>(codes.data() + batch * size, decoded);
      require(cudaEventRecord(produced, producer));

      require(cudaStreamWaitEvent(consumer, produced));
      // An event stands for the work that is in its stream when it is recorded.
      if (free == Free::after_early_event) require(cudaEventRecord(consumed, consumer));
      accumulate<<<blocks, block_size, 0, consumer>>>(decoded, totals.data());
      if (free == Free::after_event) require(cudaEventRecord(consumed, consumer));

      if (free == Free::after_early_event || free == Free::after_event)
        require(cudaStreamWaitEvent(producer, consumed));
      // The free waits for this one stream. The next cudaMallocAsync on it may get the same memory.
      require(cudaFreeAsync(decoded, free == Free::on_consumer ? consumer : producer));
    }
  };
}

}  // namespace

HEISEN_SCENARIO("early-async-free", scenario) {
  using heisen::Kind;
  constexpr int trials = 1000;  // The pool gives its memory back after each, which is slow.
  scenario.summary("cudaFreeAsync recycles a buffer that another stream still reads")
      .tags({"streams", "lifetime"});
  scenario.parameter("blocks", 8, {1, 1 << 14, "Blocks of 128 values in a batch"});
  scenario.parameter("batches", 3, {1, 64, "Batches in a trial"});
  scenario.buggy("free-on-producer", Kind::use_after_free, pipelining, Free::at_once)
      .most_default_trials(trials);
  scenario.buggy("event-too-early", Kind::use_after_free, pipelining, Free::after_early_event)
      .most_default_trials(trials);
  scenario.fixed("wait-for-consumer", pipelining, Free::after_event).most_default_trials(trials);
  scenario.fixed("free-on-consumer", pipelining, Free::on_consumer).most_default_trials(trials);
}
