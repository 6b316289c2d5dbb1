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

/// Returns the old value. `change` makes the new one of it, or none.
template <class T, class Change>
T update_lane(Access& access, unsigned lane, bool& was_stale, const Change& change) {
  const auto on_bytes = [&](const std::byte* from, std::byte* to) {
    T old;
    std::memcpy(&old, from, sizeof old);
    const std::optional<T> value = change(old);
    if (value) std::memcpy(to, &*value, sizeof old);
    return value.has_value();
  };
  T old;
  if (MemoryModel* model = access.grid().memory_model) [[unlikely]] {
    was_stale |= model->update(access, lane, on_bytes, reinterpret_cast<std::byte*>(&old));
    return old;
  }
  std::byte* place = access.region.data + access.offsets[lane];
  std::memcpy(&old, place, sizeof old);
  if (!on_bytes(place, place)) access.writing &= ~lane_bit(lane);
  return old;
}

void finish_update(Environment& environment, const Access& access, bool was_stale) {
  if (was_stale) {
    ++environment.changes;
  } else {
    note_progress(environment, access);
  }
  environment.announce(access.grid(), [&](Observer& each) { each.access(access); });
}

template <class T>
void apply_in_turn(Environment& environment, Access& access) {
  const Op& op = access.op;
  const Frame& frame = access.frame;
  constexpr unsigned bits = sizeof(T) * 8;
  Combiner combiner;
  PerLane<T> operands;
  bool was_stale = false;
  for (const unsigned lane : EachLane(access.lanes)) {
    const T operand = operands[lane] = static_cast<T>(frame.get(op.source(1), bits, lane));
    const T old = update_lane<T>(access, lane, was_stale, [&](T old) -> std::optional<T> {
      switch (op.kind<AtomicKind>()) {
        case AtomicKind::exchange: break;
        case AtomicKind::combine: return combiner.apply(op.run, old, operand);
        case AtomicKind::add_float:
          return bits == 64 ? add_doubles(old, operand, access.region.space == Space::global)
                            : add_floats(old, operand, access.region.space == Space::global);
        case AtomicKind::compare_exchange:
          if (old != operand) return std::nullopt;
          return frame.get(op.source(2), bits, lane);
        case AtomicKind::bit_and: return old & operand;
        case AtomicKind::bit_or: return old | operand;
        case AtomicKind::increment: return old >= operand ? 0 : old + 1;
        case AtomicKind::decrement: return old == 0 || old > operand ? operand : old - 1;
      }
      return operand;
    });
    frame.set(op.rows[0], bits, lane, old);
  }
  access.stored = reinterpret_cast<const std::byte*>(operands.data());
  finish_update(environment, access, was_stale);
}

/// Exchange and compare-and-swap on 128 bits. decode_wide.cpp says how their rows lie.
void apply_wide(Environment& environment, Access& access) {
  using Halves = std::array<std::uint64_t, 2>;
  const Op& op = access.op;
  const auto row = [&](unsigned index) { return access.frame.wides(op.rows[index]); };
  PerLane<Halves> operands;
  bool was_stale = false;
  for (const unsigned lane : EachLane(access.lanes)) {
    const Halves value{row(op.row_count - 2)[lane], row(op.row_count - 1)[lane]};
    operands[lane] = op.is_compare_exchange() ? Halves{row(3)[lane], row(1)[lane]} : value;
    const auto old = update_lane<Halves>(access, lane, was_stale, [&](const Halves& old) {
      return op.is_compare_exchange() && old != operands[lane] ? std::nullopt : std::optional(value);
    });
    row(0)[lane] = old[0];
    row(1)[lane] = old[1];
  }
  access.stored = reinterpret_cast<const std::byte*>(operands.data());
  finish_update(environment, access, was_stale);
}

}  // namespace

void atomic(Environment& environment, const Step& step) {
  Accesses accesses(environment, step, true);
  while (std::optional<Access> access = accesses.next()) {
    if (step.op.elements != 1) {
      apply_wide(environment, *access);
    } else if (step.op.element_bytes == 8) {
      apply_in_turn<std::uint64_t>(environment, *access);
    } else if (step.op.element_bytes == 4) {
      apply_in_turn<std::uint32_t>(environment, *access);
    } else {
      apply_in_turn<std::uint16_t>(environment, *access);
    }
  }
}

}  // namespace heisen::cpu
