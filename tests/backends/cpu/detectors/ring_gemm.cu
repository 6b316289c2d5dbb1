// A GEMM as Hopper's are written. A producer warp fills a ring of stages by tensor copies, two blocks of a
// cluster share B by multicast, and a warpgroup multiplies and sends each tile of sums out by a tensor copy.
//
// Usage: PROGRAM [STEP]. It then leaves out the fence, wait or barrier that KEPT names so. A comment "needs
// STEP" marks the lines at which that must be found.
#include <cuda_fp16.h>

#include <cstdio>
#include <type_traits>
#include <vector>

#include "rules/hopper.cuh"

constexpr int tile_m = 64, tile_n = 16, tile_k = 64, stages = 2;
constexpr int rows = 2 * tile_m - 8, columns = 2 * tile_n, depth = 3 * tile_k - 16,
              steps = (depth + tile_k - 1) / tile_k;

struct Omission {
  unsigned hash = 0;
};
__host__ __device__ constexpr unsigned hash_of(const char* name) {
  return *name == 0 ? 0 : hash_of(name + 1) * 31 + *name;
}
#define KEPT(step) (omitted.hash != std::integral_constant<unsigned, hash_of(#step)>::value)
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
#define MULTIPLY(a, b, adds)                                                                       \
  asm volatile(                                                                                    \
      "{ .reg .pred p; setp.ne.b32 p, %10, 0; wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 " \
      "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p, 1, 1, 0, 0; }"                                 \
      : SUMS                                                                                       \
      : "l"(describe(a, 16, 1024, 128)), "l"(describe(b, 16, 1024, 128)), "r"(adds)                \
      : "memory")
#define MULTICAST_BOX(to, map, x, y, barrier)                                                           \
  asm volatile(                                                                                         \
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster " \
      "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),                                      \
      "l"(map), "r"(x), "r"(y), "r"(shared_address(barrier)), "h"(std::uint16_t{3})                     \
      : "memory")
#define INIT(barrier, count) asm volatile("mbarrier.init.b64 [%0], %1;" ::"l"(barrier), "r"(count) : "memory")
#define ARRIVE_IN(barrier, rank)                                                                             \
  asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_block(barrier, rank)) \
               : "memory")

struct Maps {
  CUtensorMap a, b, c;
};

struct Ring {
  alignas(1024) half a[stages][tile_m][tile_k], b[stages][tile_n][tile_k];
  float sums[tile_m][tile_n];
  Mbarrier full[stages], empty[stages];
};

__device__ void produce(Ring& ring, const Maps& maps, Omission omitted) {
  const int own = static_cast<int>(blockIdx.x);
  for (int turn = 0; turn < columns / tile_n * steps; ++turn) {
    const int stage = turn % stages, k = turn % steps * tile_k, column = turn / steps * tile_n + own * 8;
    if (KEPT(empty_wait)) ring.empty[stage].wait((turn / stages + 1) % 2);
    ring.full[stage].expect(sizeof ring.a[0] + sizeof ring.b[0]);
    Mbarrier* full = ring.full + stage;
    LOAD_BOX(ring.a[stage], &maps.a, k, own * tile_m, full);  // needs empty_wait, full_wait, stage_wait
    MULTICAST_BOX(ring.b[stage][own * 8], &maps.b, k, column, full);  // needs cluster_start
  }
}

