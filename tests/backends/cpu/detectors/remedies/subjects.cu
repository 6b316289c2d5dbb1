// Racy programs, and the edits that each must be given. A comment "fix: PLACE ACTION" marks the line of one,
// and a subject with none must get no remedy. The test makes the edits, and builds this again. Usage: PROGRAM
// SUBJECT
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstring>

constexpr int threads = 128, words = 1 << 16;

// subject missing_barrier
__global__ void missing_barrier(int* out, int*) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[threads - 1 - threadIdx.x];  // fix: before insert-barrier
}

// subject within_a_warp
__global__ void within_a_warp(int* out, int*) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[threadIdx.x ^ 1];  // fix: before insert-warp-barrier
}

// subject unrolled_tree
__global__ void unrolled_tree(int* out, int*) {
  __shared__ int sums[threads];
  const int t = threadIdx.x;
  sums[t] = t;
  __syncthreads();
#pragma unroll
  for (int step = threads / 2; step > 0; step /= 2) {
    if (t < step) {
      sums[t] += sums[t + step];
    }  // fix: after insert-barrier
  }
  if (t == 0) *out = sums[0];
}

// subject both_ways_in_a_loop
__global__ void both_ways_in_a_loop(int* out, int* in) {
  __shared__ int tile[threads];
  int sum = 0;
  for (int round = 0; round < blockDim.x / 32; ++round) {
    tile[threadIdx.x] = in[round] + threadIdx.x;
    for (int i = 0; i < 8; ++i)  // fix: before insert-barrier
      sum += tile[i * 16];       // fix: after insert-barrier
  }
  out[threadIdx.x] = sum;
}

// subject tree_on_one_line
__global__ void tree_on_one_line(int* out, int*) {
  __shared__ int sums[threads];
  sums[threadIdx.x] = threadIdx.x;
  __syncthreads();
  for (int half = threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];  // fix: after insert-barrier
  }
  if (threadIdx.x == 0) *out = sums[0];
}

// subject in_two_arms
__global__ void in_two_arms(int* out, int*) {
  __shared__ int tile[threads];
  if (threadIdx.x < 32) {
    tile[threadIdx.x] = threadIdx.x;
  } else {
    out[threadIdx.x] = tile[threadIdx.x % 32];
  }
}

#define SWAP(tile, at, value) tile[at] = value, value = tile[threads - 1 - (at)]

// subject within_one_line
__global__ void within_one_line(int* out, int*) {
  __shared__ int tile[threads];
  int value = threadIdx.x;
  SWAP(tile, threadIdx.x, value);
  out[threadIdx.x] = value;
}

// subject cleared_and_updated
__global__ void cleared_and_updated(int* out, int*) {
  __shared__ int bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  bins[threadIdx.x / 32] += threadIdx.x;  // fix: before insert-barrier, at make-atomic
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x % 4];
}

__device__ __forceinline__ int mirror_image(int* tile, int value) {
  tile[threadIdx.x] = value;
  return tile[threads - 1 - threadIdx.x];
}

__global__ void calls_it_in_a_branch(int* out, int* tile) {
  if (threadIdx.x == 0) *out = mirror_image(tile, 1);
}

// subject helper_of_others_too
__global__ void helper_of_others_too(int* out, int* tile) {
  out[threadIdx.x] = mirror_image(tile, threadIdx.x);
}

// subject wider_in_a_later_launch
__global__ void wider_in_a_later_launch(int* out, int* data) {
  const int at = blockIdx.x * threads + threadIdx.x;
  data[at] = at;
  out[at] = data[(at + 64) % (gridDim.x * threads)];
}

// subject loop_without_braces
__global__ void loop_without_braces(int* out, int*) {
  for (int step = blockDim.x / 2; step > 0; step /= 2)
    if (threadIdx.x < step) out[threadIdx.x] += out[threadIdx.x + step] + 1;  // fix: after insert-barrier
}

// subject merged_stores
__global__ void merged_stores(int* out, int* in) {
  __shared__ int tile[threads], other_tile[threads];
  if (threadIdx.x < 100)
    tile[threadIdx.x] = in[threadIdx.x];
  else
    tile[threadIdx.x] = 0;
  other_tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = other_tile[threadIdx.x ^ 1] + tile[threadIdx.x ^ 32];  // fix: before insert-barrier
}

// subject cleared_by_one
__global__ void cleared_by_one(int* out, int*) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  if (threadIdx.x % 3 == 1)  // fix: before insert-barrier
    atomicAdd(&total, 1);
  __syncthreads();
  out[threadIdx.x] = total;
}

__device__ __noinline__ int neighbour(int* tile, int value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  return tile[(threadIdx.x + 32) % threads];
}

