#pragma once

#include <cstdint>
#include <vector>

#include "ptx/module.hpp"

namespace heisen::ptx {

/// Where each statement of a function came from, with the calls that it was inlined through.
class SourceMap {
 public:
  /// Keeps no reference to its arguments.
  SourceMap(const Module& module, const Function& function);

  /// The frames of `function.body[statement]`, innermost first; empty with no line information.
  /// -lineinfo gives them through `inlined_at`, and -G through the DWARF sections.
  std::vector<Position> frames(std::size_t statement) const;

 private:
  struct Node {
    Position position;
    std::int32_t caller = -1;
  };
  std::vector<Node> m_nodes;
  std::vector<std::int32_t> m_node_of_statement;
};

}  // namespace heisen::ptx
