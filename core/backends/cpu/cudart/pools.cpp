// The pools behind stream-ordered memory.
#include <fmt/format.h>

#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen;
using namespace heisen::cudart;

namespace {

PoolAttribute pool_attribute(Context& context, cudaMemPoolAttr attribute) {
  require(attribute >= cudaMemPoolReuseFollowEventDependencies);
  if (attribute > cudaMemPoolAttrUsedMemHigh)
    give_up_on(context, fmt::format("pool attribute {}", static_cast<int>(attribute)));
  return static_cast<PoolAttribute>(attribute);
}

/// The switches are ints, and the other attributes have 64 bits.
bool is_switch(PoolAttribute attribute) { return attribute < PoolAttribute::release_threshold; }

// The host has one NUMA node, and managed memory lives in one place whichever is preferred.
cpu::MemoryKind kind_in_pool(const cudaMemLocation& location, cudaMemAllocationType type) {
  require(location.type <= cudaMemLocationTypeHostNuma);
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
  if (type == cudaMemAllocationTypeManaged) return cpu::MemoryKind::managed;
  require(type == cudaMemAllocationTypePinned && location.type != cudaMemLocationTypeInvalid);
  return location.type == cudaMemLocationTypeDevice ? cpu::MemoryKind::device : cpu::MemoryKind::pinned;
}

std::uint64_t& graph_memory_attribute(Context& context, int device, cudaGraphMemAttributeType attribute) {
  require_device(device);
  auto& memory = context.allocations.graph_memory();
  if (attribute == cudaGraphMemAttrUsedMemHigh) return memory.used_at_most;
  if (attribute == cudaGraphMemAttrReservedMemHigh) return memory.reserved_at_most;
  require(attribute == cudaGraphMemAttrUsedMemCurrent || attribute == cudaGraphMemAttrReservedMemCurrent);
  return memory.bytes;
}

}  // namespace

extern "C" {

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Context& context) {
    require_device(device);
    required(pool) = handle_of(context.pools.default_pool());
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api([&](Context& context) {
    require_device(device);
    required(pool) = handle_of(context.pools.current());
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return api([&](Context& context) {
    require_device(device);
    context.pools.make_current(id_of(pool));
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                                     cudaMemAllocationType type) {
  return api([&](Context& context) {
    required(pool) = handle_of(context.pools.default_pool(kind_in_pool(required(location), type)));
  });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return api([&](Context& context) {
    required(pool) = handle_of(context.pools.current(kind_in_pool(required(location), type)));
  });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return api([&](Context& context) {
    context.pools.make_current(id_of(pool), kind_in_pool(required(location), type));
  });
}

// No other process can get hold of a pool, so the handle types change nothing. Nor does the usage, which only
// permits a call that is a gap.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api([&](Context& context) {
    require(properties != nullptr);
    const cpu::MemoryKind kind = kind_in_pool(properties->location, properties->allocType);
    required(pool) = handle_of(context.pools.create(kind, properties->maxSize));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api([&](Context& context) { context.pools.destroy(id_of(pool)); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&](Context& context) {
    const PoolAttribute which = pool_attribute(context, attribute);
    context.pools.set(
        id_of(pool), which,
        is_switch(which) ? required(static_cast<int*>(value)) : required(static_cast<std::uint64_t*>(value)));
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&](Context& context) {
    const PoolAttribute which = pool_attribute(context, attribute);
    const std::uint64_t found = context.pools.get(id_of(pool), which);
    if (is_switch(which)) {
      required(static_cast<int*>(value)) = static_cast<int>(found);
    } else {
      required(static_cast<std::uint64_t*>(value)) = found;
    }
  });
}

// These two would give back memory that is kept for reuse, and none is.
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_kept*/) {
  return api([&](Context& context) { context.pools.require_pool(id_of(pool)); });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return api([&](Context&) { require_device(device); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return api([&](Context& context) {
    required(static_cast<std::uint64_t*>(value)) = graph_memory_attribute(context, device, attribute);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  return api([&](Context& context) {
    std::uint64_t& mark = graph_memory_attribute(context, device, attribute);
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
    require(required(static_cast<std::uint64_t*>(value)) == 0);
    mark = 0;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses, size_t count) {
  return api([&](Context& context) {
    const bool can_close = context.pools.kind_of(id_of(pool)) == cpu::MemoryKind::pinned &&
                           context.pools.get(id_of(pool), PoolAttribute::used) == 0;
    for (size_t i = 0; i < count; ++i) {
      cudaMemAccessDesc access = required(accesses++);
      const bool closes = can_close && access.flags == cudaMemAccessFlagsProtNone;
      if (closes) access.flags = cudaMemAccessFlagsProtReadWrite;
      require_device_access(context, &access, 1);
      context.pools.set_open_to_device(id_of(pool), !closes);
    }
  });
}

}  // extern "C"
