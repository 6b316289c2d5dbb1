// Programs that tell by their exit status what the executor did. usage: behaviour NAME
#include <sys/resource.h>

#include <cstdio>
#include <string>

__global__ void increment(int* total) { *total += 1; }

__global__ void read_too_early(int* result) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 0;
  __syncthreads();
  if (threadIdx.x == 0) value = 1;
  if (threadIdx.x == 32) *result = value;
}

__global__ void fold(const int* fresh, int* result) {
  for (int index = 0; index < 16; ++index) *result ^= fresh[index];
  *result &= 127;
}

__global__ void swap_with_heap(int value, int* result) {
  volatile int* block = new int[4];
  *result = block[2];
  block[2] = value;
  delete[] block;
}

__global__ void print_sum(const int* fresh) {
  int sum = 0;
  for (int index = 0; index < 4; ++index) sum += fresh[index];
  printf("%d\n", sum);
}

__global__ void never_end(int* total) {
  for (;;) atomicAdd(total, 1);
}

__global__ void touch_few(char* huge) {
  if (blockIdx.x % 4096 == 0 && threadIdx.x == 0) huge[std::size_t{blockIdx.x} << 16] = 1;
}

__global__ void read_counter(int* out) { asm volatile("mov.u32 %0, %%pm0;" : "=r"(*out)); }

template <class T>
T* allocate(std::size_t count) {
  T* data = nullptr;
  return cudaMalloc(&data, count * sizeof(T)) == cudaSuccess ? data : nullptr;
}

int main(int, char** argv) {
  const std::string name = argv[1];
  int* result = allocate<int>(1);
  cudaMemset(result, 0, sizeof(int));
  if (name == "increment") increment<<<100, 1>>>(result);
  if (name == "read-too-early") read_too_early<<<1, 64>>>(result);
  if (name == "garbage") fold<<<1, 1>>>(allocate<int>(16), result);
  if (name == "never-end") never_end<<<1, 1>>>(result);
  if (name == "counter") read_counter<<<1, 1>>>(result);
  if (name == "heap") {
    for (const int value : {42, 7}) swap_with_heap<<<1, 1>>>(value, result);
  }
  if (name == "only-print") {
    print_sum<<<1, 1>>>(allocate<int>(4));
    return 0;
  }
  if (name == "megabytes-used") {
    touch_few<<<1 << 18, 64>>>(allocate<char>(std::size_t{1} << 34));
    rusage usage{};
    if (cudaDeviceSynchronize() != cudaSuccess || getrusage(RUSAGE_SELF, &usage) != 0) return 255;
    return usage.ru_maxrss / 1024 < 255 ? static_cast<int>(usage.ru_maxrss / 1024) : 255;
  }
  int status = 255;
  cudaMemcpy(&status, result, sizeof status, cudaMemcpyDeviceToHost);
  return status;
}
