#pragma once

#include "findings/advice/advice.hpp"

namespace heisen {

enum class RaceAdvice : std::uint8_t {
  // Races within a launch.
  lanes_out_of_step,
  no_barrier_between,
  blocks_unordered,
  make_both_atomic,
  atomic_or_separate_array,
  warp_barrier_before_write,
  barrier_before_write,
  warp_barrier_or_atomic,
  barrier_or_atomic,
  atomic_or_split_launch,
  wait_for_async_copy,
  wait_for_own_mbarrier,
  wait_for_bulk_source,
  wait_for_bulk_target,
  wait_for_product,
  order_blocks_of_cluster,
  equal_stores,
  volatile_orders_nothing,
  widen_atomic_scope,
  fence_both_sides,
  load_guess_atomically,
  use_one_size,
  volatile_update_is_not_atomic,
  read_only_load_of_written_data,
  texture_of_written_data,
  skip_unused_read,
  another_index,
  seen_in_rerun,

  // What trying edits has shown.
  flag_needs_fences,
  load_may_overtake_store,
  barrier_does_not_help,
  fences_do_not_help,
  no_flag_to_fence,
  separate_array,
  still_in_flight,
  usual_edit_does_not_help,

  // Races between streams, and with the host.
  fence_for_host,
  wait_before_host_access,
  pageable_copy_returns_early,
  order_streams,
  child_runs_beside_parent,
  order_children,
  wait_for_grid_ahead,
  barrier_before_free,
  keep_use_within_life,
};

}  // namespace heisen
