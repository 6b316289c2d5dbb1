// Making and freeing arrays, and finding their bytes for a copy.
#pragma once

#include "backends/cpu/context/transfers.hpp"

namespace heisen::context {

/// With `levels`, a mipmapped one. It gets as many as it can have, up to that number.
ArrayId allocate_array(Context& context, const ArrayShape& shape, std::optional<unsigned> levels,
                       const cpu::HostCall& call);
void free_array(Context& context, ArrayId id, bool is_mipmapped, const cpu::HostCall& call);
/// Refuses one that is freed, with a finding.
const Array& live_array(Context& context, ArrayId id, bool is_mipmapped, const cpu::HostCall& call);

/// A place in an array.
struct ArrayPlace {
  ArrayId array{};
  std::size_t byte = 0, row = 0, slice = 0;
};

/// One side of a copy. A box that leaves the array is refused, with a finding.
Region region_in_array(Context& context, ArrayPlace place, Shape box, bool writes, Direction direction,
                       const cpu::HostCall& call);
/// The same for bytes that run on from row to row.
Region run_in_array(Context& context, ArrayPlace place, std::size_t bytes, bool writes, Direction direction,
                    const cpu::HostCall& call);

}  // namespace heisen::context
