// A library for Python to call through ctypes. Each function gives the CUDA error that it met.
#include <cuda_runtime.h>

__global__ void fill(int* cells, int count) {
  if (threadIdx.x < count) cells[threadIdx.x] = threadIdx.x;  // the store
}

__global__ void total(int* sum, bool atomic) {
  if (atomic) {
    atomicAdd(sum, 1);
  } else {
    *sum += 1;  // the race
  }
}

__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
}

extern "C" {

int* allocate(int count) {
  int* cells = nullptr;
  cudaMalloc(&cells, count * sizeof(int));
  cudaMemset(cells, 0, count * sizeof(int));
  return cells;
}

int launch_fill(int* cells, int count) { return fill<<<1, 64>>>(cells, count), cudaGetLastError(); }
int launch_total(int* sum, int atomic) { return total<<<2, 1>>>(sum, atomic != 0), cudaGetLastError(); }
int launch_spin(int* flag) { return spin<<<1, 1>>>(flag), cudaGetLastError(); }
int synchronize() { return cudaDeviceSynchronize(); }

int share_memory() {
  cudaIpcMemHandle_t handle;
  return cudaIpcGetMemHandle(&handle, allocate(1));
}
}
