// Which of the device's memory is undefined. Most work is not mirrored, and may write anywhere. So bytes are
// undefined only while the mirror has followed all work since they became so, and those that were never
// written only if they still hold their poison too.
#pragma once

#include <set>
#include <vector>

#include "backends/gpu/mirror/memory.hpp"

namespace heisen::mirror {

class Unwritten {
 public:
  explicit Unwritten(Memory& memory);

  /// A new allocation, filled with that byte.
  void add(Piece& piece, std::uint8_t poison);
  /// For a fill or a copy, whatever its source holds. The span may have no region.
  static void define(const cpu::Span& span);
  /// After work that may have written anything.
  void define_all();

  /// Call one of these, or `define_all`, after each launch, while its private copy is still there.
  void after_whole_launch();
  /// The other blocks may have written all but what the mirrored ones have.
  void after_part_of_launch();

  /// The parts of the span where a kernel has left what it made from undefined values.
  static std::vector<cpu::Span> spoilt_parts(const cpu::Span& span);

 private:
  Memory& m_memory;
  std::set<Address> m_shadowed;
  bool m_has_spoilt_pages = false;
};

}  // namespace heisen::mirror