// subject helper_called_twice
__global__ void helper_called_twice(int* out, int*) {
  __shared__ int tile[threads];
  const int first = neighbour(tile, threadIdx.x);
  out[threadIdx.x] = neighbour(tile, first);  // fix: before insert-barrier
}

// subject large_grid
__global__ void large_grid(int* out, int* in) {
  __shared__ int tile[threads];
  int sum = 0;
  for (int i = 0; i < 100; ++i) sum += in[i];
  tile[threadIdx.x] = sum;
  out[blockIdx.x * threads + threadIdx.x] = tile[threads - 1 - threadIdx.x];  // fix: before insert-barrier
}

__device__ __forceinline__ void put(int* to, int value) { *to = value; }
__device__ __forceinline__ int get(const int* from) { return *from; }

// subject ticket
__global__ void ticket(int* out, int* scratch) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    put(scratch + 32 + blockIdx.x, blockIdx.x);
    is_last = atomicAdd(scratch, 1) == gridDim.x - 1;  // fix: before insert-fence, after insert-fence
  }
  __syncthreads();
  if (is_last && threadIdx.x == 0) printf("the last block\n");
  if (is_last && threadIdx.x < gridDim.x) out[threadIdx.x] = get(scratch + 32 + threadIdx.x);
}

// subject ticket_for_a_block
__global__ void ticket_for_a_block(int* out, int* scratch) {
  __shared__ bool is_last;
  scratch[32 + blockIdx.x * threads + threadIdx.x] = threadIdx.x;
  if (threadIdx.x == 0) {                  // fix: before insert-barrier
    is_last = atomicAdd(scratch, 1) == 3;  // fix: before insert-fence, after insert-fence
  }
  __syncthreads();
  if (is_last) out[threadIdx.x] = scratch[32 + threadIdx.x * 4];
}

// subject lock
__global__ void lock(int* out, int* mutex) {
  if (threadIdx.x != 0) return;
  while (atomicCAS(mutex, 0, 1) != 0) {
  }
  __threadfence();
  out[0] = 3 * out[0] + blockIdx.x;
  atomicExch(mutex, 0);  // fix: before insert-fence
}

// subject plain_update
__global__ void plain_update(int* out, int*) {
  out[threadIdx.x % 4] += 2;  // fix: at make-atomic
}

// subject drawn_slot
__global__ void drawn_slot(int* out, int* cursor) {
  int slot = *cursor;
  *cursor = slot + 1;  // fix: at make-atomic
  out[threadIdx.x] = slot;
}

// subject running_maximum
__global__ void running_maximum(int* best, int*) {
  const int value = threadIdx.x * 37 % 101;
  if (value > *best) *best = value;  // fix: at make-atomic
}

// subject narrow_scope
__global__ void narrow_scope(int* out, int*) {
  atomicAdd_block(out, 1);  // fix: at widen-scope
}

// subject copy_in_flight
__global__ void copy_in_flight(int* out, int* in) {
  __shared__ int tile[threads];
  __pipeline_memcpy_async(&tile[threadIdx.x], in + threadIdx.x, sizeof(int));
  __pipeline_commit();
  __syncthreads();  // fix: before insert-wait
  out[threadIdx.x] = tile[threads - 1 - threadIdx.x];
}

// subject one_element_for_two
__global__ void one_element_for_two(int* out, int*) {
  for (int row = 0; row < 4; ++row) {
    out[threadIdx.x + row * 100] = threadIdx.x;
  }
}

// subject only_in_a_branch
__global__ void only_in_a_branch(int* out, int*) {
  __shared__ int tile[threads];
  if (threadIdx.x % 2 == 0) {
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = tile[threads - 2 - threadIdx.x];
  }
}

// subject across_blocks
__global__ void across_blocks(int* out, int* data) {
  const int i = blockIdx.x * threads + threadIdx.x;
  data[i] = i;
  out[i] = data[(i + threads) % (gridDim.x * threads)];
}

__global__ void fill(int* out, int value) { out[threadIdx.x] = value + threadIdx.x; }

cudaStream_t one, other;

void wait_for(cudaStream_t ahead, cudaStream_t behind) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, ahead);
  cudaStreamWaitEvent(behind, event);
}

// subject two_streams
void two_streams(int* out) {
  for (int round = 0; round < 2; ++round) {
    fill<<<1, threads, 0, one>>>(out, 1);    // fix: before order-streams
    fill<<<1, threads, 0, other>>>(out, 2);  // fix: before order-streams
  }
}

