// A matrix times a vector, split along the sum: each block adds its part of every row into the result, which
// must be cleared first. To save time, the clearing has been moved to another stream.
#include <thrust/inner_product.h>

#include <heisen/scenario.cuh>

namespace {

constexpr int rows = 128;  // A thread for each.
constexpr int columns_per_block = 8;

__global__ void add_part(const int* matrix, const int* vector, int* result) {
  const int columns = gridDim.x * columns_per_block, first = blockIdx.x * columns_per_block;
  int sum = 0;
  for (int column = first; column < first + columns_per_block; ++column)
    sum += matrix[threadIdx.x * columns + column] * vector[column];
  atomicAdd(&result[threadIdx.x], sum);
}

struct Product {
  int blocks;
  const int* matrix;
  const int* vector;
  int* result;
  cudaStream_t compute;  // Made with cudaStreamNonBlocking.
  cudaEvent_t cleared;

  void clear(cudaStream_t stream) const {
    heisen::require(cudaMemsetAsync(result, 0, rows * sizeof(int), stream));
  }
  void multiply() const { add_part<<<blocks, rows, 0, compute>>>(matrix, vector, result); }
};

// The order of the host's calls means nothing between two streams.
void with_no_wait(const Product& product, cudaStream_t helper) {
  product.clear(helper);
  product.multiply();
}

// A wait is for the event's last record before the call, not for the next one.
void waiting_before_record(const Product& product, cudaStream_t helper) {
  product.clear(helper);
  heisen::require(cudaStreamWaitEvent(product.compute, product.cleared));
  heisen::require(cudaEventRecord(product.cleared, helper));
  product.multiply();
}

// The default stream orders itself with blocking streams only, and cudaMemset does not wait for the device.
void on_default_stream(const Product& product, cudaStream_t) {
  heisen::require(cudaMemset(product.result, 0, rows * sizeof(int)));
  product.multiply();
}

void waiting_after_record(const Product& product, cudaStream_t helper) {
  product.clear(helper);
  heisen::require(cudaEventRecord(product.cleared, helper));
  heisen::require(cudaStreamWaitEvent(product.compute, product.cleared));
  product.multiply();
}

void on_one_stream(const Product& product, cudaStream_t) {
  product.clear(product.compute);
  product.multiply();
}

heisen::Trial multiplying(heisen::Setup& setup, decltype(&with_no_wait) enqueue) {
  const int blocks = setup.parameter<int>("blocks");
  const int columns = blocks * columns_per_block;
  const std::vector<int> matrix = setup.random_integers(rows * columns, -99, 99);
  const std::vector<int> vector = setup.random_integers(columns, -99, 99);
  const auto result = setup.state("result", setup.random_integers(rows, -9999, 9999));  // The last product.

  std::vector<int> expected;
  for (auto row = matrix.begin(); row != matrix.end(); row += columns)
    expected.push_back(thrust::inner_product(vector.begin(), vector.end(), row, 0));
  setup.expect_equal(result, expected);

  const Product product{blocks,
                        setup.input("matrix", matrix).data(),
                        setup.input("vector", vector).data(),
                        result.data(),
                        setup.stream(),
                        setup.event()};
  return [=](cudaStream_t helper) { enqueue(product, helper); };
}

}  // namespace

HEISEN_SCENARIO("missing-stream-wait", scenario) {
  using heisen::Kind;
  scenario.summary("A kernel does not wait for the stream that clears its result").tags({"race", "streams"});
  scenario.parameter("blocks", 4, {1, 1 << 14, "Blocks of 8 columns"});
  scenario.buggy("no-wait", Kind::stream_race, multiplying, with_no_wait);
  scenario.buggy("wait-before-record", Kind::stream_race, multiplying, waiting_before_record);
  scenario.buggy("default-stream", Kind::stream_race, multiplying, on_default_stream);
  scenario.fixed("record-then-wait", multiplying, waiting_after_record);
  scenario.fixed("one-stream", multiplying, on_one_stream);
}
