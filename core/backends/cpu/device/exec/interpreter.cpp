#include "backends/cpu/device/exec/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/device/code/builder.hpp"
#include "backends/cpu/device/exec/convergence.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/shared_words.hpp"
#include "backends/cpu/device/exec/waiting.hpp"
#include "backends/cpu/device/isa/float_rules.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint32_t longest_run_alone = 4096;

bool goes_before(const Strand& one, const Strand& other) {
  if (one.frame->depth != other.frame->depth) return one.frame->depth > other.frame->depth;
  return one.frame == other.frame && one.op < other.op;
}

/// Removes the strand to run next; its lanes are 0 when all have yielded.
Strand take_strand(Warp& warp) {
  Strand* best = nullptr;
  for (Strand& strand : warp.ready) {
    if (!strand.yielded && (best == nullptr || goes_before(strand, *best))) best = &strand;
  }
  if (best == nullptr) return {};
  const Strand taken = *best;
  // Mostly there is one strand, and copying it onto itself would stall on the stores that made it.
  if (best != &warp.ready.back()) *best = warp.ready.back();
  warp.ready.pop_back();
  return taken;
}

/// Where the strand would catch up with another.
const Op* next_meeting(const Warp& warp, const Strand& strand) {
  const std::vector<Op>& ops = strand.frame->routine->ops;
  const Op* meeting = ops.data() + ops.size();
  for (const Strand& other : warp.ready) {
    if (other.frame == strand.frame && other.op > strand.op) meeting = std::min(meeting, other.op);
  }
  return meeting;
}

void branch_indexed(Environment& environment, const Step& step) {
  const Routine& routine = *step.frame.routine;
  const std::vector<std::uint32_t>& table = routine.jump_tables[step.op.target];
  for (const unsigned lane : EachLane(step.lanes)) {
    const std::uint32_t index = step.frame.words(step.op.source(0))[lane];
    if (index >= table.size()) {
      environment.halt({.cause = Fault::Cause::bad_operand,
                        .step = for_lane(step, lane),
                        .detail = "a switch has no target number " + std::to_string(index)},
                       Halt::illegal_instruction);
    }
    step.warp.make_ready({&routine.ops[table[index]], &step.frame, lane_bit(lane)});
  }
  if (!tracks_convergence(step.warp)) return;
  for (const Strand& strand : step.warp.ready) part_lanes(step.warp, strand.lanes);
}

void fence(Environment& environment, const Step& step) {
  environment.announce(step.grid(), [&](Observer& each) { each.fence(step); });
  MemoryModel* model = step.grid().memory_model;
  if (model != nullptr && model->lingers_after(step)) environment.lingering = environment.yielding = true;
}

/// Executes an instruction after which its lanes simply go on; false for any other.
[[gnu::noinline]] bool execute_in_line(Environment& environment, const Step& step) {
  switch (step.op.code) {
    case Code::special: read_special(environment, step); return true;
    case Code::load_parameter: load_parameter(step); return true;
    case Code::load: load(environment, step); return true;
    case Code::store: store(environment, step); return true;
    case Code::atomic: atomic(environment, step); return true;
    case Code::discard: discard(environment, step); return true;
    case Code::stack: use_stack(environment, step); return true;
    case Code::texture: use_texture(environment, step); return true;
    case Code::check_address: check_address(environment, step); return true;
    case Code::tile_product:
    case Code::warp_barrier:
    case Code::shuffle:
    case Code::vote:
    case Code::match:
    case Code::reduce:
    case Code::elect: return try_collective(environment, step);
    case Code::active_mask: read_active_mask(step); return true;
    case Code::wait_for_grid:
    case Code::launch_dependents:
      if (step.grid().observed) environment.observer->grid_dependency(step);
      return true;
    case Code::warpgroup_fence: return true;
    case Code::proxy_fence:
      if (step.grid().observed) environment.observer->proxy_fence(step);
      return true;
    case Code::fence: fence(environment, step); return true;
    case Code::sleep: sleep(environment, step); return true;
    case Code::copy_async: copy_async(environment, step); return true;
    case Code::copy_bulk: copy_bulk(environment, step); return true;
    case Code::commit_async: commit_copies(step); return true;
    case Code::wait_async: wait_for_copies(environment, step); return true;
    case Code::mbarrier: mbarrier(environment, step); return true;
    default: return false;
  }
}

