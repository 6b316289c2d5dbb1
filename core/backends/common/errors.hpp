// The errors of CUDA that a rule gives or turns on, with none of its headers. The numbers are the runtime's.
#pragma once

#include <optional>

#include "heisen/kind.hpp"

namespace heisen::common {

/// It can hold any other code too.
enum class Error : int {  // NOLINT(performance-enum-size): as wide as CUDA's codes.
  none = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_channel_format = 20,
  invalid_copy_direction = 21,
  invalid_filter_setting = 26,
  invalid_norm_setting = 27,
  invalid_device_function = 98,
  invalid_device = 101,
  invalid_context = 201,
  no_kernel_image = 209,
  unsupported_limit = 215,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  invalid_handle = 400,
  illegal_state = 401,
  not_ready = 600,
  illegal_address = 700,
  launch_out_of_resources = 701,
  launch_timeout = 702,
  context_destroyed = 709,
  failed_assertion = 710,
  already_registered = 712,
  not_registered = 713,
  hardware_stack_error = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_program_counter = 718,
  launch_failure = 719,
  cooperative_launch_too_large = 720,
  not_permitted = 800,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
  graph_update_failure = 910,
  invalid_cluster_size = 912,
  unknown = 999,
};

/// False for an error that earlier work left behind, or that has nothing to do with the launch that gave it.
bool refuses_launch(Error error);

/// The kind of bug behind an error that a kernel's fault leaves; nothing for any other error.
std::optional<Kind> kind_of_fault(Error error);

}  // namespace heisen::common
