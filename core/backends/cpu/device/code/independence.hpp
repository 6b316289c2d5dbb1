#pragma once

#include "backends/cpu/device/code/routine.hpp"

namespace heisen::cpu {

/// False when a block that runs the routine can learn of others, or act on them, only by loads and stores of
/// global memory. Any op that is not listed as harmless counts as a tie.
bool ties_blocks(const Routine& routine);

}  // namespace heisen::cpu
