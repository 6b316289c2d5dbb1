#include <algorithm>
#include <chrono>
#include <heisen/buffer.cuh>
#include <numeric>
#include <vector>

#include "by_hand.hpp"
#include "increment.cuh"

using heisen::require;

namespace {

/// After one repetition to warm up.
template <class Work>
double seconds_each(int repetitions, Work work) {
  work();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repetitions; ++i) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repetitions;
}

}  // namespace

bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

double time_hand_written_loop(std::size_t bytes, int trials) {
  std::vector<int> input(bytes / sizeof(int)), expected(input.size()), result(input.size());
  std::iota(input.begin(), input.end(), 0);
  std::iota(expected.begin(), expected.end(), 1);
  int* x = nullptr;
  require(cudaMalloc(&x, bytes));
  const double seconds = seconds_each(trials, [&] {
    require(cudaMemcpy(x, input.data(), bytes, cudaMemcpyHostToDevice));
    increment<<<increment_blocks(input.size()), increment_threads>>>(x);
    require(cudaMemcpy(result.data(), x, bytes, cudaMemcpyDeviceToHost));
    if (result != expected) throw std::runtime_error("the hand-written loop gave a wrong result");
  });
  require(cudaFree(x));
  return seconds;
}

double time_bare_kernel(std::size_t bytes) {
  constexpr int launches = 200;
  int* x = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t batch = nullptr;
  require(cudaMalloc(&x, bytes));
  require(cudaStreamCreate(&stream));
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < launches; ++i)
    increment<<<increment_blocks(bytes / sizeof(int)), increment_threads, 0, stream>>>(x);
  require(cudaStreamEndCapture(stream, &graph));
  require(cudaGraphInstantiate(&batch, graph));
  const double seconds = seconds_each(20, [&] {
    require(cudaGraphLaunch(batch, stream));
    require(cudaStreamSynchronize(stream));
  });
  require(cudaGraphExecDestroy(batch));
  require(cudaGraphDestroy(graph));
  require(cudaStreamDestroy(stream));
  require(cudaFree(x));
  return seconds / launches;
}
