// An asynchronous copy lands as late as it may, when a thread waits for it, so reading too early really reads
// stale bytes.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

/// No wait leaves so many groups pending that it could tell apart the copies before them.
constexpr std::uint32_t oldest_distinct_age = 64;

/// Drops those of the chosen copies that have a later one of their lane among them, which stands for them.
template <class Chosen>
void keep_latest(std::vector<PendingCopy>& copies, Chosen is_chosen) {
  PerLane<std::uint32_t> latest{};
  for (const PendingCopy& copy : copies) {
    if (is_chosen(copy)) latest[copy.lane] = copy.sequence;
  }
  std::erase_if(
      copies, [&](const PendingCopy& copy) { return is_chosen(copy) && copy.sequence < latest[copy.lane]; });
}

void land_copy(Environment& environment, const Warp& warp, PendingCopy& copy) {
  const Span to = std::exchange(copy.to, {});
  if (to.region == nullptr || to.region->data == nullptr) return;
  if (copy.from.region != nullptr && copy.from.region->data == nullptr) copy.from = {};
  environment.announce(*warp.block->grid, [&](Observer& each) { each.copy_landing(to, copy.from); });
  if (copy.from.bytes != 0) std::memmove(to.data(), copy.from.data(), copy.from.bytes);
  std::memset(to.data() + copy.from.bytes, 0, to.bytes - copy.from.bytes);
}

}  // namespace

void copy_async(Environment& environment, const Step& step) {
  const Op& op = step.op;
  const Frame& frame = step.frame;
  const std::uint32_t sequence = ++step.warp.copies_issued;
  for (const unsigned lane : EachLane(step.lanes)) {
    const Step thread = for_lane(step, lane);
    const std::uint32_t bytes = frame.words(op.source(2))[lane], read = frame.words(op.source(3))[lane];
    if (read > bytes) {
      environment.halt({.cause = Fault::Cause::bad_operand,
                        .step = thread,
                        .detail = fmt::format("a copy of {} bytes is to read {}", bytes, read)},
                       Halt::illegal_instruction);
    }
    PendingCopy copy{.sequence = sequence, .lane = static_cast<std::uint8_t>(lane)};
    if (bytes != 0)
      copy.to =
          locate(environment, thread, frame.wides(op.source(0))[lane], bytes, bytes, true, Space::shared)
              .value_or(Span{});
    if (read != 0)
      copy.from =
          locate(environment, thread, frame.wides(op.source(1))[lane], read, bytes, false, Space::global)
              .value_or(Span{});
    if (step.grid().observed) environment.observer->copy_issued(thread, copy);
    step.warp.copies.push_back(copy);
  }
}

void commit_copies(const Step& step) {
  for (PendingCopy& copy : step.warp.copies)
    copy.age += has_lane(step.lanes, copy.lane) && copy.kind == step.op.kind<AsyncKind>();
}

void wait_for_copies(Environment& environment, const Step& step) {
  PerLane<std::uint32_t> latest{};
  std::vector<PendingCopy>& copies = step.warp.copies;
  const auto due = [&](const PendingCopy& copy) {
    return has_lane(step.lanes, copy.lane) && copy.kind == step.op.kind<AsyncKind>() &&
           copy.age > step.op.offset;
  };
  for (PendingCopy& copy : copies) {
    if (!due(copy)) continue;
    land_copy(environment, step.warp, copy);
    latest[copy.lane] = copy.sequence;
  }
  if (step.op.kind<AsyncKind>() == AsyncKind::bulk) {
    const auto is_over = [&](const BulkCopy& copy) { return copy.sequence <= latest[copy.lane]; };
    for (const BulkCopy& copy : step.warp.outgoing) {
      if (is_over(copy)) land_bulk_copy(environment, copy);
    }
    std::erase_if(step.warp.outgoing, is_over);
  }
  if (step.op.sources_only) {
    // A later wait still has to order their targets.
    keep_latest(copies, [&](const PendingCopy& copy) { return due(copy) && copy.age > oldest_distinct_age; });
  } else {
    std::erase_if(copies, due);
  }
  if (!step.grid().observed) return;
  for (const unsigned lane : EachLane(step.lanes)) {
    if (latest[lane] != 0) environment.observer->copies_awaited(for_lane(step, lane), latest[lane]);
  }
}

void land_copies(Environment& environment, Warp& warp, LaneMask lanes) {
  for (PendingCopy& copy : warp.copies) {
    if (has_lane(lanes, copy.lane)) land_copy(environment, warp, copy);
  }
  // A later wait still has to order these copies.
  keep_latest(warp.copies, [=](const PendingCopy& copy) {
    return has_lane(lanes, copy.lane) && copy.age == 0 && copy.kind == AsyncKind::plain;
  });
}

}  // namespace heisen::cpu
