// The runtime's structs and enumerations that several calls take, in the context's terms.
#pragma once

#include "backends/cpu/context/attributes.hpp"
#include "backends/cpu/context/transfers.hpp"
#include "backends/cpu/cudart/api.hpp"

namespace heisen::cudart {

Direction direction_of(cudaMemcpyKind kind);
/// In arrays.cpp. It gives up on compressed and video formats.
cpu::TexelFormat format_of(Context& context, const cudaChannelFormatDesc& channels);
Transfer plan_copy_3d(Context& context, const cudaMemcpy3DParms& copy, const HostCall& call);
Attribute attribute_of(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);

/// The edges may be null.
EdgeKind edge_at(const cudaGraphEdgeData* edges, std::size_t index);

/// These give up on what is not modelled, such as a partial edge in a capture.
Nodes nodes_of(Context& context, const cudaGraphNode_t* nodes, const cudaGraphEdgeData* edges,
               std::size_t count);
void require_device_pool(Context& context, const cudaMemPoolProps& properties);
void require_device_access(Context& context, const cudaMemAccessDesc* accesses, std::size_t count);

}  // namespace heisen::cudart
