// `long-run ROUNDS` is a solver's loop at a real size: a tiled product, a stencil, a sum that its last block
// finishes, and a histogram, with a copy to the host in each round. It prints the seconds that a round took.
#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int order = 2048, side = 8192, cells = side * side, tile = 32, threads = 256, summing_blocks = 1024;

__global__ void set_up(float* field) {
  const int cell = blockIdx.x * threads + threadIdx.x;
  field[cell] = static_cast<float>(cell % 251) / 251;
}

__global__ void multiply(const float* a, const float* b, float* product) {
  __shared__ float rows[tile][tile], columns[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < order; start += tile) {
    rows[y][x] = a[row * order + start + x];
    columns[y][x] = b[(start + y) * order + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += rows[y][k] * columns[k][x];
    __syncthreads();
  }
  product[row * order + column] = sum;
}

__global__ void relax(const float* field, float* next) {
  const int x = blockIdx.x * threads + threadIdx.x, y = blockIdx.y, cell = y * side + x;
  const bool is_inside = x > 0 && x < side - 1 && y > 0 && y < side - 1;
  next[cell] = is_inside ? (field[cell - 1] + field[cell + 1] + field[cell - side] + field[cell + side]) / 4
                         : field[cell];
}

__global__ void add_up(const float* field, float* parts, unsigned* tickets, float* total) {
  __shared__ float sums[threads];
  float sum = 0;
  for (int cell = blockIdx.x * threads + threadIdx.x; cell < cells; cell += gridDim.x * threads)
    sum += field[cell];
  sums[threadIdx.x] = sum;
  for (int half = threads / 2; __syncthreads(), half > 0; half /= 2)
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = sums[0];
  __threadfence();
  if (atomicInc(tickets, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  sum = 0;
  for (int part = 0; part < gridDim.x; ++part) sum += parts[part];
  *total = sum;
}

__global__ void count(const float* product, unsigned* bins) {
  atomicAdd(&bins[__float_as_uint(product[blockIdx.x * threads + threadIdx.x]) % 4096], 1);
}

template <class T>
T* zeros(int elements) {
  T* memory = nullptr;
  cudaMalloc(&memory, elements * sizeof(T));
  cudaMemset(memory, 0, elements * sizeof(T));
  return memory;
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 1;
  float *field = zeros<float>(cells), *next = zeros<float>(cells), *product = zeros<float>(order * order);
  float *parts = zeros<float>(summing_blocks), *total = zeros<float>(1), mean = 0;
  unsigned *tickets = zeros<unsigned>(1), *bins = zeros<unsigned>(4096);
  set_up<<<cells / threads, threads>>>(field);
  if (cudaDeviceSynchronize() != cudaSuccess) return 77;

  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) {
    relax<<<dim3(side / threads, side), threads>>>(field, next);
    relax<<<dim3(side / threads, side), threads>>>(next, field);
    multiply<<<dim3(order / tile, order / tile), dim3(tile, tile)>>>(field, next, product);
    count<<<order * order / threads, threads>>>(product, bins);
    add_up<<<summing_blocks, threads>>>(field, parts, tickets, total);
    cudaMemcpy(&mean, total, sizeof mean, cudaMemcpyDeviceToHost);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("%g\n", time.count() / rounds);
  return mean / cells > 0.45F && mean / cells < 0.55F ? 0 : 1;
}
