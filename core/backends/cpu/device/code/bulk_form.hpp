// What a Code::copy_bulk does. Its sources are generic addresses and pairs of words:
//
//   run:     to,     from,       mbarrier, bytes and mask
//   box:     shared, tensor map, mbarrier, fifth coordinate and mask, the other coordinates in two pairs
//   values:  to,     nothing,    mbarrier, bytes,                     up to 16 bytes in two pairs
//
// Its AsyncKind says whether it completes at an mbarrier or in a group.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "backends/cpu/device/isa/rows.hpp"

namespace heisen::cpu {

/// How a bulk copy combines elements of that type; null if it cannot. The reduction is 0 to 7, for add, min,
/// max, and, or, xor, inc and dec. An f32 may have its subnormals flushed.
RowFunction find_bulk_reduction(std::uint8_t reduction, std::string_view type, bool flushes);

/// What the op's `offset` holds.
struct BulkForm {
  enum class Shape : std::uint8_t { run, box, values };
  enum Source : std::uint8_t { target, origin, mbarrier, size_and_mask, pairs };

  Shape shape = Shape::run;
  std::uint8_t dimensions = 0;
  std::uint8_t reduction =
      0;  ///< If the op is one. A box has its type in the map, and a run has the op's `run`.
  bool multicasts = false;
  bool reads_shared = false;
  std::array<std::uint8_t, 3> unused{};

  static BulkForm from(std::int64_t offset) { return std::bit_cast<BulkForm>(offset); }
  std::int64_t as_offset() const { return std::bit_cast<std::int64_t>(*this); }
};

}  // namespace heisen::cpu
