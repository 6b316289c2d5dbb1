// The kernel that both sides of the benchmark launch: x[i] += 1.
#pragma once

#include <cstddef>

constexpr unsigned increment_threads = 256;

inline unsigned increment_blocks(std::size_t elements) {
  return static_cast<unsigned>(elements / increment_threads);
}

static __global__ void increment(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
