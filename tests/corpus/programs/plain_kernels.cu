#include <cmath>
#include "check.h"
__constant__ int weight[4];
__device__ int total;
__global__ void sum(const int* __restrict__ in, int n) {
  extern __shared__ int s[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  s[threadIdx.x] = i < n ? in[i] * weight[i % 4] : 0;
  for (int d = blockDim.x / 2; d; d /= 2) {
    __syncthreads();
    if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d];
  }
  if (threadIdx.x == 0) atomicAdd(&total, s[0]);
}
__host__ __device__ float f(float x) {
  return sqrtf(x) + expf(-x) + logf(x + 1) + sinf(x) / (x + 2) + float(pow(double(x), 0.3));
}
__global__ void math(float* o) { o[threadIdx.x] = f(threadIdx.x); }
int main() {
  const int n = 1000, w[4] = {1, 2, 3, 4};
  auto h = randoms(n, 100);
  Dev<int> d(h);
  Dev<float> o(64);
  cudaStream_t s;
  cudaEvent_t e;
  CU(cudaStreamCreate(&s));
  CU(cudaEventCreate(&e));
  CU(cudaMemcpyToSymbol(weight, w, sizeof w));
  CU(cudaMemset(o.p, 0, 64 * sizeof(float)));
  sum<<<8, 128, 128 * sizeof(int), s>>>(d.p, n);
  CU(cudaEventRecord(e, s));
  CU(cudaEventSynchronize(e));
  math<<<1, 64>>>(o.p);
  finish();
  int got, r = 0;
  CU(cudaMemcpyFromSymbol(&got, total, sizeof got));
  for (int i = 0; i < n; i++) r += h[i] * w[i % 4];
  CHECK(got == r);
  auto g = o.get();
  for (int i = 0; i < 64; i++) CHECK(std::fabs(g[i] - f(i)) < 1e-4f);
  CU(cudaEventDestroy(e));
  CU(cudaStreamDestroy(s));
  puts("ok");
}
