// Exchange and compare-and-swap on 128 bits. decode_wide.cpp says how their rows lie.
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {

void wide_atomic(Environment& environment, const Step& step) {
  using Halves = std::array<std::uint64_t, 2>;
  const Op& op = step.op;
  const auto row = [&](unsigned index) { return step.frame.wides(op.rows[index]); };
  Accesses accesses(environment, step, true);
  while (std::optional<Access> access = accesses.next()) {
    PerLane<Halves> operands;
    for (const unsigned lane : EachLane(access->lanes)) {
      std::byte* place = access->region.data + access->offsets[lane];
      Halves old;
      std::memcpy(old.data(), place, sizeof old);
      const Halves value{row(op.row_count - 2)[lane], row(op.row_count - 1)[lane]};
      operands[lane] = op.is_compare_exchange() ? Halves{row(3)[lane], row(1)[lane]} : value;
      if (op.is_compare_exchange() && old != operands[lane]) {
        access->writing &= ~lane_bit(lane);
      } else {
        std::memcpy(place, value.data(), sizeof value);
      }
      row(0)[lane] = old[0];
      row(1)[lane] = old[1];
    }
    access->stored = reinterpret_cast<const std::byte*>(operands.data());
    note_progress(environment, *access);
    if (step.grid().observed) environment.observer->access(*access);
  }
}

}  // namespace heisen::cpu
