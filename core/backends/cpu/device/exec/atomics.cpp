#include <cmath>
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/isa/float_rules.hpp"

namespace heisen::cpu {
namespace {

/// Global memory adds floats in the cache's own unit, which flushes subnormals; shared memory does not.
std::uint32_t add_floats(std::uint32_t old, std::uint32_t operand, bool flushes) {
  const auto flush = [=](float value) {
    return flushes && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
  };
  const float sum = flush(flush(std::bit_cast<float>(old)) + flush(std::bit_cast<float>(operand)));
  return std::isnan(sum) ? 0x7FFFFFFF : std::bit_cast<std::uint32_t>(sum);
}

/// That unit also leaves a signalling NaN as it is, and prefers the operand's.
std::uint64_t add_doubles(std::uint64_t old, std::uint64_t operand, bool in_global_memory) {
  const auto a = std::bit_cast<double>(old), b = std::bit_cast<double>(operand);
  if (in_global_memory && std::isunordered(a, b)) return std::isnan(b) ? operand : old;
  return std::bit_cast<std::uint64_t>(isa::with_device_nan(a + b, a, b));
}

/// Applies a row operation to single values, in lane 0 of scratch rows.
class Combiner {
 public:
  template <class T>
  T apply(RowFunction run, T old, T operand) {
    std::memcpy(m_old.data(), &old, sizeof old);
    std::memcpy(m_operand.data(), &operand, sizeof operand);
    run({m_old.data(), m_old.data(), m_operand.data()}, 1);
    std::memcpy(&old, m_old.data(), sizeof old);
    return old;
  }

 private:
  alignas(32) PerLane<std::uint64_t> m_old{}, m_operand{};
};

template <class T>
void apply_in_turn(Environment& environment, Access& access) {
  const Op& op = access.op;
  const Frame& frame = access.frame;
  constexpr unsigned bits = sizeof(T) * 8;
  Combiner combiner;
  PerLane<T> operands;
  for (const unsigned lane : EachLane(access.lanes)) {
    std::byte* place = access.region.data + access.offsets[lane];
    T old;
    std::memcpy(&old, place, sizeof old);
    const T operand = operands[lane] = static_cast<T>(frame.get(op.source(1), bits, lane));
    T value = operand;
    switch (op.kind<AtomicKind>()) {
      case AtomicKind::exchange: break;
      case AtomicKind::combine: value = combiner.apply(op.run, old, operand); break;
      case AtomicKind::add_float:
        value = bits == 64 ? add_doubles(old, operand, access.region.space == Space::global)
                           : add_floats(old, operand, access.region.space == Space::global);
        break;
      case AtomicKind::compare_exchange:
        value = static_cast<T>(frame.get(op.source(2), bits, lane));
        if (old != operand) access.writing &= ~lane_bit(lane);
        break;
      case AtomicKind::bit_and: value &= old; break;
      case AtomicKind::bit_or: value |= old; break;
      case AtomicKind::increment: value = old >= operand ? 0 : old + 1; break;
      case AtomicKind::decrement: value = old == 0 || old > operand ? operand : old - 1; break;
    }
    if (has_lane(access.writing, lane)) std::memcpy(place, &value, sizeof value);
    frame.set(op.rows[0], bits, lane, old);
  }
  access.stored = reinterpret_cast<const std::byte*>(operands.data());
  note_progress(environment, access);
  if (access.grid().observed) environment.observer->access(access);
}

}  // namespace

void atomic(Environment& environment, const Step& step) {
  if (step.op.elements != 1) return wide_atomic(environment, step);
  Accesses accesses(environment, step, true);
  while (std::optional<Access> access = accesses.next()) {
    if (step.op.element_bytes == 8) {
      apply_in_turn<std::uint64_t>(environment, *access);
    } else if (step.op.element_bytes == 4) {
      apply_in_turn<std::uint32_t>(environment, *access);
    } else {
      apply_in_turn<std::uint16_t>(environment, *access);
    }
  }
}

}  // namespace heisen::cpu
