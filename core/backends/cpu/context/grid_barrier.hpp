#pragma once

#include "ptx/module.hpp"

namespace heisen::context {

/// Numba's grid barrier calls two functions of NVIDIA's device runtime, which pass the work on to the
/// driver's private code. Where the unit defines them, this gives them bodies that do it themselves.
void supply_grid_barrier(ptx::Module& unit);

/// The same functions, for a program that only declares them.
ptx::Module grid_barrier_unit();

}  // namespace heisen::context
