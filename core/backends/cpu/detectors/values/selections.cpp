#include "backends/cpu/detectors/values/selections.hpp"

#include "backends/cpu/detectors/values/register_shadow.hpp"
#include "backends/cpu/detectors/values/warp_shadow.hpp"

namespace heisen::detectors {
namespace {

/// More than fmod takes at its worst. Longer arms are a loop that garbage keeps going.
constexpr std::uint32_t most_steps_in_arms = 1 << 17;

void taint_what_arms_write(const Selection& selection, const cpu::Step& join) {
  cpu::Region& stacks = join.warp.stacks;
  const auto taint_stack = [&](std::size_t offset, unsigned bytes) {
    stacks.attachments.get<MemoryShadow>(stacks.bytes, true)
        .write(offset, bytes, mixed(selection.tag, 8 * bytes));
  };
  for (const unsigned lane : cpu::EachLane(join.lanes)) {
    for (const auto& [slot, bits] : selection.arms->registers)
      put_taint(join.warp, join.frame, slot, lane, mixed(selection.tag, bits));
    const std::size_t start = std::size_t{lane} * join.grid().kernel.stack_bytes + join.frame.stack_offset;
    for (const auto& [offset, bytes] : selection.arms->variables) taint_stack(start + offset, bytes);
  }
  for (const auto& [offset, bytes, lane] : selection.stored) {
    if (cpu::has_lane(join.lanes, lane)) taint_stack(offset, bytes);
  }
}

}  // namespace

bool Selections::open(const cpu::Step& step, Tag tag) {
  if (step.op.code != cpu::Code::branch || is_unknown_result(tag)) return false;
  const Arms& arms = m_arms.of(step.op);
  if (arms.reach > (m_origins.is_library_scratch(tag) ? Reach::memory : Reach::thread)) return false;
  std::vector<Selection>& open = step.warp.attachments.get<WarpShadow>().selections;
  if (open.empty() || open.back().arms != &arms || open.back().tag != tag || open.back().steps != 0 ||
      open.back().frame != &step.frame)
    open.push_back({&arms, &step.frame, 0, tag});
  open.back().lanes |= step.lanes;
  return true;
}

cpu::LaneMask Selections::follow(const cpu::Step& step) {
  auto* shadow = step.warp.attachments.find<WarpShadow>();
  if (shadow == nullptr || shadow->selections.empty()) return 0;
  cpu::LaneMask inside = 0;
  for (Selection& selection : shadow->selections) {
    const cpu::LaneMask lanes = selection.lanes & step.lanes;
    if (lanes == 0) continue;
    if (&step.op == selection.arms->join && &step.frame == selection.frame) {
      taint_what_arms_write(selection, step.with_lanes(lanes));
      selection.lanes &= ~lanes;
      continue;
    }
    if (++selection.steps < most_steps_in_arms) {
      inside |= lanes;
      continue;
    }
    selection.lanes = 0;
    m_origins.report(selection.tag, Use::branch,
                     {step.warp, *selection.frame, *selection.arms->branch, lanes});
  }
  std::erase_if(shadow->selections, [](const Selection& selection) { return selection.lanes == 0; });
  return inside;
}

}  // namespace heisen::detectors
