// The edits that a remedy can be made of, and how they are put to the user.
#pragma once

#include "findings/diagnosis.hpp"

namespace heisen {

enum class Change : std::uint8_t {
  warp_barrier,
  block_barrier,
  block_fence,
  device_fence,
  // The same four in Numba's words.
  numba_warp_barrier,
  numba_block_barrier,
  numba_block_fence,
  numba_device_fence,

  cluster_barrier,
  proxy_fence,
  wait_for_copies,
  wait_for_bulk_sources,
  wait_for_bulk_stores,
  wait_for_products,
  wait_for_mbarrier,
  wait_for_grid,

  atomic_add,
  atomic_add_wide,
  atomic_min,
  atomic_max,
  atomic_and,
  atomic_or,
  atomic_xor,
  widen_scope,

  order_streams,
  wait_for_stream,
  wait_for_device,
};

namespace findings {

/// For a finding that shows in several ways, and so needs the edits of both.
Mend join(Mend one, const Mend& other);

/// The mend must have an edit.
Remedy word(const Mend& mend);

}  // namespace findings
}  // namespace heisen
