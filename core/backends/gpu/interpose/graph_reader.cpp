#include "backends/gpu/interpose/graph_reader.hpp"

#include <array>
#include <set>

namespace heisen::gpu {
namespace {

using Work = decltype(mirror::Graph::Node::work);

Work read_copy(CUgraphNode handle) {
  CUDA_MEMCPY3D copy{};
  if (REAL(cuGraphMemcpyNodeGetParams)(handle, &copy) != CUDA_SUCCESS || copy.Height > 1 || copy.Depth > 1 ||
      copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY ||
      copy.srcY + copy.srcZ + copy.dstY + copy.dstZ != 0)
    return mirror::Graph::Unknown{};
  const auto address = [](CUmemorytype type, const void* host, CUdeviceptr device) -> mirror::Address {
    return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<mirror::Address>(host) : device;
  };
  return mirror::Graph::Copy{address(copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes,
                             address(copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes,
                             copy.WidthInBytes};
}

Work read_fill(CUgraphNode handle) {
  CUDA_MEMSET_NODE_PARAMS fill{};
  if (REAL(cuGraphMemsetNodeGetParams)(handle, &fill) != CUDA_SUCCESS || fill.height > 1 ||
      fill.elementSize == 0)
    return mirror::Graph::Unknown{};
  return mirror::Graph::Fill{{fill.dst, fill.width * fill.elementSize}, fill.value, fill.elementSize};
}

Work read_other(CUgraphNode handle, CUgraphNodeType type, ReadGraph& graph) {
  CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
  CUdeviceptr freed = 0;
  if (type == CU_GRAPH_NODE_TYPE_EMPTY) return mirror::Graph::Nothing{};
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) return read_copy(handle);
  if (type == CU_GRAPH_NODE_TYPE_MEMSET) return read_fill(handle);
  if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
      REAL(cuGraphMemAllocNodeGetParams)(handle, &allocation) == CUDA_SUCCESS)
    return mirror::Graph::Allocate{{allocation.dptr, allocation.bytesize}};
  if (type == CU_GRAPH_NODE_TYPE_MEM_FREE &&
      REAL(cuGraphMemFreeNodeGetParams)(handle, &freed) == CUDA_SUCCESS)
    return mirror::Graph::Free{freed};
  graph.has_hidden_order = true;
  if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) return mirror::Graph::Nothing{};
  return mirror::Graph::Unknown{};
}

}  // namespace

void GraphReader::note_captured(CUstream stream, const cpu::HostCall& call, bool is_checked) {
  constexpr std::size_t most_kept = 1 << 15;
  CUstreamCaptureStatus status{};
  const CUgraphNode* last = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  if (m_calls.size() == most_kept) m_calls.clear();
  if (REAL(cuStreamGetCaptureInfo)(stream, &status, nullptr, nullptr, &last, &edges, &count) ==
          CUDA_SUCCESS &&
      status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1)
    m_calls[*last] = {call, is_checked};
}

mirror::Request GraphReader::read_kernel(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS parameters,
                                         bool& is_watched) {
  is_watched = m_provoker.hide_twin(parameters);
  auto* const portable = reinterpret_cast<CUfunction>(parameters.kern);
  Subjects::Entry& entry = m_subjects.of(m_program.kernel(
      parameters.func == nullptr || (!m_program.knows(parameters.func) && m_program.knows(portable))
          ? portable
          : parameters.func,
      nullptr));
  const auto captured = m_calls.find(handle);
  if (entry.kernel == nullptr || (captured != m_calls.end() && !captured->second.is_checked)) return {&entry};

  std::array<CUlaunchAttribute, 3> attributes{};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[2].id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
  const auto ask = [&](CUlaunchAttribute& attribute) {
    return REAL(cuGraphKernelNodeGetAttribute)(handle, attribute.id, &attribute.value) == CUDA_SUCCESS;
  };
  if (!ask(attributes[0]) || !ask(attributes[1]) ||
      (ask(attributes[2]) && attributes[2].value.deviceUpdatableKernelNode.deviceUpdatable != 0) ||
      (parameters.ctx != nullptr && parameters.ctx != current_context()))
    return {&entry};

  const Launch launch{
      entry.function,
      {parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ, parameters.blockDimX,
       parameters.blockDimY, parameters.blockDimZ, parameters.sharedMemBytes, nullptr, attributes.data(), 2},
      parameters.kernelParams,
      parameters.extra};
  mirror::Request request = m_subjects.describe(entry, launch);
  // Whether a node's grid counts blocks or clusters is not documented.
  if (request.launch.kernel == nullptr || request.launch.grid != launch.grid()) return {&entry};
  request.resident_blocks = Subjects::resident_blocks(entry, request.launch);
  return request;
}

