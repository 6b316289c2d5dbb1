#pragma once

#include <string>
#include <vector>

#include "backends/gpu/passes/routine.hpp"

namespace heisen::gpu {

/// Appends code that gives each thread of a warpgroup the address of 16 bytes that the wgmma at that
/// statement reads. Returns the 32-bit registers, one for each operand in shared memory; none for a sparse
/// product.
std::vector<std::string> sample_operands(Code& code, Routine& routine, std::size_t at);

}  // namespace heisen::gpu
