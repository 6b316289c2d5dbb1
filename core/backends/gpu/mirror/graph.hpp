// An instantiated graph, as far as the mirror follows it.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "backends/gpu/mirror/launch.hpp"
#include "backends/gpu/mirror/real_device.hpp"

namespace heisen::mirror {

struct Graph {
  struct Copy {
    Address to = 0, from = 0;
    std::size_t bytes = 0;
  };
  struct Fill {
    Range to{};
    std::uint32_t pattern = 0;  ///< Its lowest `element_bytes` are repeated.
    unsigned element_bytes = 1;
  };
  struct Allocate {
    Range range{};
  };
  struct Free {
    Address address = 0;
  };
  struct Nothing {};
  /// It may write anything, and orders only as its edges say.
  struct Unknown {};

  struct Node {
    std::variant<Nothing, Unknown, Request, Copy, Fill, Allocate, Free> work{};
    std::vector<std::size_t> after{};  ///< Earlier nodes.
    cpu::HostCall call{};              ///< It has no stack unless the node was captured.
  };

  std::vector<Node> nodes{};
  /// Some node waits for or signals what lies outside the graph, or the nodes are no longer as they are here.
  bool has_hidden_order = false;

  std::uint64_t replays = 0;
  cpu::Ticket last_replay{};
};

/// For each node, what it may cost; empty for those that are not to be mirrored.
using Choices = std::vector<std::optional<Allowance>>;

}  // namespace heisen::mirror
