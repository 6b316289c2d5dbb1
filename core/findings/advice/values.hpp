#pragma once

#include "findings/advice/advice.hpp"

namespace heisen {

enum class ValueAdvice : std::uint8_t {
  write_shared_first,
  initialize_locals,
  write_managed_first,
  initialize_heap,
  write_global_first,
  set_condition_first,
  absent_lane_is_undefined,
  unwritten_bytes_copied,
};

}  // namespace heisen
