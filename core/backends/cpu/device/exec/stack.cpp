// alloca, stacksave and stackrestore. They move the end of a lane's part of its frame, and with it the bound
// of its accesses.
#include <algorithm>

#include "backends/cpu/device/code/syntax.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint64_t largest_real_stack = 512 << 10;

/// Returns where the bytes begin.
std::uint32_t grow_stack(Environment& environment, const Step& thread, std::uint32_t& end,
                         std::uint64_t bytes) {
  const std::uint32_t room = thread.grid().kernel.stack_bytes;
  const std::uint64_t start = align_up(end, thread.op.offset);
  if (bytes > largest_real_stack)
    environment.halt({Fault::Cause::stack_overflow, thread}, Halt::illegal_address);
  if (start + bytes > room) environment.give_up(thread, "more than 64 KiB of alloca in a thread");
  const Span span{&thread.warp.stacks, first_lane(thread.lanes) * std::size_t{room} + start, bytes};
  Random(thread.warp.stacks.base + span.offset).fill_with_garbage(span.data(), bytes);
  if (thread.grid().observed) environment.observer->stack_grown(span);
  end = static_cast<std::uint32_t>(start + bytes);
  return static_cast<std::uint32_t>(start);
}

}  // namespace

void use_stack(Environment& environment, const Step& step) {
  const Op& op = step.op;
  Frame& frame = step.frame;
  const std::uint32_t fixed_end = frame.stack_offset + frame.routine->stack_bytes;
  frame.stack_ends.resize(warp_size, fixed_end);
  for (const unsigned lane : EachLane(step.lanes)) {
    const Address base = step.warp.stacks.base + lane * layout::thread_part_bytes;
    const std::uint64_t given =
        op.row_count > op.results ? frame.get(op.source(0), op.source_bits(0), lane) : 0;
    std::uint32_t& end = frame.stack_ends[lane];
    if (op.kind<StackKind>() == StackKind::allocate) {
      frame.set(op.rows[0], op.bits[0], lane,
                base + grow_stack(environment, for_lane(step, lane), end, given));
    } else if (op.kind<StackKind>() == StackKind::save) {
      frame.set(op.rows[0], op.bits[0], lane, base + end);
    } else if (const auto saved = static_cast<std::uint32_t>(given - base);
               saved >= fixed_end && saved <= end) {
      end = saved;
    } else {
      environment.halt({.cause = Fault::Cause::bad_operand,
                        .step = for_lane(step, lane),
                        .detail = "stackrestore got a pointer that its function has not saved"},
                       Halt::illegal_instruction);
    }
  }
}

}  // namespace heisen::cpu
