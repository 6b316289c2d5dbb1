// A small program for `check` to judge. Its first argument says how it behaves.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tally_size.hpp"

__global__ void count_plain(int* total) { *total += 1; }
__global__ void count_atomic(int* total) { atomicAdd(total, 1); }
__global__ void mark_done(int* total) { *total = 1; }
__global__ void keep_last(int* total) { atomicExch(total, blockIdx.x); }
__global__ void count_for_ever(int* total) {
  for (;;) atomicAdd(total, 1);
}
__global__ void give_up() { __trap(); }

int main(int argc, char** argv) {
  const auto is = [&](const char* mode) { return argc > 1 && std::strcmp(argv[1], mode) == 0; };
  int *total = nullptr, result = 0;
  cudaMalloc(&total, sizeof result);
  cudaMemset(total, 0, sizeof result);
  if (is("racy") || is("racy-for-ever")) count_plain<<<BLOCKS, 1>>>(total);
  if (is("equal-stores")) mark_done<<<BLOCKS, 1>>>(total);
  if (is("last") || is("last-status")) keep_last<<<BLOCKS, 1>>>(total);
  if (is("for-ever") || is("racy-for-ever")) count_for_ever<<<1, 1>>>(total);
  if (is("third-is-racy")) {
    for (int round = 0; round < 2; ++round) count_plain<<<1, 1>>>(total);
    count_plain<<<BLOCKS, 1>>>(total);
    count_atomic<<<BLOCKS, 1>>>(total);
  }
  if (is("racy-for-ever")) std::puts("started");
  if (is("trap")) give_up<<<1, 1>>>();
  if (is("atomic") || is("echo") || is("fail") || is("abort")) count_atomic<<<BLOCKS, 1>>>(total);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  if (is("abort")) std::abort();
  if (is("last-status")) return result;
  if (is("echo")) {
    for (int c = 0; (c = std::getchar()) != EOF;) std::putchar(c);
    std::fputs("to stderr\n", stderr);
    return 0;
  }
  std::printf("total %d\n", result);
  return is("fail") ? 7 : 0;
}
