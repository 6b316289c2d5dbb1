// Stands for a project's own test program. Its argument picks the test.
#include <cstdio>
#include <string>

__global__ void count_plain(int* total) { *total += 1; }
__global__ void count_atomic(int* total) { atomicAdd(total, 1); }

int main(int count, char** words) {
  const std::string test = count > 1 ? words[1] : "";
  if (test == "host-only") return 0;
  if (test == "skipped") return 77;

  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  count_atomic<<<4, 32>>>(total);
  if (test == "plain") count_plain<<<4, 32>>>(total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(total);
  std::printf("counted %d\n", result);
  // Too weak to notice a lost update, as many tests are.
  return result >= 128 ? 0 : 1;
}
