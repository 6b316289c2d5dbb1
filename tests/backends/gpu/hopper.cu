// usage: hopper NAME [unfenced]. Correct kernels with Hopper's instructions and textures. Each prints ok or
// wrong, and exits 77 on a card that is not a Hopper.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

constexpr int threads = 128;

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// A 64x16 matrix of ones times a 16x8 one.
__global__ void multiply_ones(int* out) {
  constexpr unsigned short half_one = 0x3C00;
  __shared__ alignas(128) unsigned short ones[64 * 16];
  for (int i = threadIdx.x; i < 64 * 16; i += threads) ones[i] = half_one;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const std::uint64_t matrix = shared_address(ones) >> 4 | 8ULL << 16 | 16ULL << 32;
  float d[4] = {};
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "l"(matrix));
  asm volatile("wgmma.commit_group.sync.aligned;");
  out[threads + threadIdx.x] = 1;  // An access while the product is in flight.
  asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
  out[threadIdx.x] = static_cast<int>(d[0] + d[1] + d[2] + d[3]) - 64 + threadIdx.x;
}

__global__ void copy_tensor(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ alignas(128) int tile[threads];
  __shared__ std::uint64_t arrived;
  const unsigned barrier = shared_address(&arrived);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(sizeof tile));
    asm volatile(
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2}], "
        "[%3];" ::"r"(shared_address(tile)),
        "l"(&map), "r"(0), "r"(barrier)
        : "memory");
  }
  __syncthreads();
  for (int done = 0, polls = 0; done == 0 && polls < 1000; ++polls)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  out[threadIdx.x] = tile[threadIdx.x];
}

/// With `fences_all` false, the last warp stores late, and after the only fence.
__global__ void store_tensor(const __grid_constant__ CUtensorMap map, bool fences_all) {
  __shared__ alignas(128) int tile[threads];
  const bool is_late = threadIdx.x >= threads - 32;
  if (!is_late) tile[threadIdx.x] = threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (is_late) tile[threadIdx.x] = threadIdx.x;
  if (fences_all) asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(&map), "r"(0),
               "r"(shared_address(tile))
               : "memory");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__global__ void __cluster_dims__(2) swap_in_cluster(int* out) {
  __shared__ int received[threads / 2];
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned other = cluster.block_rank() ^ 1;
  cluster.sync();
  cluster.map_shared_rank(received, other)[threadIdx.x] = other * blockDim.x + threadIdx.x;
  cluster.sync();
  out[blockIdx.x * blockDim.x + threadIdx.x] = received[threadIdx.x];
}

__global__ void fetch_texture(cudaTextureObject_t texture, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

CUtensorMap tensor_of(int* data) {
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  CUtensorMap map{};
  const cuuint64_t extent = threads, no_stride = 0;
  const cuuint32_t box = threads, step = 1;
  reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, data, &extent, &no_stride, &box, &step,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

cudaTextureObject_t texture_of(int* data) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<int>(), threads * sizeof(int)};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

}  // namespace

int main(int argc, char** argv) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  if (major != 9) return 77;
  std::vector<int> counting(threads), result(threads);
  std::iota(counting.begin(), counting.end(), 0);
  int *in = nullptr, *out = nullptr;
  cudaMalloc(&in, threads * sizeof(int));
  cudaMalloc(&out, 2 * threads * sizeof(int));
  cudaMemcpy(in, counting.data(), threads * sizeof(int), cudaMemcpyHostToDevice);

  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "wgmma") multiply_ones<<<1, threads>>>(out);
  if (name == "tensor-copy") copy_tensor<<<1, threads>>>(tensor_of(in), out);
  if (name == "tensor-store") store_tensor<<<1, threads>>>(tensor_of(out), argc == 2);
  if (name == "cluster") swap_in_cluster<<<2, threads / 2>>>(out);
  if (name == "texture") fetch_texture<<<1, threads>>>(texture_of(in), out);
  cudaMemcpy(result.data(), out, threads * sizeof(int), cudaMemcpyDeviceToHost);
  std::puts(result == counting ? "ok" : "wrong");
}
