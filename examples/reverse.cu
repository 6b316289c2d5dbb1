// Reverses 64 numbers through shared memory. A barrier is missing, so the result depends on which warp is
// first.
#include <cstdio>

__global__ void reverse(int* values) {
  __shared__ int tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  int* values = nullptr;
  cudaMallocManaged(&values, 64 * sizeof(int));
  for (int i = 0; i < 64; ++i) values[i] = i;
  reverse<<<1, 64>>>(values);
  cudaDeviceSynchronize();
  std::puts(values[0] == 63 && values[63] == 0 ? "ok" : "wrong");
}
