// expect: deadlock
// A persistent kernel assumes two blocks fit on each SM, but its shared memory allows only one. The
// resident blocks spin at a grid barrier for blocks that cannot start until they leave (or give up).
#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int T = 32, N = 16384, SHARED_BYTES = 128 * 1024, MAX_POLLS = 1 << 17;
using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;
struct State {
  int arrived, gave_up, total;
};

__global__ void share_of_total(const int* in, int* out, State* s) {
  extern __shared__ int cached[];
  int first = blockIdx.x * T + threadIdx.x, stride = gridDim.x * T, sum = 0;
  for (int i = first, slot = threadIdx.x; i < N; i += stride, slot += T) sum += cached[slot] = in[i];
  Counter total(s->total), arrived(s->arrived);
  total.fetch_add(sum, cuda::memory_order_relaxed);
  __syncthreads();
  if (threadIdx.x == 0) {
    arrived.fetch_add(1, cuda::memory_order_release);
    int polls = 0, blocks = gridDim.x;
    while (arrived.load(cuda::memory_order_acquire) < blocks && ++polls < MAX_POLLS) __nanosleep(500);  // BUG
    if (polls == MAX_POLLS) atomicExch(&s->gave_up, 1);
  }
  __syncthreads();
  int all = total.load(cuda::memory_order_relaxed);
  for (int i = first, slot = threadIdx.x; i < N; i += stride, slot += T) out[i] = all / cached[slot];
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> h(N), got(N);
  int total = 0, sms = 0, per_sm = 2, *in, *out;
  for (int i = 0; i < N; i++) total += h[i] = i % 41 + 1;
  State *state, end;
  CHECK(cudaMalloc(&in, N * sizeof(int)));
  CHECK(cudaMalloc(&out, N * sizeof(int)));
  CHECK(cudaMalloc(&state, sizeof(State)));
  CHECK(cudaMemcpy(in, h.data(), N * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(state, 0, sizeof(State)));
  CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  CHECK(cudaFuncSetAttribute(share_of_total, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
  if (fixed) {
    void* args[] = {&in, &out, &state};
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, share_of_total, T, SHARED_BYTES));
    CHECK(cudaLaunchCooperativeKernel(share_of_total, dim3(sms * per_sm), dim3(T), args, SHARED_BYTES));
  } else {
    share_of_total<<<sms * per_sm, T, SHARED_BYTES>>>(in, out, state);  // BUG
    CHECK(cudaGetLastError());
  }
  CHECK(cudaMemcpy(got.data(), out, N * sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(&end, state, sizeof(State), cudaMemcpyDeviceToHost));
  bool ok = !end.gave_up;
  for (int i = 0; i < N; i++) ok &= got[i] == total / h[i];
  puts(ok ? "ok" : "wrong");
}
