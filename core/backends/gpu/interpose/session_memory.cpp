// What happens to an allocation. Poison and guard bands go by the plan, in every phase.
#include <limits>

#include "backends/gpu/interpose/session.hpp"
#include "protocol/gpu_libraries.hpp"

namespace heisen::gpu {
namespace {

/// What NVIDIA's libraries allocate for themselves is left alone.
bool is_nvidias_call(const void* caller) { return protocol::is_gpu_library(library_at(caller)); }

}  // namespace

void Session::add_allocation(const Allocation& allocation) {
  begin_work();
  const std::optional<std::uint8_t> poison = m_provoker.next_poison();
  m_allocations.add(allocation, poison);
  use_mirror([&](Mirroring& mirroring) {
    mirroring.allocated(*m_allocations.find(allocation.address), poison, {});
  });
}

CUresult Session::allocate(CUdeviceptr* address, std::size_t bytes, const void* caller,
                           const std::function<CUresult(std::size_t)>& real) {
  if (address == nullptr || bytes == 0 || bytes > std::numeric_limits<std::size_t>::max() / 2 ||
      is_nvidias_call(caller))
    return real(bytes);
  std::unique_lock lock(m_mutex);
  Allocation allocation{.bytes = bytes, .guarded = m_provoker.plan().features.has(protocol::Feature::guards)};
  lock.unlock();
  if (const CUresult error = real(bytes + 2 * allocation.band()); error != CUDA_SUCCESS) return error;
  allocation.address = *address += allocation.band();
  lock.lock();
  add_allocation(allocation);
  return CUDA_SUCCESS;
}

void Session::adopt(CUdeviceptr address, std::size_t bytes, const void* caller) {
  if (bytes == 0 || is_nvidias_call(caller)) return;
  const std::lock_guard lock(m_mutex);
  add_allocation({.address = address, .bytes = bytes, .call = "cuMemAllocPitch"});
}

// The mirror hears of a free before the driver, which may give the address to another thread at once.
CUresult Session::release(CUdeviceptr address) {
  if (address != 0)
    mirrored(CUDA_SUCCESS, [&](Mirroring& mirroring) {
      mirroring.mirror().free(address, {"cuMemFree", {}, true});
    });
  std::unique_lock lock(m_mutex);
  if (const Allocation* found = m_allocations.find(address)) {
    const Allocation allocation = *found;
    if (allocation.guarded) {
      // Freeing waits for the device anyway.
      lock.unlock();
      const OwnCalls own_calls(allocation.context);
      const CUresult result = REAL(cuCtxSynchronize)();
      lock.lock();
      observe(result);
      if (auto damage = m_allocations.check_bands(allocation)) m_provoker.add_band_damage(std::move(*damage));
    }
    m_allocations.remove(address);
    address -= allocation.band();
  }
  lock.unlock();
  return after_wait(REAL(cuMemFree)(address));
}

void Session::after_stream_allocation(CUdeviceptr address, std::size_t bytes, const void* caller,
                                      CUstream stream) {
  if (bytes == 0 || is_capturing(stream) || is_nvidias_call(caller)) return;
  const std::lock_guard lock(m_mutex);
  begin_work();
  m_allocations.add({.address = address, .bytes = bytes, .call = "cuMemAllocAsync"}, std::nullopt);
  const std::optional<std::uint8_t> poison = forget_contents(address, bytes, stream);
  use_mirror(
      [&](Mirroring& mirroring) { mirroring.allocated(*m_allocations.find(address), poison, stream); });
}

// Memory that is given back is poisoned at once, as its next owner might overwrite it at once.
void Session::before_stream_release(CUdeviceptr& address, CUstream stream) {
  enqueued(CUDA_SUCCESS, "", stream, false, [&](mirror::Mirror& mirror, const mirror::Call& call) {
    mirror.free(address, {"cuMemFreeAsync", call.stream});
  });
  const std::lock_guard lock(m_mutex);
  const Allocation* found = m_allocations.find(address);
  if (found == nullptr) return;
  const Allocation allocation = *found;
  m_allocations.remove(address);
  if (const OwnCalls own_calls; !is_capturing(stream)) forget_contents(address, allocation.bytes, stream);
  address -= allocation.band();
}

std::optional<std::uint8_t> Session::forget_contents(CUdeviceptr buffer, std::size_t bytes, CUstream stream) {
  if (!m_attentive.load(std::memory_order_relaxed)) return std::nullopt;
  const std::lock_guard lock(m_mutex);
  const std::optional<std::uint8_t> poison = m_provoker.next_poison();
  if (poison) REAL(cuMemsetD8Async)(buffer, *poison, bytes, stream);
  return poison;
}

void Session::name_buffer(CUdeviceptr buffer, std::size_t element_bytes, const char* name) {
  const std::lock_guard lock(m_mutex);
  if (Allocation* allocation = m_allocations.find(buffer)) {
    allocation->name = name;
    allocation->element_bytes = element_bytes;
  }
}

void Session::widen_to_bands(CUdeviceptr& address, std::size_t& bytes) {
  const std::lock_guard lock(m_mutex);
  const Allocation* allocation = m_allocations.find(address);
  if (allocation == nullptr) return;
  address -= allocation->band();
  if (bytes == allocation->bytes) bytes += 2 * allocation->band();
}

void Session::narrow_to_allocation(CUdeviceptr pointer, CUdeviceptr* start, std::size_t* bytes) {
  const std::lock_guard lock(m_mutex);
  const Allocation* allocation = m_allocations.around(pointer);
  if (allocation == nullptr || !allocation->guarded) return;
  if (start != nullptr) *start = allocation->address;
  if (bytes != nullptr) *bytes = allocation->bytes;
}

void Session::before_export(CUdeviceptr address) {
  const std::lock_guard lock(m_mutex);
  use_mirror([](Mirroring& mirroring) { mirroring.mirror().share_memory(); });
  if (const Allocation* allocation = m_allocations.around(address);
      allocation != nullptr && allocation->guarded)
    m_journal.error(
        "the program shares memory with another process, which guard bands would shift; leave guards out of "
        "--provoke");
  publish_news();
}

}  // namespace heisen::gpu
