// Making a graph's nodes, and what a graph may be used for. One that allocates or frees may be used for less.
#pragma once

#include "backends/cpu/context/context.hpp"

namespace heisen::context {

/// Kernels are in launches.hpp, and copies and memsets in transfers.hpp.
Operation host_node(std::function<void()> function, const cpu::HostCall& call);
Operation event_node(Context& context, NodeType type, EventId event, const cpu::HostCall& call);
/// A graph that is moved is the parent's from then on. Any other is copied.
Operation child_node(Context& context, GraphId child, bool moves, const cpu::HostCall& call);
/// These two are for a node that is about to be added to that graph. The first sets Operation::memory.
Operation allocation_node(Context& context, GraphId graph, std::size_t bytes, const cpu::HostCall& call);
Operation free_node(Context& context, GraphId graph, cpu::Address address, const cpu::HostCall& call);

/// In an instantiated graph a copy may only change from one row of bytes to another.
void replace_in_instance(Graph& whole, NodeId node, const Operation& operation);

/// In a capture, no other edge is modelled.
void require_full_dependency(Context& context, EdgeKind edge);

struct InstanceOptions {
  bool frees_on_launch = false;  ///< What the last launch left allocated.
  bool for_device = false;       ///< Only restricts the graph here: a kernel's own launch of it is a gap.
  unsigned long long flags = 0;  ///< The face's, for it to read back.
};
ExecutableId instantiate(Context& context, GraphId graph, const InstanceOptions& options);

}  // namespace heisen::context
