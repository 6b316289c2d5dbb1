// Instructions that the lanes of a warp execute together. Each lane names its partners in a mask, and
// waits until all of them that have not exited stand at an instruction of the same kind with that mask.
//
// Lanes that come to one instruction with different masks may be in different rounds of a loop. So that is a
// fault only if one of them has to go on without another that it named.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/cpu/device/exec/convergence.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

/// What the lanes that go on together bring.
struct Meeting {
  LaneMask present = 0;
  PerLane<LaneMask> members{};
  PerLane<std::uint64_t> values{};
  PerLane<std::uint8_t> origin{};
  LaneMask reading_absent = 0;
};

constexpr PerLane<LaneMask> whole_warp_masks = [] {
  PerLane<LaneMask> masks{};
  masks.fill(all_lanes);
  return masks;
}();

const std::uint32_t* masks_of(const Strand& strand) {
  return strand.op->code == Code::tile_product ? whole_warp_masks.data()
                                               : strand.frame->words(strand.op->source(0));
}

/// The lanes of the strand that `lane` names, and that give another mask.
LaneMask dissenters_of(const Strand& strand, unsigned lane) {
  const std::uint32_t* masks = masks_of(strand);
  LaneMask dissenters = 0;
  for (const unsigned other : EachLane(masks[lane] & strand.lanes))
    dissenters |= LaneMask{masks[other] != masks[lane]} << other;
  return dissenters;
}

bool masks_agree(const Strand& strand) {
  for (LaneMask rest = strand.lanes; rest != 0;) {
    const unsigned lane = first_lane(rest);
    if (dissenters_of(strand, lane) != 0) return false;
    rest &= ~(masks_of(strand)[lane] | lane_bit(lane));
  }
  return true;
}

/// Reports a gathering lane that goes on with only those present, if it misses one for that reason.
bool report_dissent(Environment& environment, Warp& warp, const Strand& strand, LaneMask present) {
  for (const unsigned lane : EachLane(strand.lanes & present)) {
    const LaneMask absent = warp.dissenters[lane] & ~present, mask = masks_of(strand)[lane];
    if (absent == 0 || !has_lane(mask, lane)) continue;
    environment.observer->fault(
        {.cause = Fault::Cause::masks_disagree,
         .step = {warp, *strand.frame, *strand.op, lane_bit(lane)},
         .detail = fmt::format("whose mask {:#010x} names lane {}, which gives another mask", mask,
                               first_lane(absent))});
    return true;
  }
  return false;
}

void shuffle(const Strand& strand, Meeting& meeting) {
  const Op& op = *strand.op;
  const Frame& frame = *strand.frame;
  const std::uint32_t *selectors = frame.words(op.source(2)), *limits = frame.words(op.source(3));
  std::uint32_t* results = frame.words(op.rows[0]);
  const auto kind = op.kind<ShuffleKind>();
  LaneMask in_range = 0;
  for (const unsigned lane : EachLane(strand.lanes)) {
    const int self = static_cast<int>(lane), selector = static_cast<int>(selectors[lane] % warp_size);
    const int segment = static_cast<int>(limits[lane] >> 8) & 31, clamp = static_cast<int>(limits[lane]) & 31;
    const int limit = (self & segment) | (clamp & ~segment);
    const int wanted = kind == ShuffleKind::up          ? self - selector
                       : kind == ShuffleKind::down      ? self + selector
                       : kind == ShuffleKind::butterfly ? self ^ selector
                                                        : (self & segment) | (selector & ~segment);
    const bool valid = kind == ShuffleKind::up ? wanted >= limit : wanted <= limit;
    const unsigned origin = meeting.origin[lane] = static_cast<std::uint8_t>(valid ? wanted : self);
    const bool absent = !has_lane(meeting.members[lane], origin);
    // Hardware reads whatever that lane's register holds.
    results[lane] = absent ? 0x9E3779B9 * (origin + 1) : static_cast<std::uint32_t>(meeting.values[origin]);
    meeting.reading_absent |= LaneMask{absent} << lane;
    in_range |= LaneMask{valid} << lane;
  }
  frame.predicate(op.rows[1]) = (frame.predicate(op.rows[1]) & ~strand.lanes) | in_range;
}

LaneMask holding(const Meeting& meeting, LaneMask members, std::uint64_t value) {
  LaneMask equal = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) equal |= LaneMask{meeting.values[lane] == value} << lane;
  return equal & members;
}

std::uint32_t vote(const Op& op, const Meeting& meeting, LaneMask members) {
  const LaneMask yes = holding(meeting, members, 1);
  switch (op.kind<VoteKind>()) {
    case VoteKind::all: return yes == members;
    case VoteKind::any: return yes != 0;
    case VoteKind::uniform: return yes == members || yes == 0;
    default: return yes;
  }
}

