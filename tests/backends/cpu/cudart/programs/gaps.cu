// What follows a launch that cannot be executed. Each case is correct on a GPU, but for the lines that are
// marked.
#include "cases.cuh"

constexpr int count = 32;

/// The register is not modelled.
__device__ inline void read_counter() { asm volatile("{ .reg .u32 counter; mov.u32 counter, %pm0; }"); }

/// Writes each thread's own index.
__global__ void unmodelled(const int* in, int* out) {
  read_counter();
  out[threadIdx.x] = in[threadIdx.x] + threadIdx.x;
}

__global__ void unmodelled_by_table(int** table) {
  read_counter();
  table[0][threadIdx.x] = threadIdx.x;
}

__global__ void scatter(const int* places, int* out) { out[places[threadIdx.x]] = threadIdx.x; }
__global__ void set_before(int* out, int end) { out[end - 1] = 1; }

__global__ void await_last(volatile int* flags) {
  while (flags[count - 1] == 0) {
  }
}

__global__ void sum_where(const int* wanted, const int* values, int* total) {
  if (wanted[threadIdx.x] == 0) *total += values[threadIdx.x];  // the race
}

namespace {

int* unwritten() {
  int* data = nullptr;
  CUDA(cudaMalloc(&data, count * sizeof(int)));
  return data;
}

int* lost(int* out = unwritten()) {
  unmodelled<<<1, count>>>(device_zeros(), out);
  return out;
}

void race_on_its_input_and_output() {
  int *in = device_zeros(), *out = unwritten();
  unmodelled<<<1, count>>>(in, out);
  sum_where<<<1, count>>>(in, out, device_zeros());
}

void race_after_the_host_has_looked() {
  fetch(lost());
  sum_where<<<1, count>>>(device_zeros(), device_zeros(), device_zeros());
}

void addresses() {
  int* out = unwritten();
  scatter<<<1, count>>>(lost(device_zeros()), out);
  scatter<<<1, count>>>(out, unwritten());
  EXPECT(fetch(out + 5) == 5);
}

void addresses_behind_a_pointer() {
  int *places = device_zeros(), *table = unwritten();
  CUDA(cudaMemcpy(table, &places, sizeof places, cudaMemcpyHostToDevice));
  unmodelled_by_table<<<1, count>>>(reinterpret_cast<int**>(table));
  scatter<<<1, count>>>(places, unwritten());
}

void addresses_through_the_host() {
  int places[count], *uploaded = unwritten();
  CUDA(cudaMemcpy(places, lost(), sizeof places, cudaMemcpyDeviceToHost));
  CUDA(cudaMemcpy(uploaded, places, sizeof places, cudaMemcpyHostToDevice));
  scatter<<<1, count>>>(uploaded, unwritten());
}

void addresses_in_managed_memory() {
  int* places = nullptr;
  CUDA(cudaMallocManaged(&places, count * sizeof(int)));
  scatter<<<1, count>>>(lost(places), unwritten());
  CUDA(cudaDeviceSynchronize());
  EXPECT(places[5] == 5);
}

void sizes() {
  const int size = fetch(lost() + 5);
  int* out = unwritten();
  fill<<<1, size>>>(out, 1);
  set_before<<<1, 1>>>(out, size);
  if (fetch(out) != 1) std::abort();
}

void polling_kernel() {
  int *flags = device_zeros(), *in = device_zeros();
  await_last<<<2, 64, 0, new_stream()>>>(flags);
  unmodelled<<<1, count, 0, new_stream()>>>(in, flags);
  CUDA(cudaDeviceSynchronize());
}

void polling_host() {
  const int* out = lost();
  while (fetch(out + 5) == 0) {
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(race_on_its_input_and_output), CASE(race_after_the_host_has_looked), CASE(addresses),
                   CASE(addresses_behind_a_pointer), CASE(addresses_through_the_host),
                   CASE(addresses_in_managed_memory), CASE(sizes), CASE(polling_kernel), CASE(polling_host)});
}
