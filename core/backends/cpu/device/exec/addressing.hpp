// From the addresses of a warp's lanes to the regions that they fall in.
#pragma once

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

/// As `region_near`, for a shared address, unless the grid's variables are packed.
inline Region* shared_region_near(Block& block, Address shared_address) {
  const std::vector<std::int16_t>& index = block.grid->shared_index;
  const Address place = shared_address >> layout::shared_shift;
  return place < index.size() && index[place] >= 0 ? &block.shared[index[place]] : nullptr;
}

/// The region that holds the address or is nearest to it; null when none is near.
Region* region_near(Environment& environment, Warp& warp, Address address);

/// Bytes that the step's first lane reads or writes. Empty after a fault that the program can outlive.
std::optional<Span> locate(Environment& environment, const Step& step, Address address, std::size_t bytes,
                           std::size_t alignment, bool writes, Space named = Space::generic);

/// Gives each lane of a new frame the address of its own part of its own stack.
void point_at_stacks(const Warp& warp, const Frame& frame);

/// Splits a memory instruction into one Access for each region. Lanes at fault are reported and left out.
class Accesses {
 public:
  Accesses(Environment& environment, const Step& step, bool writes)
      : m_environment(environment), m_step(step), m_writes(writes), m_remaining(step.lanes) {}

  /// The offsets that it refers to hold until the next call.
  std::optional<Access> next() { return m_remaining != 0 ? take() : std::nullopt; }
  /// Whether all 32 lanes took part in the last one, and each of every eight followed on from the one before.
  bool came_in_runs() const { return m_in_runs; }

 private:
  std::optional<Access> take();
  Allocation* find_runs(bool& contiguous);
  std::optional<Access> take_lanes();

  Environment& m_environment;
  const Step& m_step;
  bool m_writes;
  bool m_in_runs = false;
  LaneMask m_remaining;
  alignas(32) PerLane<Address> m_addresses;
  alignas(32) PerLane<std::uint64_t> m_offsets;
};

void note_in_history(Environment& environment, const Access& access);

inline bool watches_progress(const Environment& environment, const Step& step) {
  return step.op.may_poll || step.warp.polls.watching() || environment.watch_all;
}

/// Call it once the access has taken effect, to learn whether the warp is only waiting.
inline void note_progress(Environment& environment, const Access& access) {
  if (watches_progress(environment, access)) note_in_history(environment, access);
}

}  // namespace heisen::cpu
