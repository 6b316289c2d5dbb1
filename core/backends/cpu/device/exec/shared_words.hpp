// A short cut for the commonest access of a tiled kernel: a load of words from shared memory.
//
// Such loads come in runs that add different constants to one register. So the shape of that register's row
// is worked out once, and a load then checks just its two ends. Eight lanes mostly read one word or
// neighbouring ones, and then a load and a permutation take the place of a gather.
#pragma once

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

/// It lives for one turn, and costs nothing until it is used.
class SharedWords {
 public:
  static bool fits(const Op& op) {
    return op.code == Code::load && op.space == Space::shared && op.element_bytes == 4 &&
           op.source_bits(0) <= 32;
  }

  /// False, with nothing done, unless all lanes lie rightly in one variable.
  bool load(Environment& environment, Warp& warp, Frame& frame, const Op& op, LaneMask lanes);

 private:
  struct Shape {
    alignas(32) PerLane<std::uint32_t> row;
    /// In bytes from `lowest`. A lane that takes no part follows the first that does.
    alignas(32) PerLane<std::uint32_t> distances;
    /// If `is_near`: in words from the first lane of its eight.
    alignas(32) PerLane<std::uint32_t> picks;
    LaneMask lanes;
    std::uint32_t lowest, reach, low_bits;
    bool is_near;
  };
  static constexpr unsigned shape_count = 8;

  static void measure(Shape& shape, const std::uint32_t* row, LaneMask lanes);

  std::array<Shape, shape_count> m_shapes;
  alignas(32) PerLane<std::uint64_t> m_offsets;  ///< For the observer.
  std::uint32_t m_measured = 0;                  ///< A mask of them.
};

}  // namespace heisen::cpu
