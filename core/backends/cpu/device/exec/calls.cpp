#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/program.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/convergence.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint32_t deepest_call = 8192;

unsigned bits_of(RowType type) { return type == RowType::predicate ? 1 : type == RowType::word ? 32 : 64; }

void pass_one(const Step& step, const Frame& to, const Passed& target, const Frame& from,
              const Passed& source) {
  if (target.slot == no_slot) {
    const std::size_t stride = step.grid().kernel.stack_bytes,
                      bytes = std::min(target.stack_bytes, source.stack_bytes);
    for (const unsigned lane : EachLane(step.lanes)) {
      std::byte* stack = step.warp.stacks.data + lane * stride;
      std::memcpy(stack + to.stack_offset + target.stack_offset,
                  stack + from.stack_offset + source.stack_offset, bytes);
    }
  } else if (step.lanes == all_lanes && target.type == source.type && target.type != RowType::predicate) {
    std::memcpy(to.row(target.slot), from.row(source.slot), target.type == RowType::wide ? 256 : 128);
  } else {
    for (const unsigned lane : EachLane(step.lanes)) {
      to.set(target.slot, bits_of(target.type), lane, from.get(source.slot, bits_of(source.type), lane));
    }
  }
}

void pass(Environment& environment, const Step& step, Frame& to, const std::vector<Passed>& targets,
          Frame& from, const std::vector<Passed>& sources) {
  for (std::size_t index = 0; index < std::min(targets.size(), sources.size()); ++index) {
    const Passed &target = targets[index], &source = sources[index];
    if ((target.slot == no_slot) != (source.slot == no_slot) ||
        (target.slot != no_slot && is_constant(target.slot))) {
      environment.observer->unsupported(step, "a call whose arguments do not match its function");
      throw Halted{Halt::unsupported};
    }
    pass_one(step, to, target, from, source);
    if (step.grid().observed) environment.observer->passed(step.warp, step.lanes, to, target, from, source);
  }
}

void enter(Environment& environment, const Step& step, const Routine& callee, const Call& call) {
  Grid& grid = step.grid();
  Frame& frame = grid.open_frame(callee, &step.frame, step.lanes);
  if (frame.stack_offset + callee.stack_bytes > grid.kernel.stack_bytes || frame.depth > deepest_call) {
    environment.halt({Fault::Cause::stack_overflow, step}, Halt::illegal_address);
  }
  point_at_stacks(step.warp, frame);
  frame.call = &step.op;
  frame.path = grid.extend(step.frame.path, step.op);
  if (grid.observed) environment.observer->frame_opened(step.warp, frame);
  pass(environment, step, frame, callee.parameters, step.frame, call.arguments);
  step.warp.make_ready({callee.ops.data(), &frame, step.lanes});
}

void leave_block(Environment& environment, const Step& last_exit) {
  if (last_exit.grid().observed) environment.observer->block_ending(last_exit);
  for (Warp& warp : last_exit.warp.block->warps) {
    for (const BulkCopy& copy : warp.outgoing) land_bulk_copy(environment, copy);
    warp.outgoing.clear();
  }
}

}  // namespace

void call(Environment& environment, const Step& step) {
  const Call& call = step.frame.routine->calls[step.op.target];
  if (call.callee != nullptr) return enter(environment, step, *call.callee, call);
  if (call.builtin != Builtin::none) {
    for (const unsigned lane : EachLane(step.lanes)) call_builtin(environment, for_lane(step, lane), call);
    return step.warp.make_ready({&step.op + 1, &step.frame, step.lanes});
  }
  const std::uint64_t* pointers = step.frame.wides(step.op.source(0));
  for (LaneMask rest = step.lanes; rest != 0;) {
    const Address pointer = pointers[first_lane(rest)];
    Step group{step.warp, step.frame, step.op, 0};
    for (const unsigned lane : EachLane(rest)) group.lanes |= LaneMask{pointers[lane] == pointer} << lane;
    rest &= ~group.lanes;
    if (rest != 0 && tracks_convergence(step.warp)) part_lanes(step.warp, group.lanes);
    const Routine* callee = step.grid().kernel.program->routine_at(pointer);
    if (callee == nullptr)
      environment.halt({Fault::Cause::bad_function_pointer, group, pointer}, Halt::illegal_address);
    enter(environment, group, *callee, call);
  }
}

void return_from_call(Environment& environment, const Step& step) {
  Frame &frame = step.frame, &caller = *frame.caller;
  pass(environment, step, caller, caller.routine->calls[frame.call->target].results, frame,
       frame.routine->results);
  step.warp.make_ready({frame.call + 1, &caller, step.lanes});
  step.grid().leave_frame(frame, step.lanes);
}

void exit_threads(Environment& environment, const Step& step) {
  Warp& warp = step.warp;
  for (Frame* frame = &step.frame; frame != nullptr; frame = frame->caller)
    step.grid().leave_frame(*frame, step.lanes);
  warp.live &= ~step.lanes;
  if (warp.live == 0) {
    warp.block->live_warps &= ~lane_bit(warp.index);
    if (!warp.copies.empty()) land_copies(environment, warp, all_lanes);
    warp.copies.clear();
  }
  if (!warp.gathering.empty()) settle_collectives(environment, warp);
  settle_barriers(environment, warp);
  Block& block = *warp.block;
  if (block.cluster->has_arrivals) settle_cluster_barrier(environment, *block.cluster);
  if (!block.held.empty()) settle_registers(environment, block);
  if (block.live_warps == 0) leave_block(environment, step);
}

}  // namespace heisen::cpu
