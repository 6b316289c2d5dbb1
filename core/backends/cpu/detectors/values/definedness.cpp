#include "backends/cpu/detectors/values/definedness.hpp"

#include <algorithm>

#include "backends/cpu/detectors/values/propagation.hpp"
#include "backends/cpu/detectors/values/tile_products.hpp"
#include "backends/cpu/detectors/values/warp_shadow.hpp"

namespace heisen::detectors {

using cpu::Code;
using cpu::EachLane;
using cpu::LaneMask;

namespace {

/// An undefined address selects an element. Whether it may do so is settled once its region is known.
void choose_address(RegisterShadow& registers, const cpu::Step& load) {
  const cpu::Op& op = load.op;
  const LaneMask undefined = registers.undefined(op.source(0)) & load.lanes;
  registers.define_results(op, load.lanes & ~undefined);
  for (const unsigned lane : EachLane(undefined)) {
    const Taint address = registers.get(op.source(0), op.source_bits(0), lane);
    for (unsigned row = 0; row < op.results; ++row)
      registers.set(op.rows[row], lane, address.bits != 0 ? mixed(address.tag, op.bits[row]) : Taint{});
  }
}

}  // namespace

void Definedness::block_started(cpu::Block& block) {
  for (cpu::Region& region : block.shared) {
    if (region.starts_zeroed) {
      region.attachments.drop<MemoryShadow>();
    } else if (region.bytes != 0) {
      region.attachments.get<MemoryShadow>(region.bytes, false).forget(0, region.bytes);
    }
  }
  for (cpu::Warp& warp : block.warps) {
    warp.traced = false;
    warp.attachments.drop<WarpShadow>();
    frame_opened(warp, *warp.ready.front().frame);
  }
}

void Definedness::frame_opened(cpu::Warp& warp, cpu::Frame& frame) {
  if (auto* registers = frame.attachments.find<RegisterShadow>()) registers->define_all();
  for (const auto& [slot, first_reader] : frame.routine->unwritten) {
    const Tag tag = m_origins.note_variable({warp, frame, frame.routine->ops[first_reader], frame.lanes});
    for (const unsigned lane : EachLane(tag != 0 ? frame.lanes : 0))
      put_taint(warp, frame, slot, lane, {low_bits(64), tag});
  }
  if (frame.routine->stack_bytes == 0) return;
  auto& shadow = warp.stacks.attachments.get<MemoryShadow>(warp.stacks.bytes, false);
  const std::size_t stride = warp.block->grid->kernel.stack_bytes;
  for (const unsigned lane : EachLane(frame.lanes))
    shadow.forget(lane * stride + frame.stack_offset, frame.routine->stack_bytes);
}

void Definedness::passed(cpu::Warp& warp, LaneMask lanes, cpu::Frame& to, const cpu::Passed& target,
                         cpu::Frame& from, const cpu::Passed& source) {
  if (target.slot == cpu::no_slot) {
    const std::size_t stride = warp.block->grid->kernel.stack_bytes,
                      bytes = std::min(target.stack_bytes, source.stack_bytes);
    for (const unsigned lane : EachLane(lanes)) {
      MemoryShadow::copy({&warp.stacks, lane * stride + to.stack_offset + target.stack_offset, bytes},
                         {&warp.stacks, lane * stride + from.stack_offset + source.stack_offset, bytes});
    }
    return;
  }
  if (!warp.traced) return;
  if (auto* registers = to.attachments.find<RegisterShadow>()) registers->define(target.slot, lanes);
  const auto* sources = from.attachments.find<RegisterShadow>();
  for (const unsigned lane : EachLane(sources != nullptr ? lanes & sources->undefined(source.slot) : 0)) {
    put_taint(warp, to, target.slot, lane, sources->get(source.slot, 64, lane));
  }
}

void Definedness::require(RegisterShadow& registers, const cpu::Step& step, cpu::Slot slot, unsigned bits,
                          Use use) {
  for (const unsigned lane : EachLane(registers.undefined(slot) & step.lanes)) {
    const Taint taint = registers.get(slot, bits, lane);
    if (taint.bits != 0) m_origins.report(taint.tag, use, step.with_lanes(cpu::lane_bit(lane)));
  }
  registers.define(slot, step.lanes);
}

void Definedness::require_address(const cpu::Step& step) {
  const cpu::Op& op = step.op;
  auto* registers = step.frame.attachments.find<RegisterShadow>();
  if (registers == nullptr || (op.code != Code::load && op.code != Code::store)) return;
  for (const unsigned lane : EachLane(registers->undefined(op.source(0)) & step.lanes)) {
    const Taint address = registers->get(op.source(0), op.source_bits(0), lane);
    // As when max() returns a reference to one of two pieces of scratch.
    if (address.bits == 0 || (op.code == Code::load && m_origins.is_library_scratch(address.tag))) continue;
    require(*registers, step.with_lanes(cpu::lane_bit(lane)), op.source(0), op.source_bits(0), Use::address);
    registers->define_results(op, cpu::lane_bit(lane));
  }
}

void Definedness::fault(const cpu::Fault& fault) {
  if (fault.step.warp.traced) require_address(fault.step);
}

void Definedness::step(const cpu::Step& whole) {
  const LaneMask in_arms = m_selections.follow(whole);
  auto* registers = whole.frame.attachments.find<RegisterShadow>();
  if (registers == nullptr || registers->all_defined()) return;
  const cpu::Op& op = whole.op;
  const cpu::Step step =
      op.guard == cpu::no_slot
          ? whole
          : whole.with_lanes(whole.lanes & (whole.frame.predicate(op.guard) ^ op.guard_flip));
  if (op.code == Code::compute) {
    propagate(*registers, step);
    // A guarded computation is a selection between the new value and the old.
    for (const unsigned lane : EachLane(registers->undefined(op.guard) & whole.lanes)) {
      const Tag tag = registers->get(op.guard, 1, lane).tag;
      for (unsigned row = 0; row < op.results; ++row)
        registers->set(op.rows[row], lane, mixed(tag, op.bits[row]));
    }
    return;
  }
  for (const unsigned lane : EachLane(registers->undefined(op.guard) & whole.lanes & ~in_arms)) {
    const Tag tag = registers->get(op.guard, 1, lane).tag;
    const cpu::Step thread = whole.with_lanes(cpu::lane_bit(lane));
    if (!m_selections.open(thread, tag)) require(*registers, thread, op.guard, 1, Use::branch);
  }
  const auto require_source = [&](unsigned index, Use use) {
    require(*registers, step, op.source(index), op.source_bits(index), use);
  };
  switch (op.code) {
    case Code::load: return choose_address(*registers, step);
    case Code::store:
      return require(*registers, step.with_lanes(step.lanes & ~in_arms), op.source(0), op.source_bits(0),
                     Use::address);
    case Code::atomic: return require_source(0, Use::address);
    case Code::branch_indexed:
      return require(*registers, step.with_lanes(step.lanes & ~in_arms), op.source(0), op.source_bits(0),
                     Use::branch);
    case Code::tile_product: return;
    case Code::texture: return require_coordinates(*registers, step);
    case Code::shuffle:
      require_source(2, Use::operand);
      require_source(3, Use::operand);
      [[fallthrough]];
    case Code::vote:
    case Code::match:
    case Code::reduce: return require_source(0, Use::operand);
    case Code::call:
      if (const cpu::Call& call = whole.frame.routine->calls[op.target]; call.builtin != cpu::Builtin::none) {
        for (const cpu::Passed& argument : call.arguments)
          require(*registers, step, argument.slot, 64, Use::operand);
        for (const cpu::Passed& result : call.results) registers->define(result.slot, step.lanes);
      }
      break;
    default: break;
  }
  for (unsigned index = 0; index + op.results < op.row_count; ++index) require_source(index, Use::operand);
  registers->define_results(op, step.lanes);
}

void Definedness::exchange(const cpu::Exchange& exchange) {
  if (exchange.strands.front().op->code == Code::tile_product) return propagate_tile_product(exchange);
  Tag absent = 0;
  for (const cpu::Strand& strand : exchange.strands) {
    const LaneMask lanes = strand.lanes & exchange.reading_absent;
    if (lanes == 0 || absent != 0) continue;
    absent = m_origins.note_absent_lane({exchange.warp, *strand.frame, *strand.op, lanes},
                                        exchange.origin[cpu::first_lane(lanes)]);
  }
  propagate(exchange, absent);
}

}  // namespace heisen::detectors
