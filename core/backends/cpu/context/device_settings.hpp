// What the program sets for the whole device, waiting for it, and resetting it.
#pragma once

#include <cstdint>
#include <map>

namespace heisen::context {

struct Context;

/// The numbers are CUDA's.
enum class Limit : std::uint8_t {
  stack_bytes,
  printf_bytes,
  heap_bytes,
  nested_wait_depth,
  pending_nested_launches,
  l2_fetch_bytes,
  persisting_l2_bytes,
};

struct DeviceSettings {
  /// These two are kept for the program to read back. They choose how the host waits and how caches are
  /// split.
  unsigned hint_flags = 0, cache_preference = 0;
  bool blocking_transfers_wait = false;   ///< Also those that would otherwise return early.
  std::map<Limit, std::size_t> limits{};  ///< Those that have been set.
};

/// Refuses a number that is no limit, and gives up on one that a later release of CUDA may have added.
Limit limit_numbered(Context& context, unsigned number);
std::size_t get_limit(const Context& context, Limit limit);
void set_limit(Context& context, Limit limit, std::size_t value);

/// The numbers are CUDA's.
void set_device_flags(Context& context, unsigned flags);

void synchronize_device(Context& context);
/// Lets kernels ask for attributes and limits.
void share_facts_with_kernels(Context& context);
void reset_device(Context& context);

}  // namespace heisen::context
