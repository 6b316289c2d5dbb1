// alloca, and atomics on 128 bits.
#include <alloca.h>

#include "rule.cuh"

__device__ __noinline__ int sum_of_squares(int count) {
  volatile int* squares = static_cast<int*>(alloca(count * sizeof(int)));
  int sum = 0;
  for (int index = 0; index < count; ++index) squares[index] = index * index;
  for (int index = 0; index < count; ++index) sum += squares[index];
  return sum;
}

// rule alloca_around_calls: clean
__global__ void alloca_around_calls(Memory memory) {
  const int count = 1 + rank() % 7;
  volatile int* sums = static_cast<int*>(alloca(count * sizeof(int)));
  for (int index = 0; index < count; ++index) sums[index] = sum_of_squares(index + 1);
  for (int index = 0; index < count; ++index) {
    if (sums[index] != index * (index + 1) * (2 * index + 1) / 6) __trap();
  }
}

// rule restored_stack: clean
__global__ void restored_stack(Memory memory) {
  for (int round = 0; round < 100; ++round) {
    asm volatile(
        "{ .reg .u64 saved, bytes; stacksave.u64 saved; alloca.u64 bytes, 4096; st.local.u32 [bytes+4092], "
        "1; stackrestore.u64 saved; }");
  }
}

// rule alloca_overrun: out-of-bounds error
template <bool Fixed>
__global__ void alloca_overrun(Memory memory) {
  const int count = 1 + rank() % 7;
  volatile int* own = static_cast<int*>(alloca(count * sizeof(int)));
  own[!Fixed && count == 3 ? count : 0] = 1;  // BUG
}

// rule alloca_unwritten: uninitialized-read error
template <bool Fixed>
__global__ void alloca_unwritten(Memory memory) {
  volatile int* own = static_cast<int*>(alloca((2 + rank()) * sizeof(int)));
  own[0] = 1;
  memory.out[rank()] = own[Fixed ? 0 : 1] + 1;  // BUG
}

struct alignas(16) Pair {
  long long up, down;
};

// rule wide_retry_loop: clean
__global__ void wide_retry_loop(Memory memory) {
  auto* pair = reinterpret_cast<Pair*>(memory.data);
  for (Pair expected{};;) {
    const Pair found = atomicCAS(pair, expected, Pair{expected.up + 1, expected.down - 1});
    if (found.up != -found.down) __trap();
    if (found.up == expected.up) break;
    expected = found;
  }
  __syncthreads();
  if (rank() != 0) return;
  // Equal in one half is not equal.
  if (atomicCAS(pair, Pair{64, 0}, Pair{}).down != -64 || atomicExch(pair, Pair{1, 2}).up != 64 ||
      pair->down != 2)
    __trap();
}

// rule wide_exchange_beside_load: global-race error
template <bool Fixed>
__global__ void wide_exchange_beside_load(Memory memory) {
  auto* pair = reinterpret_cast<Pair*>(memory.data);
  long long low = 0, high = 0;
  if (rank() == 0) atomicExch(pair, Pair{1, 2});  // BUG
  if (rank() == 32 && !Fixed) high = pair->down;  // BUG
  if (rank() == 32 && Fixed) {
    asm volatile("{ .reg .b128 both; ld.relaxed.gpu.b128 both, [%2]; mov.b128 {%0, %1}, both; }"
                 : "=l"(low), "=l"(high)
                 : "l"(pair));
  }
  memory.out[rank()] = static_cast<int>(high - 2 * low);
}

// rule wide_exchange_of_unwritten: uninitialized-read error
template <bool Fixed>
__global__ void wide_exchange_of_unwritten(Memory memory) {
  auto* pair = reinterpret_cast<Pair*>(memory.fresh);
  pair->up = 1;
  const Pair old = atomicExch(pair, Pair{1, 2});  // BUG
  memory.out[0] = static_cast<int>((Fixed ? old.up : old.down) * 3);
}

int main(int argc, char** argv) {
  return run_rule(argc, argv,
                  {CLEAN(alloca_around_calls, 2, 40), CLEAN(restored_stack, 1, 32),
                   RULE(alloca_overrun, 1, 32), RULE(alloca_unwritten, 1, 32), CLEAN(wide_retry_loop, 1, 64),
                   RULE(wide_exchange_beside_load, 1, 64), RULE(wide_exchange_of_unwritten, 1, 1)});
}
