#include "backends/cpu/context/attributes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/context/computations.hpp"
#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/device/model.hpp"

namespace heisen::context {
namespace {

enum LaunchAttribute : std::uint8_t {
  padding = 0,
  access_policy_window = 1,
  cooperative = 2,
  synchronization_policy = 3,
  cluster_size = 4,
  cluster_scheduling = 5,
  programmatic_serialization = 6,
  programmatic_event = 7,
  priority = 8,
  domain_map = 9,
  domain = 10,
  preferred_cluster_size = 11,
  launch_completion_event = 12,
  device_updatable = 13,
  launch_carveout = 14,
  nvlink_scheduling = 16,
  portable_cluster_size = 17,
  shared_memory_mode = 18,
};

enum FunctionAttribute : std::uint8_t {
  dynamic_shared_limit = 8,
  function_carveout = 9,
  cluster_must_be_set = 10,
  required_cluster_width = 11,
  required_cluster_depth = 13,
  large_clusters_allowed = 14,
  function_cluster_scheduling = 15,
};

constexpr std::string_view only_places_clusters = "it chooses the multiprocessors of a cluster's blocks";

/// Empty when the value asks for nothing but what a launch does anyway.
std::string unmodelled_request(const Attribute& attribute) {
  const bool is_set = attribute.value[0] != 0;
  switch (attribute.number) {
    case preferred_cluster_size:
      return std::ranges::max(attribute.value) > 1 ? "a preferred size of clusters" : "";
    case portable_cluster_size: return is_set ? "modes for the size of clusters" : "";
    case programmatic_event:
    case launch_completion_event: return "an event of a graph node's launch";
    // Between domains, a fence must have system scope. The map's first byte is the default domain's.
    case domain_map: return (attribute.value[0] & 0xFF) != 0 ? "memory synchronisation domains" : "";
    case domain: return is_set ? "memory synchronisation domains" : "";
    case device_updatable: return is_set ? "graph nodes that the device updates" : "";
    case shared_memory_mode: return is_set ? "modes of shared memory" : "";
    default: return "an attribute that it does not know";
  }
}

void require_no_effect(Context& context, const Attribute& attribute) {
  if (!why_launch_ignores(attribute.number).empty()) return;
  if (const std::string what = unmodelled_request(attribute); !what.empty())
    give_up_on(context, fmt::format("{} (launch attribute {})", what, attribute.number));
}

}  // namespace

std::string_view why_launch_ignores(unsigned attribute) {
  switch (attribute) {
    case padding: return "it only fills a place in the list";
    case access_policy_window: return "it chooses what the L2 cache keeps, and that cache is coherent";
    case synchronization_policy: return "it chooses how the host spends its time while it waits";
    case priority:
    case nvlink_scheduling: return "it chooses among schedules, and promises no order";
    case launch_carveout: return "the driver overrides it where the kernel needs more";
    case cluster_scheduling: return only_places_clusters;
    default: return "";
  }
}

std::string_view why_function_ignores(unsigned attribute) {
  return attribute == function_cluster_scheduling ? only_places_clusters : "";
}

void apply_to_launch(Context& context, LaunchRequest& request, const Attribute& attribute) {
  if (attribute.number == cooperative) {
    request.shape.cooperative = attribute.value[0] != 0;
  } else if (attribute.number == cluster_size) {
    if (std::ranges::max(attribute.value) != 0) request.shape.cluster = attribute.value;
  } else if (attribute.number == programmatic_serialization) {
    request.may_start_early = attribute.value[0] != 0;
  } else if (attribute.number == programmatic_event || attribute.number == launch_completion_event) {
    // When the blocks trigger does not matter, since only a wait orders what follows.
    const EventId event{attribute.value[0] | std::uintptr_t{attribute.value[1]} << 32};
    (attribute.number == programmatic_event ? request.programmatic_event : request.launch_event) = event;
  } else {
    require_no_effect(context, attribute);
  }
}

void apply_to_node(Context& context, Operation& kernel_node, const Attribute& attribute) {
  require(attribute.number != programmatic_serialization);  // In a graph, an edge says that.
  if (attribute.number != cooperative && attribute.number != cluster_size)
    return require_no_effect(context, attribute);
  auto& launch = launch_in(kernel_node);
  LaunchRequest request{shape_of(launch)};
  apply_to_launch(context, request, attribute);
  const LaunchShape& shape = request.shape;
  if (const auto limit = broken_limit(context.modules.at(kernel_node.function), shape))
    throw Refusal{limit->code};
  launch.cooperative = shape.cooperative;
  launch.cluster = shape.cluster.value_or(launch.cluster);
  launch.names_cluster = shape.cluster.has_value();
}

void apply_to_stream(Context& context, StreamId stream, const Attribute& attribute) {
  Stream& state = context.streams.at(stream);
  constexpr std::array for_streams{access_policy_window, synchronization_policy, priority, domain_map,
                                   domain};
  require(attribute.number > launch_carveout || std::ranges::count(for_streams, attribute.number) != 0);
  require_no_effect(context, attribute);
  if (attribute.number == priority)
    state.priority = std::clamp(static_cast<int>(attribute.value[0]), greatest_priority, least_priority);
}

void apply_to_function(Context& context, FunctionId id, unsigned attribute, int value) {
  Function& function = context.modules.at(id);
  require(attribute >= dynamic_shared_limit && attribute != cluster_must_be_set);
  if (attribute == dynamic_shared_limit) {
    require(value >= 0 && value + function.info().static_shared_bytes <= cpu::model::shared_per_block_opt_in);
    function.max_dynamic_shared_bytes = value;
  } else if (attribute == function_carveout) {
    require(value >= Function::any_carveout && value <= 100);
    function.shared_carveout = value;
  } else if (attribute >= required_cluster_width && attribute <= required_cluster_depth) {
    require(value >= 0 && function.info().required_cluster[0] == 0);
    function.cluster.at(attribute - required_cluster_width) = value;
  } else if (attribute == large_clusters_allowed) {
    function.allows_large_clusters = value != 0;
  } else if (why_function_ignores(attribute).empty()) {
    give_up_on(context, fmt::format("an attribute that it does not know (function attribute {})", attribute));
  }
}

}  // namespace heisen::context
