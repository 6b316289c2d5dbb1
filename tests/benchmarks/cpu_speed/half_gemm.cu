// Half-precision GEMMs through mma.sync, of square matrices whose size is a multiple of 64.
// usage: half_gemm staged|direct SIZE. Prints ok or wrong.
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr int tile = 64, tile_depth = 32;

__device__ void multiply(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, "
      "%1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ void load_matrices(unsigned (&words)[4], const half* row) {
  const unsigned address = __cvta_generic_to_shared(row);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
               : "r"(address)
               : "memory");
}

__device__ void store_sums(float* corner, int n, const float (&sums)[4]) {
  const int lane = threadIdx.x % 32;
  for (int i = 0; i < 4; ++i) corner[(lane / 4 + i / 2 * 8) * n + lane % 4 * 2 + i % 2] = sums[i];
}

/// B is stored by columns. Each of four warps has 32 by 32 sums, and takes its factors from shared memory.
__global__ void staged(const half* a, const half* b, float* c, int n) {
  __shared__ alignas(16) half rows[tile][tile_depth + 8], columns[tile][tile_depth + 8];
  const int lane = threadIdx.x % 32, down = threadIdx.x / 64 * 32, across = threadIdx.x / 32 % 2 * 32;
  float sums[2][4][4] = {};
  for (int first = 0; first < n; first += tile_depth) {
    for (int line = threadIdx.x / 4, k = threadIdx.x % 4 * 8; line < tile; line += 32) {
      reinterpret_cast<int4&>(rows[line][k]) =
          reinterpret_cast<const int4&>(a[(blockIdx.y * tile + line) * n + first + k]);
      reinterpret_cast<int4&>(columns[line][k]) =
          reinterpret_cast<const int4&>(b[(blockIdx.x * tile + line) * n + first + k]);
    }
    __syncthreads();
    for (int k = 0; k < tile_depth; k += 16) {
      unsigned left[2][4], right[2][4];
      for (int i = 0; i < 2; ++i) {
        load_matrices(left[i], &rows[down + 16 * i + lane % 16][k + lane / 16 * 8]);
        load_matrices(right[i], &columns[across + 16 * i + lane % 16][k + lane / 16 * 8]);
      }
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 4; ++j)
          multiply(sums[i][j], left[i], right[j / 2][j % 2], right[j / 2][j % 2 + 2]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 4; ++j)
      store_sums(c + (blockIdx.y * tile + down + 16 * i) * n + blockIdx.x * tile + across + 8 * j, n,
                 sums[i][j]);
}

/// The simplest: a warp has 16 by 8 sums, and takes its factors from global memory.
__global__ void direct(const half* a, const half* b, float* c, int n) {
  const int lane = threadIdx.x % 32, row = blockIdx.y * 16, column = (blockIdx.x * 4 + threadIdx.x / 32) * 8;
  const auto* left = reinterpret_cast<const unsigned*>(a + (row + lane / 4) * n) + lane % 4;
  const auto* right = reinterpret_cast<const unsigned*>(b + (column + lane / 4) * n) + lane % 4;
  float sums[4] = {};
  for (int k = 0; k < n / 2; k += 8)
    multiply(sums, {left[k], left[k + 4 * n], left[k + 4], left[k + 4 * n + 4]}, right[k], right[k + 4]);
  store_sums(c + row * n + column, n, sums);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int n = std::atoi(argv[2]);
  const auto value_at = [](unsigned index) { return static_cast<float>(index * 2654435761U >> 20 & 7) - 3; };
  std::vector<half> factors(2 * n * n);
  for (std::size_t index = 0; index < factors.size(); ++index) factors[index] = value_at(index);
  std::vector<float> got(n * n);
  half* a = nullptr;
  float* c = nullptr;
  if (cudaMalloc(&a, factors.size() * sizeof(half)) || cudaMalloc(&c, got.size() * sizeof(float)) ||
      cudaMemcpy(a, factors.data(), factors.size() * sizeof(half), cudaMemcpyHostToDevice))
    return 2;
  if (std::string_view(argv[1]) == "staged") {
    staged<<<dim3(n / tile, n / tile), 128>>>(a, a + n * n, c, n);
  } else {
    direct<<<dim3(n / 32, n / 16), 128>>>(a, a + n * n, c, n);
  }
  if (cudaMemcpy(got.data(), c, got.size() * sizeof(float), cudaMemcpyDeviceToHost)) return 2;
  bool is_right = true;
  for (int row = 0; row < n; ++row) {
    const int column = row * 37 % n;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += value_at(row * n + k) * value_at((n + column) * n + k);
    is_right &= got[row * n + column] == sum;
  }
  std::puts(is_right ? "ok" : "wrong");
}
