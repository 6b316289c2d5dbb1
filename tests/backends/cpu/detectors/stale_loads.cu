// Bugs that no order of threads shows, and only a stale load does. See rules/rule.cuh for the form.
#include <cuda/atomic>

#include "rules/rule.cuh"

using cuda::memory_order_acq_rel;
using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using cuda::memory_order_seq_cst;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
using BlockFlag = cuda::atomic_ref<int, cuda::thread_scope_block>;

constexpr int rounds = 16;

// rule peterson: shared-race error
template <bool Fixed>
__global__ void peterson(Memory memory) {
  __shared__ int wants[2], turn, total;
  if (threadIdx.x == 0) wants[0] = wants[1] = turn = total = 0;
  __syncthreads();
  const int me = threadIdx.x / 32, other = 1 - me;
  constexpr auto store = Fixed ? memory_order_seq_cst : memory_order_release;
  constexpr auto load = Fixed ? memory_order_seq_cst : memory_order_acquire;
  for (int round = 0; round < rounds && threadIdx.x % 32 == 0; ++round) {
    BlockFlag(wants[me]).store(1, store);
    BlockFlag(turn).store(other, store);
    while (BlockFlag(wants[other]).load(load) != 0 && BlockFlag(turn).load(load) == other) {
    }
    total += 1;  // BUG
    BlockFlag(wants[me]).store(0, memory_order_release);
  }
  __syncthreads();
  if (threadIdx.x == 0) memory.out[0] = total;
}

// rule last_of_deque: global-race error
// The owner of a deque takes from its bottom and a thief from its top, and both may get one item.
template <bool Fixed>
__global__ void last_of_deque(Memory memory) {
  constexpr int items = 2;
  const int deque = blockIdx.x / 2;
  Flag stolen(memory.flags[2 * deque]), popped(memory.flags[2 * deque + 1]);
  const auto fence = [] {
    cuda::atomic_thread_fence(Fixed ? memory_order_seq_cst : memory_order_acq_rel, cuda::thread_scope_device);
  };
  int taken = -1;
  if (blockIdx.x % 2 == 0) {
    popped.store(1, memory_order_relaxed);
    fence();
    int top = stolen.load(memory_order_relaxed);
    if (top < items - 1 ||
        (top == items - 1 && stolen.compare_exchange_strong(top, items, memory_order_relaxed)))
      taken = items - 1;
  } else {
    for (int attempt = 0; attempt < items; ++attempt) {
      int top = stolen.load(memory_order_acquire);
      fence();
      if (top < items - popped.load(memory_order_acquire) &&
          stolen.compare_exchange_strong(top, top + 1, memory_order_relaxed))
        taken = top;
    }
  }
  if (taken >= 0) memory.out[items * deque + taken] = 1 + blockIdx.x;  // BUG
}

// rule hazard_pointer: global-race error
// A reader announces itself and looks again. The writer retires the node, and reuses it if nobody has
// announced.
template <bool Fixed>
__global__ void hazard_pointer(Memory memory) {
  const int node = blockIdx.x / 2;
  int *is_retired = &memory.flags[2 * node], *is_in_use = is_retired + 1;
  const bool reads = blockIdx.x % 2 == 0;
  atomicExch(reads ? is_in_use : is_retired, 1);
  if (Fixed) __threadfence();
  if (atomicAdd(reads ? is_retired : is_in_use, 0) != 0) return;
  if (reads) memory.out[node] = memory.data[node];  // BUG
  if (!reads) memory.data[node] = 1;                // BUG
}

// rule relaxed_slot: global-race error
// A relaxed flag does not bring the number of the slot that the other block has taken.
template <bool Fixed>
__global__ void relaxed_slot(Memory memory) {
  const int pair = blockIdx.x / 2;
  Flag next(memory.flags[2 * pair]), is_set(memory.flags[2 * pair + 1]);
  int slot = 0;
  if (blockIdx.x % 2 == 0) {
    next.store(1, memory_order_relaxed);
    is_set.store(1, memory_order_release);
  } else {
    while (is_set.load(Fixed ? memory_order_acquire : memory_order_relaxed) == 0) {
    }
    slot = next.load(memory_order_relaxed);
  }
  memory.out[2 * pair + slot] = 1 + blockIdx.x;  // BUG
}

int main(int argc, char** argv) {
  return run_rule(argc, argv,
                  {RULE(peterson, 1, 64), RULE(last_of_deque, 32, 1), RULE(hazard_pointer, 8, 1),
                   RULE(relaxed_slot, 8, 1)});
}
