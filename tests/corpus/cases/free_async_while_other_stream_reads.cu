// expect: use-after-free
// A buffer is released with cudaFreeAsync on the stream that allocated it, although its last reader
// runs on another stream. Nothing orders the two, so the pool can recycle the memory too early.
#include <cstdio>
#include <cstring>
#include <vector>
#define CHECK(x)                                         \
  do {                                                   \
    if ((x) != cudaSuccess) {                            \
      printf("CUDA call failed at line %d\n", __LINE__); \
      return 2;                                          \
    }                                                    \
  } while (0)
constexpr int N = 8192;

__global__ void produce(int* buffer) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  buffer[i] = i % 97;
}

__global__ void consume(const int* buffer, int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int v = buffer[N - 1 - i];  // BUG
  out[i] = 2 * v + 1;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && !strcmp(argv[1], "fixed");
  std::vector<int> want(N), got(N);
  for (int i = 0; i < N; i++) want[i] = 2 * ((N - 1 - i) % 97) + 1;
  cudaStream_t owner, reader;
  cudaEvent_t produced, consumed;
  int *buffer, *next, *out;
  CHECK(cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&reader, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&produced, cudaEventDisableTiming));
  CHECK(cudaEventCreateWithFlags(&consumed, cudaEventDisableTiming));
  CHECK(cudaMalloc(&out, N * sizeof(int)));
  CHECK(cudaMallocAsync(&buffer, N * sizeof(int), owner));
  produce<<<N / 256, 256, 0, owner>>>(buffer);
  CHECK(cudaEventRecord(produced, owner));
  CHECK(cudaStreamWaitEvent(reader, produced));
  consume<<<N / 256, 256, 0, reader>>>(buffer, out);
  CHECK(cudaGetLastError());
  if (fixed) {
    CHECK(cudaEventRecord(consumed, reader));
    CHECK(cudaStreamWaitEvent(owner, consumed));
  }
  CHECK(cudaFreeAsync(buffer, owner));  // BUG
  CHECK(cudaMallocAsync(&next, N * sizeof(int), owner));
  CHECK(cudaMemsetAsync(next, 0, N * sizeof(int), owner));
  CHECK(cudaFreeAsync(next, owner));
  cudaError_t status = cudaDeviceSynchronize();
  if (!fixed && status != cudaSuccess) return puts("wrong"), 0;  // the bug may fault
  CHECK(status);
  CHECK(cudaMemcpy(got.data(), out, N * sizeof(int), cudaMemcpyDeviceToHost));
  puts(got == want ? "ok" : "wrong");
}