// subject chunks_of_their_own
void chunks_of_their_own(int* out) {
  for (int* chunk = out; chunk < out + 3 * threads; chunk += threads) {
    cudaMemsetAsync(chunk, 0, threads * sizeof(int), one);
    fill<<<1, threads, 0, other>>>(chunk, 2);  // fix: before order-streams
  }
}

// subject freed_too_soon
void freed_too_soon() {
  int* buffer = nullptr;
  cudaMallocAsync(&buffer, threads * sizeof(int), one);
  cudaStreamSynchronize(one);
  fill<<<1, threads, 0, other>>>(buffer, 2);
  cudaFreeAsync(buffer, one);  // fix: before order-streams
}

// subject used_after_its_free
void used_after_its_free() {
  int* freed = nullptr;
  cudaMallocAsync(&freed, threads * sizeof(int), one);
  cudaStreamSynchronize(one);
  cudaFreeAsync(freed, one);
  fill<<<1, threads, 0, other>>>(freed, 2);
}

// subject host_reads_early
int host_reads_early(int* out) {
  int *pinned = nullptr, sum = 0;
  cudaMallocHost(&pinned, threads * sizeof(int));
  fill<<<1, threads>>>(out, 1);
  cudaMemcpyAsync(pinned, out, threads * sizeof(int), cudaMemcpyDeviceToHost);
  for (int i = 0; i < threads; ++i) {  // fix: before insert-wait
    sum += pinned[i];
  }
  return sum;
}

// subject host_reads_in_a_loop_head
void host_reads_in_a_loop_head() {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, threads * sizeof(int));
  *pinned = 0;
  for (int round = 0; round < 2 && *pinned < 5; ++round) {
    fill<<<1, threads>>>(pinned, round);  // fix: after insert-wait
  }
}

int main(int argc, char** argv) {
  struct Subject {
    const char* name;
    void (*kernel)(int*, int*);
    int blocks;
  };
#define SUBJECT(kernel, blocks) \
  Subject { #kernel, kernel, blocks }
  int *out = nullptr, *scratch = nullptr;
  for (int** buffer : {&out, &scratch}) {
    if (argc != 2 || cudaMalloc(buffer, words * sizeof(int)) || cudaMemset(*buffer, 0, words * sizeof(int)))
      return 2;
  }
  for (const Subject subject : {SUBJECT(missing_barrier, 1),
                                SUBJECT(within_a_warp, 1),
                                SUBJECT(unrolled_tree, 1),
                                SUBJECT(both_ways_in_a_loop, 1),
                                SUBJECT(tree_on_one_line, 1),
                                SUBJECT(in_two_arms, 1),
                                SUBJECT(within_one_line, 1),
                                SUBJECT(cleared_and_updated, 1),
                                SUBJECT(helper_of_others_too, 1),
                                SUBJECT(wider_in_a_later_launch, 1),
                                SUBJECT(wider_in_a_later_launch, 2),
                                SUBJECT(ticket_for_a_block, 4),
                                SUBJECT(loop_without_braces, 1),
                                SUBJECT(merged_stores, 1),
                                SUBJECT(running_maximum, 1),
                                SUBJECT(cleared_by_one, 1),
                                SUBJECT(helper_called_twice, 1),
                                SUBJECT(large_grid, 512),
                                SUBJECT(ticket, 8),
                                SUBJECT(lock, 4),
                                SUBJECT(plain_update, 2),
                                SUBJECT(drawn_slot, 1),
                                SUBJECT(narrow_scope, 2),
                                SUBJECT(copy_in_flight, 1),
                                SUBJECT(one_element_for_two, 1),
                                SUBJECT(only_in_a_branch, 1),
                                SUBJECT(across_blocks, 4)}) {
    if (std::strcmp(argv[1], subject.name) == 0) subject.kernel<<<subject.blocks, threads>>>(out, scratch);
  }
  if (cudaStreamCreate(&one) || cudaStreamCreate(&other)) return 2;
  if (std::strcmp(argv[1], "two_streams") == 0) two_streams(out);
  if (std::strcmp(argv[1], "chunks_of_their_own") == 0) chunks_of_their_own(out);
  if (std::strcmp(argv[1], "freed_too_soon") == 0) freed_too_soon();
  if (std::strcmp(argv[1], "used_after_its_free") == 0) used_after_its_free();
  if (std::strcmp(argv[1], "host_reads_early") == 0) host_reads_early(out);
  if (std::strcmp(argv[1], "host_reads_in_a_loop_head") == 0) host_reads_in_a_loop_head();
  int tickets = 0;
  if (cudaDeviceSynchronize() || cudaMemcpy(&tickets, scratch, sizeof tickets, cudaMemcpyDeviceToHost))
    return 1;
  std::printf("%d\nok\n", tickets);
}