__device__ void consume(Ring& ring, const Maps& maps, Omission omitted) {
  const int thread = static_cast<int>(threadIdx.x);
  auto& sums = ring.sums;
  for (int column = 0, turn = 0; column < columns; column += tile_n) {
    float d[8];
    for (int step = 0; step < steps; ++step, ++turn) {
      const int stage = turn % stages;
      if (KEPT(full_wait)) ring.full[stage].wait(turn / stages % 2);
      if (KEPT(product_fence)) asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
      for (int k = 0; k < tile_k; k += 16) {
        const half *a = &ring.a[stage][0][k], *b = &ring.b[stage][0][k];
        MULTIPLY(a, b, step + k);  // needs product_fence, product_commit, last_wait
      }
      if (KEPT(product_commit)) PTX("wgmma.commit_group.sync.aligned;");
      if (KEPT(stage_wait)) PTX("wgmma.wait_group.sync.aligned 1;");
      if (step > 0 && thread < 2) ARRIVE_IN(ring.empty + (turn - 1) % stages, thread);
    }
    if (KEPT(last_wait)) asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    if (thread < 2) ARRIVE_IN(ring.empty + (turn - 1) % stages, thread);  // needs cluster_end

    if (KEPT(source_wait)) PTX("cp.async.bulk.wait_group.read 0;");
    if (KEPT(source_sync)) PTX("bar.sync 1, 128;");
    for (int sum = 0; sum < 8; ++sum)
      sums[thread / 32 * 16 + thread % 32 / 4 + sum / 2 % 2 * 8][sum / 4 * 8 + thread % 4 * 2 + sum % 2] =
          d[sum];
    if (KEPT(proxy_fence)) fence_proxy();
    if (KEPT(sums_sync)) PTX("bar.sync 1, 128;");
    if (thread != 0) continue;
    const unsigned row = blockIdx.x * tile_m;
    const CUtensorMap* c = &maps.c;
    STORE_BOX(c, column, row, sums);  // needs source_wait, source_sync, proxy_fence, sums_sync, end_wait
  }
  if (KEPT(end_wait)) PTX("cp.async.bulk.wait_group.read 0;");
}

__global__ void multiply(const __grid_constant__ Maps maps, Omission omitted) {
  __shared__ Ring ring;
  for (int stage = 0; stage < stages && threadIdx.x == 0; ++stage) {
    INIT(ring.full + stage, 1);  // needs init_fence
    INIT(ring.empty + stage, 2);
  }
  if (KEPT(init_fence)) PTX("fence.mbarrier_init.release.cluster;");
  if (KEPT(cluster_start)) PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
  if (threadIdx.x < 128) consume(ring, maps, omitted);
  if (threadIdx.x == 128) produce(ring, maps, omitted);
  if (KEPT(cluster_end)) sync_cluster();
}

template <class T>
Tensor upload(const std::vector<T>& values, CUtensorMapDataType type, unsigned width, unsigned box_width,
              unsigned box_height) {
  Tensor tensor{.type = type,
                .sizes = {width, values.size() / width},
                .strides = {width * sizeof(T)},
                .box = {box_width, box_height},
                .swizzle = sizeof(T) == 2 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE};
  cudaMalloc(&tensor.start, values.size() * sizeof(T));
  cudaMemcpy(tensor.start, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return tensor;
}

int main(int argc, char** argv) {
  const auto value_at = [](unsigned index) { return static_cast<float>(index * 2654435761U >> 20 & 7) - 3; };
  std::vector<half> a(rows * depth), b(columns * depth);
  std::vector<float> got(rows * columns), wanted(got);
  for (unsigned index = 0; index < a.size(); ++index) a[index] = value_at(index);
  for (unsigned index = 0; index < b.size(); ++index) b[index] = value_at(~index);
  for (unsigned index = 0; index < wanted.size(); ++index) {
    for (unsigned k = 0; k < depth; ++k)
      wanted[index] += value_at(index / columns * depth + k) * value_at(~(index % columns * depth + k));
  }
  const Tensor left = upload(a, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, depth, tile_k, tile_m),
               right = upload(b, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, depth, tile_k, 8),
               sums = upload(got, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, columns, tile_n, tile_m);
  Maps maps;
  if (left.encode(maps.a) != CUDA_SUCCESS || right.encode(maps.b) != CUDA_SUCCESS ||
      sums.encode(maps.c) != CUDA_SUCCESS)
    return 2;
  cudaLaunchAttribute pairs{cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{2, 160, 0, nullptr, &pairs, 1};
  if (cudaLaunchKernelEx(&config, multiply, maps, Omission{hash_of(argc > 1 ? argv[1] : "")}) !=
          cudaSuccess ||
      cudaMemcpy(got.data(), sums.start, got.size() * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess)
    return 1;
  std::puts(got == wanted ? "ok" : "wrong");
}
