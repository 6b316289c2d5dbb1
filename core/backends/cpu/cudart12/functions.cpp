#include "backends/cpu/cudart12/functions.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <map>

#include "backends/cpu/cudart/api.hpp"
#include "backends/cpu/cudart/generated.hpp"
#include "backends/cpu/cudart12/properties.hpp"
#include "backends/cpu/device/model.hpp"

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);

namespace heisen::cudart12 {
namespace {

/// They differ, and the back end lacks them anyway. Listed, they stay gaps when it gains CUDA 13's.
constexpr std::array<std::string_view, 6> prefixes_of_gaps = {
    "cudaMemcpyBatchAsync", "cudaMemcpy3DBatchAsync", "cudaImportExternal",
    "cudaExternalMemory",   "cudaSignalExternal",     "cudaWaitExternal"};

template <int version>
cudaError_t get_version(int* result) {
  const cudaError_t error = cudaRuntimeGetVersion(result);
  if (error == cudaSuccess) *result = version;
  return error;
}

/// CUDA 13 has only added to the end of the struct.
cudaError_t get_pointer_attributes(void* result, const void* pointer) {
  cudaPointerAttributes is{};
  const cudaError_t error = cudaPointerGetAttributes(result != nullptr ? &is : nullptr, pointer);
  if (error == cudaSuccess)
    std::memcpy(result, &is, offsetof(cudaPointerAttributes, hostPointer) + sizeof is.hostPointer);
  return error;
}

/// And to the ends of these two.
template <class Description>
constexpr std::size_t older_bytes = offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);
template <>
constexpr std::size_t older_bytes<cudaResourceViewDesc> = offsetof(cudaResourceViewDesc, lastLayer) +
                                                          sizeof(unsigned);

template <class Description>
const Description* lengthened(const void* older, Description&& room) {
  return older != nullptr ? static_cast<Description*>(std::memcpy(&room, older, older_bytes<Description>))
                          : nullptr;
}

cudaError_t create_older_texture(cudaTextureObject_t* texture, const void* resource,
                                 const cudaTextureDesc* sampling, const void* view) {
  return cudaCreateTextureObject(texture, lengthened(resource, cudaResourceDesc{}), sampling,
                                 lengthened(view, cudaResourceViewDesc{}));
}

cudaError_t create_older_surface(cudaSurfaceObject_t* surface, const void* resource) {
  return cudaCreateSurfaceObject(surface, lengthened(resource, cudaResourceDesc{}));
}

template <class Description, cudaError_t (*get)(Description*, cudaTextureObject_t)>
cudaError_t get_older_description(void* result, cudaTextureObject_t object) {
  Description is{};
  const cudaError_t error = get(result != nullptr ? &is : nullptr, object);
  if (error == cudaSuccess) std::memcpy(result, &is, older_bytes<Description>);
  return error;
}

cudaMemLocation location_of(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

cudaError_t advise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of(device));
}

cudaError_t prefetch(const void* pointer, size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_of(device), 0, stream);
}

cudaError_t capture_status(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return cudaStreamGetCaptureInfo(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                         cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, nullptr, count);
}

cudaError_t update_capture(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, nullptr, count, flags);
}

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                     cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}

template <auto change>
cudaError_t change_plain_edges(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                               size_t count) {
  return change(graph, from, to, nullptr, count);
}

cudaError_t get_plain_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

template <auto get>
cudaError_t get_neighbours(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return get(node, nodes, nullptr, count);
}

bool is_within(dim3 size, const auto& limits) {
  return size.x - 1 < limits[0] && size.y - 1 < limits[1] && size.z - 1 < limits[2];
}

/// CUDA 12 has an error of its own for a grid or a block of an impossible shape.
template <auto launch, class Kernel>
cudaError_t launch_shaped(Kernel kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                          cudaStream_t stream) {
  const cudaError_t error = launch(kernel, grid, block, arguments, shared_bytes, stream);
  const bool is_possible = is_within(grid, cpu::model::grid_extent) &&
                           is_within(block, cpu::model::block_extent) &&
                           block.x * block.y * block.z <= cpu::model::threads_per_block;
  if (error != cudaErrorInvalidValue || is_possible) return error;
  return cudart::last_error() = cudaErrorInvalidConfiguration;
}

template <auto function>
struct PerThread;

template <class... Parameters, cudaError_t (*function)(Parameters...)>
struct PerThread<function> {
  static cudaError_t call(Parameters... arguments) {
    const cudart::PerThreadDefault scope;
    return function(arguments...);
  }
};