[[gnu::noinline]] void hand_over(Environment& environment, const Step& step) {
  const Routine& routine = *step.frame.routine;
  switch (step.op.code) {
    case Code::branch:
      if (step.op.closes_wait) note_round(environment, step);
      return step.warp.make_ready({&routine.ops[step.op.target], &step.frame, step.lanes});
    case Code::branch_indexed: return branch_indexed(environment, step);
    case Code::call: return call(environment, step);
    case Code::ret: return return_from_call(environment, step);
    case Code::exit: return exit_threads(environment, step);
    case Code::barrier: return arrive_at_barrier(environment, step);
    case Code::cluster_barrier: return use_cluster_barrier(environment, step);
    case Code::warpgroup_product: return issue_product(environment, step);
    case Code::set_registers: return set_registers(environment, step);
    case Code::trap: environment.halt({Fault::Cause::trap, step}, Halt::trap);
    case Code::unsupported: environment.give_up(step, routine.problems[step.op.target]);
    default: return gather(environment, step);
  }
}

[[gnu::always_inline]] inline void compute(const Frame& frame, const Op& op, LaneMask lanes) {
  Rows rows;
  rows[0] = frame.banks[0] + op.rows[0];  // A result is never a constant.
#pragma GCC unroll 3
  for (unsigned row = 1; row < 4; ++row) rows[row] = frame.row(op.rows[row]);
  if (op.row_count > 4) [[unlikely]] {
    for (unsigned row = 4; row < max_rows; ++row) rows[row] = frame.row(op.rows[row]);
  }
  op.run(rows, lanes);
}

[[gnu::noinline]] RowFunction find_multiply_add() { return Builder::operation("fma.rn.f32", 3).run; }

/// The commonest instruction of all is not worth a call.
[[gnu::always_inline]] inline void multiply_add_in_line(const Frame& frame, const Op& op) {
  auto* result = reinterpret_cast<float*>(frame.banks[0] + op.rows[0]);
  const auto source = [&](unsigned row) { return static_cast<const float*>(frame.row(op.rows[row])); };
  const float *a = source(1), *b = source(2), *c = source(3);
  for_lanes(all_lanes,
            [=](unsigned lane) { result[lane] = isa::with_device_nan(std::fma(a[lane], b[lane], c[lane])); });
}

/// Executes arithmetic and runs of loads from shared memory, which inner loops consist of. Returns the first
/// op that is neither, or `end`.
[[gnu::always_inline]] inline const Op* run_simple_ops(const Warp& warp, Frame& frame, const Op* op,
                                                       const Op* end, LaneMask lanes,
                                                       SharedWords& shared_words) {
  static const RowFunction multiply_add = find_multiply_add();
  for (; op != end && op->guard == no_slot && !warp.traced; ++op) {
    if (op->code != Code::compute) {
      if (op->code != Code::load || !shared_words.load_in_run(frame, *op, lanes)) break;
    } else if (op->run == multiply_add && lanes == all_lanes) {
      multiply_add_in_line(frame, *op);
    } else {
      compute(frame, *op, lanes);
    }
  }
  return op;
}

/// Runs a strand until it splits, waits, yields or meets another, and returns the steps left.
[[gnu::always_inline]] inline std::uint32_t run_strand(Environment& environment, Warp& warp,
                                                       const Strand& strand, std::uint32_t steps,
                                                       SharedWords& shared_words) {
  Frame& frame = *strand.frame;
  const Op* meeting = next_meeting(warp, strand);
  const Op* next = strand.op;
  const LaneMask lanes = strand.lanes;
  // One comparison serves for both limits, and the steps are counted when the straight line ends.
  const auto end_from = [&](const Op* start) {
    return start + std::clamp<std::ptrdiff_t>(meeting - start, 0, steps);
  };
  const Op *start = next, *end = end_from(start);
  while ((next = run_simple_ops(warp, frame, next, end, lanes, shared_words)) != end) {
    const Op& op = *next++;
    if (warp.traced) [[unlikely]] {
      environment.observer->step({warp, frame, op, lanes});
    }
    LaneMask active = lanes;
    if (op.guard != no_slot) [[unlikely]] {
      active &= frame.predicate(op.guard) ^ op.guard_flip;
      if (active == 0) continue;
    }
    if (op.code == Code::compute) {
      compute(frame, op, active);
    } else if (op.code == Code::load ? shared_words.load(frame, op, active)
                                     : op.code == Code::store && shared_words.store(frame, op, active)) {
      continue;
    } else if (op.code == Code::branch && active == lanes) {
      if (op.closes_wait) note_round(environment, {warp, frame, op, active});
      steps -= next - start;
      start = next = frame.routine->ops.data() + op.target;
      end = end_from(start);
      if (next <= &op && !warp.ready.empty()) break;
    } else if (const Step step{warp, frame, op, active}; !execute_in_line(environment, step)) {
      if (active != lanes) {
        warp.make_ready({next, &frame, lanes & ~active});
        if (tracks_convergence(warp)) part_lanes(warp, active);
      }
      hand_over(environment, step);
      return steps - (next - start);
    } else {
      shared_words.notice_polls();
      if (environment.yielding) break;
    }
  }
  warp.make_ready({next, &frame, lanes, std::exchange(environment.yielding, false)});
  return steps - (next - start);
}

