// A graph is launched as a whole, so the device never shows the memory that a later node starts from. The
// nodes run here one after the other, on one private copy. That is exact for a node whose ancestors all ran
// whole. Any other node is mirrored only if no loaded value can steer it.
#pragma once

#include <vector>

#include "backends/gpu/mirror/graph.hpp"
#include "backends/gpu/mirror/launcher.hpp"

namespace heisen::mirror {

/// Gives an outcome for each node. `call` stands for those that have none of their own.
std::vector<Outcome> replay_graph(Replica& replica, Launcher& launcher, const Graph& graph,
                                  const Choices& choices, Stream stream, const cpu::HostCall& call);

}  // namespace heisen::mirror