class Differences {
 public:
  Differences() {
    add<get_properties>("cudaGetDeviceProperties");
    add<get_properties>("cudaGetDeviceProperties_v2");
    add<get_pointer_attributes>("cudaPointerGetAttributes");
    add<create_older_texture>("cudaCreateTextureObject");
    add<create_older_surface>("cudaCreateSurfaceObject");
    add<get_older_description<cudaResourceDesc, cudaGetTextureObjectResourceDesc>>(
        "cudaGetTextureObjectResourceDesc");
    add<get_older_description<cudaResourceDesc, cudaGetSurfaceObjectResourceDesc>>(
        "cudaGetSurfaceObjectResourceDesc");
    add<get_older_description<cudaResourceViewDesc, cudaGetTextureObjectResourceViewDesc>>(
        "cudaGetTextureObjectResourceViewDesc");
    add_on_stream<launch_shaped<cudaLaunchKernel, const void*>>("cudaLaunchKernel");
    add_on_stream<launch_shaped<__cudaLaunchKernel, cudaKernel_t>>("__cudaLaunchKernel");

    // CUDA 13 gave the plain name to what was the newest form.
    add<advise>("cudaMemAdvise");
    add<cudaMemAdvise>("cudaMemAdvise_v2");
    add_on_stream<prefetch>("cudaMemPrefetchAsync");
    add_on_stream<cudaMemPrefetchAsync>("cudaMemPrefetchAsync_v2");
    add_on_stream<capture_status>("cudaStreamGetCaptureInfo");
    add_on_stream<capture_info>("cudaStreamGetCaptureInfo_v2");
    add_on_stream<cudaStreamGetCaptureInfo>("cudaStreamGetCaptureInfo_v3");
    add_on_stream<update_capture>("cudaStreamUpdateCaptureDependencies");
    add_on_stream<cudaStreamUpdateCaptureDependencies>("cudaStreamUpdateCaptureDependencies_v2");
    add<add_node>("cudaGraphAddNode");
    add<cudaGraphAddNode>("cudaGraphAddNode_v2");
    add<change_plain_edges<cudaGraphAddDependencies>>("cudaGraphAddDependencies");
    add<cudaGraphAddDependencies>("cudaGraphAddDependencies_v2");
    add<change_plain_edges<cudaGraphRemoveDependencies>>("cudaGraphRemoveDependencies");
    add<cudaGraphRemoveDependencies>("cudaGraphRemoveDependencies_v2");
    add<get_plain_edges>("cudaGraphGetEdges");
    add<cudaGraphGetEdges>("cudaGraphGetEdges_v2");
    add<get_neighbours<cudaGraphNodeGetDependencies>>("cudaGraphNodeGetDependencies");
    add<cudaGraphNodeGetDependencies>("cudaGraphNodeGetDependencies_v2");
    add<get_neighbours<cudaGraphNodeGetDependentNodes>>("cudaGraphNodeGetDependentNodes");
    add<cudaGraphNodeGetDependentNodes>("cudaGraphNodeGetDependentNodes_v2");
    add<cudaEventElapsedTime>("cudaEventElapsedTime_v2");

    add<cudaDeviceReset>("cudaThreadExit");
    add<cudaDeviceSynchronize>("cudaThreadSynchronize");
    add<cudaDeviceGetLimit>("cudaThreadGetLimit");
    add<cudaDeviceSetLimit>("cudaThreadSetLimit");
    add<cudaDeviceGetCacheConfig>("cudaThreadGetCacheConfig");
    add<cudaDeviceSetCacheConfig>("cudaThreadSetCacheConfig");
  }

  std::optional<const void*> find(std::string_view name) const {
    const auto found = m_functions.find(name);
    return found != m_functions.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  template <auto function>
  void add(const std::string& name) {
    m_functions[name] = reinterpret_cast<const void*>(function);
  }

  template <auto function>
  void add_on_stream(const std::string& name) {
    add<function>(name);
    add<PerThread<function>::call>(name + "_ptsz");
  }

  std::map<std::string, const void*, std::less<>> m_functions;
};

}  // namespace

std::optional<const void*> function_named(std::string_view name, bool is_late) {
  static const Differences& differences =
      *new Differences;  // A library may be loaded while the process exits.
  if (name == "cudaRuntimeGetVersion")
    return reinterpret_cast<const void*>(is_late ? get_version<12090> : get_version<12040>);
  if (std::ranges::any_of(prefixes_of_gaps,
                          [&](std::string_view prefix) { return name.starts_with(prefix); }))
    return nullptr;
  return differences.find(name);
}

}  // namespace heisen::cudart12
