// A program for the tests of reports, shards and child processes. Its argument says what it does.
#include <cstdio>
#include <string>

__global__ void count_plain(int* total) { *total += 1; }
__global__ void count_atomic(int* total) { atomicAdd(total, 1); }
__global__ void store_same(int* total) { *total = 7; }

__global__ void rotate(int* total) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int next = tile[(threadIdx.x + 32) % 64];
  tile[threadIdx.x] = next;
  __syncthreads();
  atomicAdd(total, tile[63 - threadIdx.x]);
}

// Which block wins depends on the schedule, and so does whether the run ever ends.
__global__ void stall_unless_first_wins(int* total) {
  if (atomicAdd(total, 1) != 0 || blockIdx.x == 0) return;
  while (atomicAdd(total, 0) >= 0) {
  }
}

int main(int count, char** words) {
  const std::string what = count > 1 ? words[1] : "";
  if (what == "idle") return 0;
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  if (what == "stall") stall_unless_first_wins<<<3, 1>>>(total);
  if (what == "warn") store_same<<<2, 1>>>(total);
  if (what == "shared") rotate<<<1, 64>>>(total);
  if (what == "global" || what == "stall") count_plain<<<8, 64>>>(total);
  count_atomic<<<2, 32>>>(total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("total %d\n", result);
  return 0;
}