void GraphReader::add_node(CUgraphNode handle, std::vector<std::size_t> after, ReadGraph& to) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
  REAL(cuGraphNodeGetType)(handle, &type);
  CUgraph child = nullptr;
  if (type == CU_GRAPH_NODE_TYPE_GRAPH && REAL(cuGraphChildGraphNodeGetGraph)(handle, &child) == CUDA_SUCCESS)
    return add_graph(child, after, to);
  mirror::Graph::Node node{.after = std::move(after)};
  if (const auto call = m_calls.find(handle); call != m_calls.end()) node.call = call->second.call;
  bool is_watched = false;
  if (CUDA_KERNEL_NODE_PARAMS kernel{}; type == CU_GRAPH_NODE_TYPE_KERNEL &&
                                        REAL(cuGraphKernelNodeGetParams)(handle, &kernel) == CUDA_SUCCESS) {
    node.work = read_kernel(handle, kernel, is_watched);
    to.kernel_nodes[handle] = to.nodes.size();
  } else {
    node.work = read_other(handle, type, to);
  }
  to.nodes.push_back(std::move(node));
  to.is_watched.push_back(is_watched);
}

// An edge that lets a kernel start early counts as a whole one.
void GraphReader::add_graph(CUgraph graph, const std::vector<std::size_t>& after, ReadGraph& to) {
  std::size_t node_count = 0, edge_count = 0;
  bool is_read = REAL(cuGraphGetNodes)(graph, nullptr, &node_count) == CUDA_SUCCESS &&
                 REAL(cuGraphGetEdges)(graph, nullptr, nullptr, nullptr, &edge_count) == CUDA_SUCCESS;
  std::vector<CUgraphNode> handles(node_count), sources(edge_count), targets(edge_count);
  std::vector<CUgraphEdgeData> kinds(edge_count);
  is_read = is_read &&
            (node_count == 0 || REAL(cuGraphGetNodes)(graph, handles.data(), &node_count) == CUDA_SUCCESS) &&
            (edge_count == 0 || REAL(cuGraphGetEdges)(graph, sources.data(), targets.data(), kinds.data(),
                                                      &edge_count) == CUDA_SUCCESS);
  if (!is_read) {
    to.has_hidden_order = true;
    handles.clear();
    edge_count = 0;
  }

  struct Place {
    std::size_t number = 0, waits_for = 0;
    std::vector<CUgraphNode> successors{};
    std::vector<std::size_t> after{};
  };
  std::unordered_map<CUgraphNode, Place> places;
  for (std::size_t number = 0; number < handles.size(); ++number) places[handles[number]].number = number;
  for (std::size_t edge = 0; edge < edge_count; ++edge) {
    places[sources[edge]].successors.push_back(targets[edge]);
    ++places[targets[edge]].waits_for;
  }
  std::set<std::size_t> ready;
  for (const auto& [handle, place] : places)
    if (place.waits_for == 0) ready.insert(place.number);

  mirror::Graph::Node end{.after = after};
  if (!is_read) end.work = mirror::Graph::Unknown{};
  while (!ready.empty()) {
    CUgraphNode handle = handles[ready.extract(ready.begin()).value()];
    const Place& place = places[handle];
    add_node(handle, place.after.empty() ? after : place.after, to);
    if (place.successors.empty()) end.after.push_back(to.nodes.size() - 1);
    for (CUgraphNode successor : place.successors) {
      places[successor].after.push_back(to.nodes.size() - 1);
      if (--places[successor].waits_for == 0) ready.insert(places[successor].number);
    }
  }
  to.nodes.push_back(std::move(end));
  to.is_watched.push_back(false);
}

bool GraphReader::set_kernel(ReadGraph& graph, CUgraphNode handle,
                             const CUDA_KERNEL_NODE_PARAMS& parameters) {
  const auto node = graph.kernel_nodes.find(handle);
  if (node == graph.kernel_nodes.end() || graph.context != current_context()) return false;
  bool is_watched = false;
  graph.nodes[node->second].work = read_kernel(handle, parameters, is_watched);
  graph.is_watched[node->second] = is_watched;
  return true;
}

ReadGraph GraphReader::read(CUgraph graph) {
  ReadGraph result;
  result.context = current_context();
  add_graph(graph, {}, result);
  return result;
}

}  // namespace heisen::gpu