/// Returns the steps left.
[[gnu::always_inline]] inline std::uint32_t run_strands(Environment& environment, Warp& warp,
                                                        std::uint32_t left) {
  SharedWords shared_words(environment, warp);
  while (left != 0) {
    const Strand strand = take_strand(warp);
    if (strand.lanes == 0) break;
    const bool has_company = !warp.ready.empty();
    const std::uint32_t before =
        std::exchange(left, run_strand(environment, warp, strand, left, shared_words));
    warp.steps_alone = has_company ? warp.steps_alone + before - left : 0;
    if (warp.steps_alone < longest_run_alone) continue;
    warp.steps_alone = 0;
    for (Strand& other : warp.ready) other.yielded |= (other.lanes & strand.lanes) != 0;
  }
  return left;
}

// As HEISEN_VECTORIZED does, which cannot be had for a function that throws. It is flattened because GCC
// calls a small function of this file without vzeroupper, and its SSE instructions then stall.
#if defined(__x86_64__)
[[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] std::uint32_t run_with_avx2(Environment& environment,
                                                                               Warp& warp,
                                                                               std::uint32_t left) {
  return run_strands(environment, warp, left);
}
#endif

std::uint32_t run_at_best(Environment& environment, Warp& warp, std::uint32_t left) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    return run_with_avx2(environment, warp, left);
#endif
  return run_strands(environment, warp, left);
}

bool can_lead(const Warp& warp, LaneMask leading) {
  return std::ranges::any_of(warp.ready, [=](const Strand& strand) { return (strand.lanes & leading) != 0; });
}

/// Holds back all but the leading lanes for this turn.
void let_lanes_lead(Warp& warp, LaneMask leading) {
  for (std::size_t index = 0, count = warp.ready.size(); index < count; ++index) {
    Strand rest = warp.ready[index];
    rest.lanes &= ~leading;
    rest.yielded = true;
    if (rest.lanes == warp.ready[index].lanes) {
      warp.ready[index].yielded = true;
    } else if (rest.lanes != 0) {
      warp.ready[index].lanes &= leading;
      warp.ready.push_back(rest);
    }
  }
}

/// Strands that were only held back take part again at once; the others when all have yielded.
void resume_strands(Warp& warp, bool all) {
  const bool all_yielded = std::ranges::all_of(warp.ready, &Strand::yielded);
  if (!all && !all_yielded) return;
  const std::size_t count = warp.ready.size();
  if (count == 1) warp.ready[0].yielded = false;
  if (count <= 1) return;
  for (const Strand& strand : std::exchange(warp.ready, {}))
    warp.make_ready({strand.op, strand.frame, strand.lanes});
}

}  // namespace

std::uint32_t run_turn(Environment& environment, Warp& warp, const Turn& turn) {
  // Code that asks which lanes are active expects those that took the same branches, and code
  // that has a whole warp issue a bulk store expects one copy.
  const bool splits = turn.leading_lanes != 0 && can_lead(warp, turn.leading_lanes) &&
                      !tracks_convergence(warp) && !warp.block->grid->kernel.features.bulk_copies &&
                      !warp.polls.watching() && warp.steps_alone < longest_run_alone / 2;
  if (splits) let_lanes_lead(warp, turn.leading_lanes);
  const std::uint32_t left = run_at_best(environment, warp, turn.steps);
  resume_strands(warp, splits);
  return turn.steps - left;
}

}  // namespace heisen::cpu
