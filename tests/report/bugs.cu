// Its argument chooses a bug, whose report is in messages/. A line that moves changes those.
#include <string>

enum class Wait { none, event };
constexpr int rows = 48;

template <class T>
__device__ __forceinline__ void store(T* to, T value) {
  *to = value;
}

__device__ __forceinline__ void fill_pair(int* pairs, int at) {
  const int first = 2 * at;
  pairs[first] = at;
  store(&pairs[first + 1], at);
}

__device__ __noinline__ void fill_own_pair(int* pairs) {
  if (threadIdx.x < 32) fill_pair(pairs, threadIdx.x);
}

template <Wait Mode, unsigned Size>
__global__ void fill_pairs(int* pairs) {
  fill_own_pair(pairs);
}

__global__ void lacks_guard(const int* scores, const int* table, int* best) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = scores[row];
  for (int column = 0; column < 3; ++column) sum += table[row * 3 + column];
  if (row % 2 == 1) best[row] = sum;
}

// The guard is missing, and `halves` is too short even with it, and the tile is one off.
__global__ void has_three_bugs(const int* scores, int* halves) {
  __shared__ int tile[64];
  const int score = scores[threadIdx.x];
  halves[threadIdx.x] = score;
  tile[threadIdx.x + 1] = score;
  if (score == 7) halves[0] = tile[1];
}

__global__ void has_two_bugs_in_one_thread(int* first, int* second) {
  first[rows] = 1;
  second[rows / 2] = 1;
}

__global__ void gather(const int* places, int* out) {
  const int place = places[threadIdx.x] | 1 << 30;
  if (threadIdx.x == 1) *out = places[place];
}

__global__ void scatter(const int* places, int* out) { out[places[0] | 1 << 30] = 1; }

// Both tiles are read on one line: `late` before it is written, and `unset` never is.
__global__ void lacks_barrier(int* out, bool reads_unset) {
  __shared__ int late[64], unset[64];
  if (out == nullptr) unset[threadIdx.x] = 0;
  late[threadIdx.x] = 1;
  if (!reads_unset) out[threadIdx.x] = late[63 - threadIdx.x];
  if (reads_unset) out[threadIdx.x] = unset[threadIdx.x] + (late[threadIdx.x / 2] == 7);
}

__global__ void set(int* value, int to) { *value = to; }
__global__ void count_set(const int* flags) {
  if (flags[0] == 1) __nanosleep(1);
}

__global__ void sum_rows(const int* table, int* sums) {
  const int row = blockIdx.x * 4 + threadIdx.x / 32;
  const int any = __any_sync(~0U, table[row * 32 + threadIdx.x % 32]);
  if (threadIdx.x % 32 == 0) sums[row] = any;
}

// It needs a guard for rows and one for columns. The store's threads are beyond either.
__global__ void outer_sum(const int* left, const int* top, int* out) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  const int first = left[row * 3];
  const int second = top[column];
  atomicAdd(&out[row * 20 + column], first + second);
}

int* zeros(int count) {
  int* made = nullptr;
  cudaMalloc(&made, count * sizeof(int));
  cudaMemset(made, 0, count * sizeof(int));
  return made;
}

void launch_fill(int* pairs) { fill_pairs<Wait::event, 32><<<1, dim3(32, 1)>>>(pairs + 1); }

int main(int, char** words) {
  const std::string what = words[1];
  int* const scores = zeros(rows);
  int* const halves = zeros(rows / 2);
  int* const wide = zeros(64);
  int* unset = nullptr;
  cudaMalloc(&unset, sizeof(int));
  int host[64] = {};
  if (what == "stacks") launch_fill(wide);
  if (what == "guard") lacks_guard<<<2, 32>>>(scores, zeros(3 * rows), zeros(rows));
  if (what == "three-bugs") has_three_bugs<<<1, 64>>>(scores, halves);
  if (what == "one-thread") has_two_bugs_in_one_thread<<<1, 1>>>(scores, halves);
  if (what == "lost-index") gather<<<1, 2>>>(wide + 63, scores);
  if (what == "unset-index") scatter<<<1, 1>>>(unset, scores);
  if (what == "lost-race" || what == "race-and-unset") {
    lacks_barrier<<<1, 64>>>(wide, what != "lost-race");
    cudaMemcpy(host, wide, sizeof host, cudaMemcpyDeviceToHost);
  }
  if (what == "refused-copy") {
    cudaMemcpy(unset, host, sizeof host, cudaMemcpyHostToDevice);
    count_set<<<1, 1>>>(unset);
  }
  if (what == "streams") {
    cudaStream_t streams[2];
    for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaDeviceSynchronize();
    set<<<1, 1, 0, streams[0]>>>(scores, 1);
    cudaMemsetAsync(scores, 2, sizeof(int), streams[1]);
  }
  if (what == "rows") sum_rows<<<2, 128>>>(zeros(6 * 32), zeros(6));
  if (what == "matrix") outer_sum<<<dim3(2, 2), dim3(16, 16)>>>(zeros(3 * 20), zeros(20), zeros(20 * 20));
  cudaDeviceSynchronize();
  if (what != "leaks") return 0;
  set<<<1, 1>>>(scores, 1);
  cudaFree(wide);
  cudaFree(unset);
}
