// Undefined bits in an atomic, or in the word of an mbarrier.
#include <cstring>

#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/detectors/values/warp_shadow.hpp"

namespace heisen::detectors {
namespace {

using cpu::AtomicKind;

cpu::Flow flow_of_atomic(const cpu::Op& op) {
  switch (op.kind<AtomicKind>()) {
    case AtomicKind::bit_and: return cpu::Flow::bit_and;
    case AtomicKind::bit_or: return cpu::Flow::bit_or;
    case AtomicKind::combine:
      return cpu::flow_of(std::get<ptx::Instruction>(op.routine->function->body[op.statement]));
    default: return cpu::Flow::mixed;
  }
}

/// What the word holds after a compare-and-swap.
Taint after_swap(const cpu::Access& access, unsigned lane, const Source& old, const Source& expected) {
  const Taint replacement = taint_in(access.frame, access.op.source(2), old.bits, lane);
  const bool swapped = cpu::has_lane(access.writing, lane);
  const bool expects_copy = expected.taint.bits != 0 && !is_result(expected.taint.tag) &&
                            (old.taint.bits & ~expected.taint.bits) == 0;
  if (expects_copy || access.warp.attachments.find<WarpShadow>() != nullptr)
    access.warp.attachments.get<WarpShadow>().swaps[lane] = {expected.value, old.value, expects_copy};
  const Taint in_doubt = taint_of_result(cpu::Flow::equality, {old, expected}, {1});
  if (in_doubt.bits != 0 && !expects_copy) return mixed(in_doubt.tag, old.bits);
  return swapped ? replacement : old.taint;
}

Taint after_update(const cpu::Access& access, unsigned lane, cpu::Flow flow, const Source& old,
                   const Source& operand) {
  if (access.op.kind<AtomicKind>() == AtomicKind::exchange) return operand.taint;
  if (access.op.is_compare_exchange()) return after_swap(access, lane, old, operand);
  // Adding 0 is how older code reads.
  if (flow == cpu::Flow::sum && (operand.value | operand.taint.bits) == 0) return old.taint;
  return taint_of_result(flow, {old, operand}, {old.bits});
}

}  // namespace

// It only moves values. One that compares garbage hands it to its thread, which goes on to compare it too.
void Definedness::update_wide(const cpu::Access& access) {
  const cpu::Op& op = access.op;
  Tag fresh = 0;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    for (unsigned half = 0; half < op.elements; ++half) {
      const Taint old = read(access, lane, half, fresh);
      if (cpu::has_lane(access.writing, lane))
        write(access, lane, half,
              taint_in(access.frame, op.rows[op.row_count - op.elements + half], 64, lane));
      put_taint(access.warp, access.frame, op.rows[half], lane, old);
    }
  }
}

void Definedness::update(const cpu::Access& access) {
  const cpu::Op& op = access.op;
  if (op.code == cpu::Code::atomic && op.elements != 1) return update_wide(access);
  const unsigned bits = 8 * op.element_bytes;
  const cpu::Flow flow = op.code == cpu::Code::atomic ? flow_of_atomic(op) : cpu::Flow::mixed;
  Tag fresh = 0;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    Source old{0, read(access, lane, 0, fresh), bits};
    if (op.code == cpu::Code::mbarrier) {
      if (old.taint.bits != 0)
        m_origins.report(old.taint.tag, Use::operand, access.with_lanes(cpu::lane_bit(lane)));
      continue;
    }
    old.value = access.frame.get(op.rows[0], bits, lane) & low_bits(bits);
    // Never a literal: nobody sets a bit field with atomicOr alone, and many forget to clear a flag.
    Source operand{0, taint_in(access.frame, op.source(1), bits, lane), bits};
    std::memcpy(&operand.value, access.stored + lane * op.element_bytes, op.element_bytes);
    const Taint value = after_update(access, lane, flow, old, operand);
    if (cpu::has_lane(access.writing, lane) || old.taint.bits != 0) write(access, lane, 0, value);
    put_taint(access.warp, access.frame, op.rows[0], lane, old.taint);
  }
}

}  // namespace heisen::detectors
