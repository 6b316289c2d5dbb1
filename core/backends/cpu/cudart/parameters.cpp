#include "backends/cpu/cudart/parameters.hpp"

#include <cstring>

#include "backends/cpu/context/arrays.hpp"
#include "backends/cpu/context/graph_rules.hpp"

namespace heisen::cudart {
namespace {

Region region_at(const cudaPitchedPtr& memory, cudaPos at, cudaExtent extent) {
  require(memory.ptr != nullptr);
  // A pitch or a height says nothing where there is only one row or slice.
  if (at.y + extent.height > 1 && extent.width <= memory.pitch) require(at.x + extent.width <= memory.pitch);
  if (at.z + extent.depth > 1) require(at.y + extent.height <= memory.ysize);
  const std::size_t slice_pitch = memory.pitch * memory.ysize;
  return {address_of(memory.ptr) + at.z * slice_pitch + at.y * memory.pitch + at.x, memory.pitch,
          slice_pitch};
}

}  // namespace

Direction direction_of(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, Error::invalid_copy_direction);
  return static_cast<Direction>(kind);
}

Transfer plan_copy_3d(Context& context, const cudaMemcpy3DParms& copy, const HostCall& call) {
  // Beside an array, the runtime counts its elements. The driver always counts bytes.
  const auto unit_of = [&](cudaArray_t array) -> std::size_t {
    return array != nullptr && OnBehalfOf::call() == nullptr
               ? context.textures.arrays.at(id_of(array)).shape.format.bytes()
               : 1;
  };
  const std::size_t unit = std::max(unit_of(copy.srcArray), unit_of(copy.dstArray));
  require(copy.srcArray == nullptr || copy.dstArray == nullptr ||
          unit_of(copy.srcArray) == unit_of(copy.dstArray));
  require(copy.extent.width <= SIZE_MAX / unit);
  const Shape shape{copy.extent.width * unit, copy.extent.height, copy.extent.depth};
  const Direction direction = direction_of(copy.kind);
  const auto side = [&](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos at, bool writes) {
    if (array == nullptr) return region_at(memory, at, {shape.width, shape.rows, shape.slices});
    require(memory.ptr == nullptr);
    return region_in_array(context, {id_of(array), at.x * unit, at.y, at.z}, shape, writes, direction, call);
  };
  const Region to = side(copy.dstArray, copy.dstPtr, copy.dstPos, true);
  return plan_copy(context, to, side(copy.srcArray, copy.srcPtr, copy.srcPos, false), shape, direction, call);
}

Attribute attribute_of(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  Attribute attribute{static_cast<unsigned>(id)};
  std::memcpy(attribute.value.data(), &value, sizeof attribute.value);
  return attribute;
}

EdgeKind edge_at(const cudaGraphEdgeData* edges, std::size_t index) {
  return edges != nullptr ? EdgeKind{edges[index].from_port, edges[index].to_port, edges[index].type}
                          : EdgeKind{};
}

Nodes nodes_of(Context& context, const cudaGraphNode_t* nodes, const cudaGraphEdgeData* edges,
               std::size_t count) {
  Nodes ids;
  for (std::size_t i = 0; i < count; ++i) {
    ids.push_back(id_of(required(nodes++)));
    require_full_dependency(context, edge_at(edges, i));
  }
  return ids;
}

void require_device_pool(Context& context, const cudaMemPoolProps& properties) {
  require(properties.allocType != cudaMemAllocationTypeInvalid &&
          properties.location.type != cudaMemLocationTypeInvalid);
  if (properties.allocType != cudaMemAllocationTypePinned ||
      properties.location.type != cudaMemLocationTypeDevice)
    give_up_on(context, "a graph's allocation of host or managed memory (cudaMemPoolProps)");
  require_device(properties.location.id);
}

void require_device_access(Context& context, const cudaMemAccessDesc* accesses, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const cudaMemAccessDesc& access = required(accesses++);
    require_device(access.location.id);
    if (access.location.type != cudaMemLocationTypeDevice || access.flags != cudaMemAccessFlagsProtReadWrite)
      give_up_on(context, "a change in who may access a pool (cudaMemAccessDesc)");
  }
}

}  // namespace heisen::cudart
