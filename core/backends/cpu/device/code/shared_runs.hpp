// Finds the loads of shared words that add different constants to one register, within a stretch of code that
// no branch enters. The first of such a run can check the addresses of all: see exec/shared_words.hpp.
#pragma once

#include "backends/cpu/device/code/routine.hpp"

namespace heisen::cpu {

/// The variant of a load.
enum class LoadKind : std::uint8_t { plain, leads_run, follows_in_run };

/// The `target` of a load that leads a run: how many words the others' offsets lie below and above its own.
struct RunSpread {
  std::uint16_t below = 0, above = 0;
};

/// So many runs can be open at once, one in each way.
inline constexpr unsigned run_ways = 8;
constexpr unsigned way_of(Slot address) { return address / (4 * warp_size) % run_ways; }

/// For a load or a store.
inline bool touches_shared_words(const Op& op) {
  return op.space == Space::shared && op.element_bytes == 4 && op.source_bits(0) <= 32 && !op.may_poll;
}

/// Call it once the registers are allocated.
void mark_shared_runs(Routine& routine);

}  // namespace heisen::cpu