std::uint32_t reduce(const Op& op, const Meeting& meeting, LaneMask members) {
  const std::uint32_t bias = op.is_signed ? 1U << 31 : 0;
  auto total = static_cast<std::uint32_t>(meeting.values[first_lane(members)]);
  for (const unsigned lane : EachLane(members & (members - 1))) {
    const auto value = static_cast<std::uint32_t>(meeting.values[lane]);
    const bool less = (value ^ bias) < (total ^ bias);
    const std::uint32_t by_kind[] = {total + value, less ? value : total, less ? total : value,
                                     total & value, total | value,        total ^ value};
    total = by_kind[op.variant];
  }
  return total;
}

void deliver(const Strand& strand, Meeting& meeting) {
  const Op& op = *strand.op;
  if (op.code == Code::shuffle) return shuffle(strand, meeting);
  LaneMask computed_for = 0;
  std::uint32_t result = 0;
  for (const unsigned lane : EachLane(strand.lanes)) {
    const LaneMask members = meeting.members[lane];
    bool flag = false;
    if (op.code == Code::match) {
      result = holding(meeting, members, meeting.values[lane]);
      flag = result == members;
      if (op.kind<VoteKind>() == VoteKind::all && !flag) result = 0;
    } else if (op.code == Code::elect) {
      result = first_lane(members);
      flag = result == lane;
    } else if (std::exchange(computed_for, members) != members) {
      result = op.code == Code::vote ? vote(op, meeting, members) : reduce(op, meeting, members);
    }
    strand.frame->set(op.rows[0], op.bits[0], lane, result);
    if (op.results > 1) strand.frame->set(op.rows[1], 1, lane, flag);
  }
}

void announce_warp_barrier(Environment& environment, Warp& warp, std::span<const Strand> strands,
                           const Meeting& meeting) {
  LaneMask announced = 0;
  for (const Strand& strand : strands) {
    while (const LaneMask rest = strand.lanes & ~announced) {
      const unsigned lane = first_lane(rest);
      const LaneMask exited = masks_of(strand)[lane] & warp.existing & ~warp.live;
      environment.announce(*warp.block->grid, [&](Observer& each) {
        each.warp_synchronized(warp, meeting.members[lane] | exited);
      });
      announced |= meeting.members[lane];
    }
  }
}

/// A matrix instruction needs all 32 lanes, at that very instruction. Returns false if they are at several.
bool check_whole_warp(Environment& environment, Warp& warp, std::span<const Strand> strands) {
  const auto matrix = std::ranges::find_if(strands, [](const Strand& strand) { return strand.op->aligned; });
  if (matrix == strands.end()) return true;
  const auto other =
      std::ranges::find_if(strands, [&](const Strand& strand) { return strand.site() != matrix->site(); });
  const bool is_one = other == strands.end();
  if (is_one && warp.live == all_lanes) return true;
  environment.observer->fault(
      {.cause = Fault::Cause::matrix_misused,
       .step = {warp, *matrix->frame, *matrix->op, matrix->lanes},
       .detail = is_one ? fmt::format("of a warp that has only {} lanes left", std::popcount(warp.live))
                        : "that some lanes replace by another",
       .earlier = is_one ? Site{} : other->site()});
  return is_one;
}

void execute_product(Environment& environment, Warp& warp, std::span<const Strand> strands) {
  multiply_tiles(strands);
  if (tracks_convergence(warp)) rejoin_lanes(warp, all_lanes);
  if (warp.traced) environment.observer->exchange({warp, strands, whole_warp_masks, {}});
}

void execute(Environment& environment, Warp& warp, std::span<const Strand> strands) {
  const bool is_one =
      (strands.size() == 1 && warp.live == all_lanes) || check_whole_warp(environment, warp, strands);
  if (strands.front().op->code == Code::tile_product) {
    if (is_one) return execute_product(environment, warp, strands);
    for (const Strand& strand : strands) execute_product(environment, warp, {&strand, 1});
    return;
  }
  Meeting meeting;
  for (const Strand& strand : strands) meeting.present |= strand.lanes;
  for (const Strand& strand : strands) {
    const Op& op = *strand.op;
    const std::uint32_t* masks = masks_of(strand);
    const bool brings_value = op.row_count > op.results + 1;
    for (const unsigned lane : EachLane(strand.lanes)) {
      meeting.members[lane] = (masks[lane] | lane_bit(lane)) & meeting.present;
      if (brings_value) meeting.values[lane] = strand.frame->get(op.source(1), op.source_bits(1), lane);
      if (!has_lane(masks[lane], lane)) [[unlikely]] {
        environment.observer->fault(
            {Fault::Cause::caller_not_in_mask, {warp, *strand.frame, op, lane_bit(lane)}, masks[lane]});
      }
    }
  }
  for (const unsigned lane : EachLane(tracks_convergence(warp) ? meeting.present : 0))
    rejoin_lanes(warp, meeting.members[lane]);
  const Grid& grid = *warp.block->grid;
  if (strands.front().op->code == Code::warp_barrier) {
    if (grid.observed || grid.memory_model != nullptr)
      announce_warp_barrier(environment, warp, strands, meeting);
    return;
  }
  for (const Strand& strand : strands) deliver(strand, meeting);
  if (grid.observed && (warp.traced || meeting.reading_absent != 0)) {
    environment.observer->exchange({warp, strands, meeting.members, meeting.origin, meeting.reading_absent});
  }
}

