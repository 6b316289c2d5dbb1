// usage: hazards NAME [fixed]. Bugs with Hopper's asynchronous instructions that give the right result on a
// card left to itself. Each prints ok or wrong, and exits 77 on another card. A comment marks the line to
// name.
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

constexpr int threads = 128, results = 2 * threads;

#define PTX(text) asm volatile(text ::: "memory")
#define SEND(to, tile)                                                                  \
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), \
               "r"(shared_address(tile)), "n"(threads * sizeof(int))                    \
               : "memory")
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
#define MULTIPLY(matrix, transposed)                                                                 \
  asm volatile(                                                                                      \
      "wgmma.fence.sync.aligned;"                                                                    \
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, %5, %5;" \
      "wgmma.commit_group.sync.aligned;"                                                             \
      : SUMS                                                                                         \
      : "l"(matrix), "n"(transposed)                                                                 \
      : "memory")

__device__ unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__global__ void unfenced_copy(int* out, bool fixed) {
  __shared__ alignas(128) int tile[threads];
  tile[threadIdx.x] = blockIdx.x * threads + threadIdx.x;
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (fixed) PTX("fence.proxy.async;");
  SEND(out + blockIdx.x * threads, tile);  // unfenced-copy
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

/// The wait leaves one store in flight, which is one too many for a single tile.
__global__ void refilled_source(int* out, bool fixed) {
  __shared__ alignas(128) int tiles[2][threads];
  for (int round = 0; round < 2; ++round) {
    int* tile = tiles[fixed ? round : 0];
    __nanosleep(5000);
    tile[threadIdx.x] = round * threads + threadIdx.x;
    PTX("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x == 0) SEND(out + round * threads, tile);
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1;");
    __syncthreads();
  }
  PTX("cp.async.bulk.wait_group.read 0;");
}

/// One warpgroup multiplies zeros, and the other clears the tile and overwrites it, swizzled and transposed.
/// In a cluster, a shared address has more bits than a descriptor keeps.
template <bool Fenced, bool Waits>
__global__ void __cluster_dims__(2) __launch_bounds__(2 * threads, 1) products(int* out, bool fixed) {
  __shared__ alignas(1024) int tile[512];
  const std::uint64_t matrix = shared_address(tile) >> 4 | 64ULL << 32 | 1ULL << 62;
  float d[4] = {};
  if (threadIdx.x >= threads) {
    PTX("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int value = 0; value < 2; ++value) {
      for (int index = threadIdx.x - threads; index < 512; index += threads) tile[index] = value;
      if (Fenced || fixed) PTX("fence.proxy.async;");
      PTX("bar.sync 1;");
      if (value == 0) PTX("bar.sync 1;");
      __nanosleep(2000);
    }
  } else {
    PTX("setmaxnreg.inc.sync.aligned.u32 232; bar.sync 1;");
    MULTIPLY(matrix, 1);  // product
    if (Waits || fixed) asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    PTX("bar.sync 1; bar.sync 1;");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  }
  if (blockIdx.x == 1) out[threadIdx.x] = threadIdx.x + static_cast<int>(d[0] + d[1] + d[2] + d[3]);
}

/// The hardware drops the write silently.
__global__ void __cluster_dims__(2) exited_block(int* out, bool fixed) {
  __shared__ int inbox[threads];
  PTX("barrier.cluster.arrive; barrier.cluster.wait;");
  if (blockIdx.x == 1) {
    for (int nap = 0; nap < 200; ++nap) __nanosleep(1000);
    static_cast<int*>(__cluster_map_shared_rank(inbox, 0))[threadIdx.x] = 1;  // exited-block
  }
  out[blockIdx.x * threads + threadIdx.x] = blockIdx.x * threads + threadIdx.x;
  if (fixed) PTX("barrier.cluster.arrive; barrier.cluster.wait;");
}

__global__ void count_up(int* values) {
  cudaTriggerProgrammaticLaunchCompletion();
  values[threadIdx.x] = threadIdx.x;
}

__global__ void copy_early(const int* values, int* out, bool fixed) {
  if (fixed) cudaGridDependencySynchronize();
  out[threadIdx.x] = values[threadIdx.x];
}

}  // namespace

int main(int argc, char** argv) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  if (major != 9) return 77;
  const std::string_view name = argc > 1 ? argv[1] : "";
  const bool fixed = argc > 2;
  int* out = nullptr;
  cudaMalloc(&out, 2 * results * sizeof(int));
  cudaMemset(out, 0, 2 * results * sizeof(int));

  if (name == "unfenced-copy") unfenced_copy<<<2, threads>>>(out, fixed);
  if (name == "refilled-source") refilled_source<<<1, threads>>>(out, fixed);
  if (name == "unfenced-product") products<false, true><<<2, 2 * threads>>>(out, fixed);
  if (name == "refilled-operand") products<true, false><<<2, 2 * threads>>>(out, fixed);
  if (name == "exited-block") exited_block<<<2, threads>>>(out, fixed);
  if (name == "early-launch") {
    cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, results, 0, nullptr, &early, 1};
    count_up<<<1, results>>>(out + results);
    cudaLaunchKernelEx(&config, copy_early, out + results, out, fixed);
  }
  std::vector<int> got(results);
  bool is_right = cudaMemcpy(got.data(), out, results * sizeof(int), cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int index = 0; index < results; ++index) is_right &= got[index] == index;
  std::puts(is_right ? "ok" : "wrong");
}
