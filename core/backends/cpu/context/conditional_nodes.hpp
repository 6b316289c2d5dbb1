// Conditional graph nodes. Their bodies are graphs of their own in the table, until an executable graph
// copies them.
#pragma once

#include "backends/cpu/context/context.hpp"

namespace heisen::context {

cpu::Address create_condition(Context& context, GraphId graph, std::optional<std::uint32_t> initial,
                              const cpu::HostCall& call);
/// For a node that is about to be added to that graph. Its bodies start out empty.
Operation conditional_node(Context& context, GraphId graph, cpu::Address condition,
                           cpu::Conditional::Kind kind, unsigned bodies, const cpu::HostCall& call);
/// A copy that holds its bodies. Refuses a body with a node that it may not have, and a condition that no
/// node reads.
Graph with_bodies(Context& context, const Graph& graph);
void destroy_bodies(Context& context, const Operation& operation);

}  // namespace heisen::context