/// The waiting lanes that would meet `lane` of `strand`, strand by strand.
std::vector<Strand> partners_of(const Warp& warp, const Strand& strand, unsigned lane, LaneMask& found) {
  const LaneMask mask = masks_of(strand)[lane];
  std::vector<Strand> partners;
  found = 0;
  for (Strand other : warp.gathering) {
    if (other.op->code != strand.op->code || other.op->variant != strand.op->variant) continue;
    for (const unsigned candidate : EachLane(other.lanes)) {
      if (masks_of(other)[candidate] != mask) other.lanes &= ~lane_bit(candidate);
    }
    if (other.lanes != 0) partners.push_back(other);
    found |= other.lanes;
  }
  return partners;
}

void let_go(Environment& environment, Warp& warp, const std::vector<Strand>& partners, LaneMask lanes) {
  execute(environment, warp, partners);
  for (const Strand& strand : partners) warp.make_ready({strand.op + 1, strand.frame, strand.lanes});
  for (Strand& strand : warp.gathering) strand.lanes &= ~lanes;
  std::erase_if(warp.gathering, [](const Strand& strand) { return strand.lanes == 0; });
}

bool settle_one(Environment& environment, Warp& warp) {
  LaneMask waiting = 0, tried = 0;
  for (const Strand& strand : warp.gathering) waiting |= strand.lanes;
  for (const Strand& strand : warp.gathering) {
    for (const unsigned lane : EachLane(strand.lanes)) {
      const LaneMask needed = masks_of(strand)[lane] & warp.live;
      const bool is_member = has_lane(needed, lane);
      if (has_lane(tried, lane) || (is_member && (needed & ~waiting) != 0)) continue;
      // A lane that its own mask leaves out has nobody to wait for.
      LaneMask found = lane_bit(lane);
      const auto partners = is_member ? partners_of(warp, strand, lane, found)
                                      : std::vector<Strand>{{strand.op, strand.frame, found}};
      tried |= found;
      if (is_member && (needed & ~found) != 0) continue;
      for (const Strand& partner : partners) report_dissent(environment, warp, partner, found);
      let_go(environment, warp, partners, found);
      return true;
    }
  }
  return false;
}

}  // namespace

bool try_collective(Environment& environment, const Step& step) {
  const Strand strand{&step.op, &step.frame, step.lanes};
  LaneMask needed = 0, common = all_lanes;
  for_lanes(step.lanes, [&, masks = masks_of(strand)](unsigned lane) {
    needed |= masks[lane];
    common &= masks[lane];
  });
  if ((needed & step.warp.live & ~step.lanes) != 0 || (needed != common && !masks_agree(strand)))
    return false;
  execute(environment, step.warp, {&strand, 1});
  return true;
}

void gather(Environment& environment, const Step& step) {
  const Strand strand{&step.op, &step.frame, step.lanes};
  const bool agree = masks_agree(strand);
  for (const unsigned lane : EachLane(step.lanes))
    step.warp.dissenters[lane] = agree ? 0 : dissenters_of(strand, lane);
  step.warp.gathering.push_back(strand);
  settle_collectives(environment, step.warp);
}

void settle_collectives(Environment& environment, Warp& warp) {
  while (settle_one(environment, warp)) {
  }
}

void break_gathering(Environment& environment, Warp& warp) {
  const Strand strand = warp.gathering.front();
  const unsigned lane = first_lane(strand.lanes);
  LaneMask found = 0;
  const std::vector<Strand> partners = partners_of(warp, strand, lane, found);
  if (!report_dissent(environment, warp, strand, found))
    environment.observer->lanes_never_came(warp, strand, masks_of(strand)[lane] & warp.live & ~found);
  let_go(environment, warp, partners, found);
}

}  // namespace heisen::cpu
