#include "backends/cpu/detectors/races/race_detector.hpp"

#include <algorithm>
#include <bit>

#include "backends/cpu/device/vectorize.hpp"

namespace heisen::detectors {
namespace {

using cpu::EachLane;

Strength strength_of(const cpu::Op& op) {
  if (op.order == cpu::Order::weak) return Strength::plain;
  if (op.order == cpu::Order::volatile_access && !op.reads_flag) return Strength::volatile_access;
  return op.scope == cpu::Scope::device ? Strength::device : Strength::block;
}

BlockOrder& order_of(cpu::Block& block) { return *block.attachments.find<BlockOrder>(); }

/// From the lowest byte that a lane touches to the highest.
cpu::Span span_of(const cpu::Access& access) {
  std::uint64_t low = access.offsets[cpu::first_lane(access.lanes)], high = low;
  if (access.contiguous) high = access.offsets.back();
  for (const unsigned lane : EachLane(access.contiguous ? 0 : access.lanes)) {
    low = std::min(low, access.offsets[lane]);
    high = std::max(high, access.offsets[lane]);
  }
  return {&access.region, low, high - low + access.op.access_bytes()};
}

/// Compares the chosen bytes of a word, given for each side the region offset of its first byte.
bool same_bytes(const std::byte* one, std::size_t one_start, const std::byte* other, std::size_t other_start,
                std::size_t word, unsigned bytes) {
  for (const unsigned byte : EachLane(bytes)) {
    if (one[word * 4 + byte - one_start] != other[word * 4 + byte - other_start]) return false;
  }
  return true;
}

/// A compare-and-swap that succeeded found its operand there.
void note_swaps(History& history, const cpu::Access& access, cpu::LaneMask lanes, Record swap) {
  for (const unsigned lane : EachLane(lanes & access.writing)) {
    for (std::size_t byte = 0, offset = access.offsets[lane]; byte < 4; ++byte, ++offset) {
      if (access.stored[lane * 4 + byte] != access.region.data[offset])
        history.note_swap(offset, swap.with(lane, 15));
    }
  }
}

}  // namespace

History& RaceDetector::start_history(cpu::Region& region) {
  region.attachments.drop<History>();
  History* history = &region.attachments.get<History>(region.bytes, m_log.generation());
  if (region.space == cpu::Space::global) m_histories.push_back(*history);
  return *history;
}

const RegionOrder* RaceDetector::ranges_beside(const cpu::Span& span, bool writes,
                                               const LoggedLaunch& launch) {
  auto* ranges = span.region->attachments.find<RegionOrder>();
  return ranges != nullptr && m_tasks.has_ranges_beside(*ranges, *launch.task, span, writes) ? ranges
                                                                                             : nullptr;
}

Releases& RaceDetector::releases_of(cpu::Region& region, LoggedLaunch& launch) {
  launch.orders_others = true;
  auto& state = region.attachments.get<RegionOrder>();
  if (state.last_releaser < m_log.horizon() || state.generation != m_log.generation()) {
    state.releases.clear();
    state.last_releaser = 0;
  }
  state.last_releaser = std::max(state.last_releaser, launch.marker);
  state.generation = m_log.generation();
  return state.releases;
}

[[gnu::always_inline]] inline std::optional<std::uint32_t> RaceDetector::stamp(LoggedLaunch& launch,
                                                                               const cpu::Step& step,
                                                                               Time time) {
  if (const std::uint32_t recent = launch.find_recent(step.site(), time); recent != Record::stamp_limit)
    return recent;
  const unsigned bytes = step.op.is_asynchronous() ? 4 : step.op.access_bytes();
  const auto lane_shift = static_cast<std::uint8_t>(bytes == 1 ? 0 : bytes == 2 ? 1 : 2);
  const cpu::Block& block = *step.warp.block;
  const auto index = launch.intern({step.site(), time, block.barriers_passed, lane_shift, block.last_barrier,
                                    order_of(*step.warp.block).has_triggered(step.warp.index)});
  if (!index) m_sightings.add({Gap::Reason::too_many_synchronizations});
  return index;
}

std::optional<std::uint32_t> RaceDetector::stamp_async(LoggedLaunch& launch, const cpu::Step& step,
                                                       Time time) {
  return stamp(launch, step, time);
}

void RaceDetector::check_lanes(Viewpoint& view, const cpu::Access& access, cpu::LaneMask lanes, Time time) {
  const cpu::Op& op = access.op;
  const auto index = stamp(view.launch, access, time);
  if (!index) return;
  const Record writer(view.order.first_warp() + access.warp.index, true, strength_of(op), *index);
  const Record reader = writer.as_read(op.non_coherent);
  const unsigned bytes = op.access_bytes();
  History& history = history_of(access.region);
  if (op.is_compare_exchange() && may_emulate(op)) note_swaps(history, access, lanes, writer);
  const RegionOrder* ranges = access.region.attachments.find<RegionOrder>() != nullptr
                                  ? ranges_beside(span_of(access), access.writing != 0, view.launch)
                                  : nullptr;

  WordCheck::StoresSame stores_same;
  if (op.code == cpu::Code::store) {
    stores_same = [&access, &writer](Record earlier, unsigned lane, std::size_t word, unsigned mask) {
      const unsigned size = access.op.access_bytes();
      const std::size_t offset = access.offsets[lane];
      const std::byte* value = access.stored + lane * size;
      // An earlier lane of this very instruction has not stored yet.
      const bool pending = earlier.with(0, 0) == writer;
      for (const unsigned other : EachLane(pending ? access.lanes & (cpu::lane_bit(lane) - 1) : 0)) {
        if (access.offsets[other] == offset)
          return same_bytes(value, offset, access.stored + other * size, offset, word, mask);
      }
      return same_bytes(value, offset, access.region.data, 0, word, mask);
    };
  }
  WordCheck words(m_listener, access, access.region, history, view, m_log.horizon(), m_scratch,
                  std::move(stores_same));

  if (!history.all_touched() && access.contiguous && bytes * cpu::warp_size <= History::page_words) {
    history.touch(access.offsets[0] / 4);
    history.touch(access.offsets[cpu::warp_size - 1] / 4);
  } else if (!history.all_touched()) {
    for (const unsigned lane : EachLane(lanes)) history.touch(access.offsets[lane] / 4);
  }
  const bool is_plain_word = bytes == 4 && op.used_bytes == ~0U && ranges == nullptr;
  if (is_plain_word && (access.writing == 0 || access.writing == access.lanes)) {
    const Record record = access.writing != 0 ? writer : reader;
    if (access.contiguous && lanes == cpu::all_lanes)
      return words.check_consecutive_words(access.offsets[0] / 4, record);
    return words.check_words(access.offsets, lanes, record);
  }
  for (const unsigned lane : EachLane(lanes)) {
    const Record record = cpu::has_lane(access.writing, lane) ? writer : reader;
    const std::size_t offset = access.offsets[lane];
    const unsigned first_lane = (lane - offset % 4 / bytes) % cpu::warp_size;
    for (std::size_t word = offset / 4, done = 0; done < bytes; ++word, done += 4) {
      const unsigned mask =
          bytes_within(word, offset, offset + bytes) & (bytes >= 4 ? op.used_bytes >> done : 15);
      if (mask == 0) continue;
      words.check(word, record.with(first_lane, mask), lane);
      if (ranges == nullptr) continue;
      const cpu::Span span{&access.region, word * 4 + std::countr_zero(mask),
                           static_cast<std::size_t>(std::popcount(mask))};
      m_tasks.thread_access(view, *ranges, span, record.with(first_lane, mask), lane);
    }
  }
}

HEISEN_VECTORIZED bool RaceDetector::defer(LoggedLaunch& launch, const cpu::Access& access) {
  if (access.region.space != cpu::Space::shared || access.grid().kernel.features.fine_order) return false;
  BlockOrder& order = order_of(*access.warp.block);
  DeferredReads& deferred = history_of(access.region).deferred;
  if (deferred.defer(access, order.period(*access.warp.block), order.time(access.warp.index))) return true;
  deferred.catch_up([&](const DeferredReads::Read& read) {
    cpu::Frame frame{.routine = read.site.op->routine, .path = read.site.path};
    alignas(32) cpu::PerLane<std::uint64_t> offsets;
    std::ranges::copy(read.offsets, offsets.begin());
    Viewpoint view(m_log, launch, order, *read.warp);
    check_lanes(view, {{*read.warp, frame, *read.site.op, read.lanes}, access.region, offsets}, read.lanes,
                read.time);
  });
  return false;
}

void RaceDetector::check(LoggedLaunch& launch, const cpu::Access& access) {
  const cpu::Op& op = access.op;
  const cpu::Allocation* allocation = cpu::as_allocation(access.region);
  if (allocation == nullptr && access.region.space != cpu::Space::shared) return;
  if (allocation == nullptr && access.region.block != access.warp.block) [[unlikely]] {
    m_visits.check_access(access);
  }
  // One more failed try at an unchanged lock says nothing that its earlier ones have not.
  if (op.code == cpu::Code::atomic && access.writing == 0 &&
      (access.lanes & ~access.warp.polls.polling()) == 0)
    return;
  BlockOrder& order = order_of(*access.warp.block);
  Viewpoint view(m_log, launch, order, access.warp);
  const bool reads = op.code != cpu::Code::store && !op.is_reduction;
  if (op.covers_host && allocation != nullptr && allocation->host_visible()) {
    if (reads) m_tasks.observe_host(launch);
    if (access.writing != 0) launch.released_to_host |= launch.fenced_for_host || cpu::releases(op.order);
  }

  const bool fine_order = access.grid().kernel.features.fine_order;
  auto* state = access.region.attachments.find<RegionOrder>();
  const bool has_releases = state != nullptr && !state->releases.empty();
  if (op.order == cpu::Order::weak || op.code == cpu::Code::mbarrier || !(fine_order || has_releases)) {
    if (op.code == cpu::Code::store && has_releases) state->releases.overwrite(access);
    return check_lanes(view, access, access.lanes);
  }
  // An acquire orders the access itself, and a release includes it. Lanes of an atomic take turns.
  Releases& releases = releases_of(access.region, launch);
  if (op.code == cpu::Code::load) {
    for (const unsigned lane : EachLane(access.lanes)) releases.read(order, access, lane);
    return check_lanes(view, access, access.lanes);
  }
  const bool in_turns = cpu::acquires(op.order) || cpu::releases(op.order);
  if (!in_turns) check_lanes(view, access, access.lanes);
  for (const unsigned lane : EachLane(access.lanes)) {
    if (reads) releases.read(order, access, lane);
    if (in_turns) check_lanes(view, access, cpu::lane_bit(lane));
    if (cpu::has_lane(access.writing, lane)) releases.write(order, access, lane);
  }
}

void RaceDetector::check_span(Viewpoint& view, const cpu::Step& step, const cpu::Span& span, Record record,
                              const WordCheck::StoresSame& stores_same) {
  const unsigned lane = record.lane();
  History& history = history_of(*span.region);
  WordCheck words(m_listener, step, *span.region, history, view, m_log.horizon(), m_scratch, stores_same);
  for (std::size_t word = span.offset / 4, end = span.offset + span.bytes; word * 4 < end; ++word) {
    history.touch(word);
    words.check(word, record.with(lane, bytes_within(word, span.offset, end)), lane);
  }
  if (const RegionOrder* ranges = ranges_beside(span, record.writes(), view.launch))
    m_tasks.thread_access(view, *ranges, span, record, lane);
}

void RaceDetector::copy_issued(const cpu::Step& step, const cpu::PendingCopy& copy) {
  if (launch_of(step.grid()) == nullptr) return;
  LoggedLaunch& launch = *launch_of(step.grid());
  const auto index = stamp(launch, step, copy.sequence);
  if (!index) return;
  BlockOrder& order = order_of(*step.warp.block);
  Viewpoint view(m_log, launch, order, step.warp);
  const Record writer(order.twin(step.warp.index, Twin::plain_copies), true, Strength::plain, *index);
  const auto stores_same = [&](Record earlier, unsigned, std::size_t word, unsigned mask) {
    // The earlier store may be a copy that has not landed.
    const cpu::Warp& other =
        step.warp.block->warps[(earlier.warp() - order.first_warp()) % launch.warps_per_block];
    const std::size_t last = word * 4 + std::bit_width(mask) - 1;
    const auto supplies = [&](const cpu::PendingCopy& pending) {
      return pending.to.region == copy.to.region && last - pending.to.offset < pending.from.bytes &&
             pending.from.region->data != nullptr;
    };
    if (!supplies(copy)) return false;
    const auto pending = std::ranges::find_if(other.copies, supplies);
    return pending != other.copies.end()
               ? same_bytes(copy.from.data(), copy.to.offset, pending->from.data(), pending->to.offset, word,
                            mask)
               : same_bytes(copy.from.data(), copy.to.offset, copy.to.region->data, 0, word, mask);
  };
  if (copy.from.region != nullptr && !step.grid().in_parallel)
    check_span(view, step, copy.from, writer.as_read().with(copy.lane, 15), {});
  if (copy.to.region != nullptr)
    check_span(view, step, copy.to, writer.with(copy.lane, 15), std::ref(stores_same));
}

void RaceDetector::discarding(const cpu::Step& step, const cpu::Span& span) {
  if (launch_of(step.grid()) == nullptr) return;
  LoggedLaunch& launch = *launch_of(step.grid());
  BlockOrder& order = order_of(*step.warp.block);
  const auto index = stamp(launch, step, order.time(step.warp.index));
  if (!index) return;
  Viewpoint view(m_log, launch, order, step.warp);
  const Record writer(order.first_warp() + step.warp.index, true, Strength::plain, *index);
  check_span(view, step, span, writer.with(cpu::first_lane(step.lanes), 15), {});
}

void RaceDetector::heap_freeing(const cpu::Step& step, cpu::Allocation& allocation) {
  if (launch_of(step.grid()) == nullptr) return;
  LoggedLaunch& launch = *launch_of(step.grid());
  BlockOrder& order = order_of(*step.warp.block);
  const auto index = stamp(launch, step, order.time(step.warp.index));
  if (!index) return;
  const unsigned lane = cpu::first_lane(step.lanes);
  Viewpoint view(m_log, launch, order, step.warp);
  const Record mine =
      Record(order.first_warp() + step.warp.index, true, Strength::plain, *index).with(lane, 15);
  history_of(allocation).for_each(0, allocation.bytes, [&](std::size_t word, Record record) {
    // An atomic that another has observed, as when a reference count falls to zero, has that to stand for it.
    if (record.warp() < m_log.horizon() || record.overtaken() || view.follows(record, lane)) return;
    m_listener.found({allocation, word * 4, view.party(record), view.party(mine)});
  });
}

}  // namespace heisen::detectors
