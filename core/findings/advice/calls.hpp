#pragma once

#include "findings/advice/advice.hpp"

namespace heisen {

enum class CallAdvice : std::uint8_t {
  // Calls of the host.
  free_after_last_use,
  refused_call_moves_nothing,
  sizes_count_bytes,
  array_widths_differ,
  host_cannot_reach_device,
  check_host_index,

  // Refused launches.
  refused_launch_does_nothing,
  refused_work_never_happened,
  use_more_blocks,
  skip_empty_launch,
  use_another_dimension,
  use_declared_block,
  use_fewer_registers,
  raise_shared_limit,
  size_grid_by_occupancy,
  fit_grid_to_clusters,
  keep_stream_alive,
  check_last_error,
  check_result,

  // Profiler replay.
  reset_state_before_launch,

  // Other misuse of calls.
  check_every_call,
  copy_through_second_buffer,
  keep_result_apart,
  free_before_the_end,
};

}  // namespace heisen
