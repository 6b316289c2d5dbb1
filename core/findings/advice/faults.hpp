#pragma once

#include "findings/advice/advice.hpp"

namespace heisen {

enum class FaultAdvice : std::uint8_t {
  // The life of memory.
  free_after_last_use_on_stream,
  free_once_on_device,
  free_only_own,
  free_once,

  // Bad addresses, and other faults.
  local_overrun,
  dynamic_shared_too_small,
  guard_index,
  check_operand_shape,
  wild_pointer,
  align_access,
  constant_is_read_only,
  parameter_is_read_only,
  registered_read_only,
  wild_shared_address,
  match_address_space,
  atomic_needs_common_memory,
  local_is_per_thread,
  shared_is_per_block,
  recursion_too_deep,
  alloca_too_large,
  foreign_function_pointer,
  assertion_spoils_context,
  illegal_instruction,
  trapped,

  // Textures, surfaces and the device runtime.
  destroy_object_after_use,
  create_object_first,
  match_geometry,
  surface_counts_bytes,
  check_device_launch,
  raise_pending_launches,
  handles_are_per_grid,
  give_child_global_memory,

  // Barriers and waiting.
  caller_must_be_in_mask,
  masks_must_agree,
  active_mask_may_be_partial,
  whole_warp_for_matrix,
  barrier_rules,
  mbarrier_rules,
  fence_proxy_before_copy,
  expect_all_bytes,
  tensor_copy_rules,
  fence_changed_map,
  wait_before_block_exits,
  whole_warpgroup_for_product,
  wait_before_using_fragment,
  fence_before_product,
  arrive_and_wait_in_turn,
  cluster_barrier_before_visit,
  cluster_barrier_before_exit,
  name_cluster_space,
  barrier_outside_branch,
  all_lanes_must_call,
  polling_changed_nothing,
  wait_only_for_resident_blocks,
  no_writer_left,
  check_barrier_counts,
};

}  // namespace heisen
