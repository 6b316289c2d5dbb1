#pragma once

#include <unordered_map>
#include <vector>

#include "backends/gpu/interpose/provoker.hpp"
#include "backends/gpu/interpose/subjects.hpp"

namespace heisen::gpu {

struct ReadGraph : mirror::Graph {
  CUcontext context = nullptr;
  std::vector<bool> is_watched{};  ///< By node: it launches a twin.
  std::unordered_map<CUgraphNode, std::size_t> kernel_nodes{};
  bool was_changed = false;  ///< Since it was read.
};

/// Asks the driver what a graph holds, whether it was captured or built by hand.
class GraphReader {
 public:
  GraphReader(Subjects& subjects, Program& program, const Provoker& provoker)
      : m_subjects(subjects), m_program(program), m_provoker(provoker) {}

  /// The call has just added a node to the stream's capture.
  void note_captured(CUstream stream, const cpu::HostCall& call, bool is_checked);
  ReadGraph read(CUgraph graph);
  /// False when the graph has no such node.
  bool set_kernel(ReadGraph& graph, CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS& parameters);

 private:
  /// Each adds nodes, of which the last follows all the others.
  void add_graph(CUgraph graph, const std::vector<std::size_t>& after, ReadGraph& to);
  void add_node(CUgraphNode handle, std::vector<std::size_t> after, ReadGraph& to);
  mirror::Request read_kernel(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS parameters, bool& is_watched);

  Subjects& m_subjects;
  Program& m_program;
  const Provoker& m_provoker;
  struct Captured {
    cpu::HostCall call;
    bool is_checked = true;
  };
  std::unordered_map<CUgraphNode, Captured> m_calls;
};

}  // namespace heisen::gpu
