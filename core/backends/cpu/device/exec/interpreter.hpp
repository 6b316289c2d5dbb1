// The executor: it runs one warp for one turn.
//
// A register is a row of 32 values, one for each lane, so an op is a short loop that the compiler vectorises,
// and finding the op is paid for once a warp. Hardware before Volta also kept one place for a whole warp,
// with a stack for the branches not yet taken, and so hung on a lock that was taken
// within a warp.
//
// Here a warp's lanes form strands, each at one instruction in one frame. The strand that is deepest in
// calls, and among those earliest in the text, runs until it catches up with another; the two then merge.
// That brings lanes together again after a branch with no analysis of the control flow. A strand that polls,
// sleeps or has run for long yields to the others, and the scheduler may let some lanes run ahead of the
// rest. Lanes leave the ready strands to wait at a barrier (barriers.cpp) or for their partners
// (collectives.cpp).
//
// Where PTX leaves a choice, the executor takes the one that shows a bug: fresh memory holds garbage, copies
// land late (async_copies.cpp), activemask names few lanes (convergence.hpp), and every array, stack and
// block has addresses of its own (memory/layout.hpp). It judges only addresses and the rules of barriers.
// Races and undefined values are the business of its Observer, and the run is the same with one or without.
//
// Each access takes effect at once and for all, unless the launch has a MemoryModel. It cannot show what
// ptxas does after PTX.
#pragma once

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

/// Returns the instructions executed. Throws Halted.
std::uint32_t run_turn(Environment& environment, Warp& warp, const Turn& turn);

}  // namespace heisen::cpu
