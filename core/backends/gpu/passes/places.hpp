#pragma once

#include <cstdint>
#include <vector>

#include "backends/gpu/passes/routine.hpp"

namespace heisen::gpu {

struct Twin;

/// An instruction whose timing matters to other threads, and that is no Access.
struct Place {
  enum class Role : std::uint8_t {
    copy_wait,  ///< For cp.async.
    bulk_load,  ///< To shared memory, from global memory.
    bulk_store,
    bulk_reduction,
    bulk_send,  ///< From shared memory to another block's.
    bulk_wait,
    product,  ///< wgmma.
    product_wait,
    matrix_load,
    matrix_store,
    remote_load,   ///< In shared::cluster.
    remote_store,  ///< Atomics and arrivals too.
    trigger,       ///< It lets a dependent launch start.
  };

  std::size_t at = 0;    ///< The statement.
  std::size_t site = 0;  ///< In RewrittenKernel::sites.
  Role role = Role::copy_wait;
};

/// Finds a routine's places, and records their sites.
std::vector<Place> find_places(Twin& twin, const Routine& routine);

}  // namespace heisen::gpu
