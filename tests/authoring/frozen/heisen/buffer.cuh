#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace heisen {

/// A view of device memory that the engine owns. Copy it freely, into lambdas and kernels too.
template <class T>
class Buffer {
 public:
  __host__ __device__ Buffer(T* data, std::size_t size) : m_data(data), m_size(size) {}

  __host__ __device__ T* data() const { return m_data; }
  __host__ __device__ std::size_t size() const { return m_size; }
  __host__ __device__ T* begin() const { return m_data; }
  __host__ __device__ T* end() const { return m_data + m_size; }
  __device__ T& operator[](std::size_t index) const { return m_data[index]; }

  /// The same bytes as elements of another type, such as float2 as float for an oracle.
  template <class Other>
  auto as() const {
    using Element = std::conditional_t<std::is_const_v<T>, const Other, Other>;
    return Buffer<Element>(reinterpret_cast<Element*>(m_data), m_size * sizeof(T) / sizeof(Other));
  }

  Buffer slice(std::size_t first, std::size_t count) const {
    if (first > m_size || count > m_size - first) throw std::out_of_range("a slice lies outside its buffer");
    return {m_data + first, count};
  }

 private:
  T* m_data;
  std::size_t m_size;
};

/// The calling thread's number in a one-dimensional grid.
__device__ inline int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

/// How many blocks of `block_size` threads it takes to cover `threads`.
constexpr unsigned blocks_for(std::size_t threads, unsigned block_size) {
  return static_cast<unsigned>((threads + block_size - 1) / block_size);
}

/// Throws for a CUDA error. In a set-up or a trial, that ends the variant with a message.
inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(cudaGetErrorName(status)) + ": " + cudaGetErrorString(status));
}

}  // namespace heisen
