// Weak memory's choice of the moment that each read is given.
#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cstring>

#include "backends/cpu/detectors/weak_memory/weak_memory.hpp"

namespace heisen::detectors {

using cpu::EachLane;
using cpu::LaneMask;

/// One access of a warp, set against the log.
class WeakMemory::Visit {
 public:
  using Write = WriteLog::Write;
  /// Which writes a read may not pass over, besides those that it knows of.
  enum class Bound : std::uint8_t { none, atomics, morally_strong };

  Visit(WeakMemory& memory, cpu::Access& access)
      : m_memory(memory),
        m_log(memory.m_log),
        m_access(access),
        m_state(memory.state_of(*access.warp.block)),
        m_order(m_state.order),
        m_index(access.warp.index),
        m_owner(memory.owner_of(access.region)) {
    access.moments = &memory.m_moments;
  }

  cpu::Span span(unsigned lane) const {
    return {&m_access.region, m_access.offsets[lane], m_access.op.access_bytes()};
  }

  /// Up to date with memory. Null if the log has nothing there, unless it is `needed`.
  WriteLog::Line* line(unsigned lane, bool needed) {
    WriteLog::Line* line = m_log.find(m_access.region, m_access.offsets[lane], m_owner);
    if (line != nullptr ? !m_log.catch_up(*line, span(lane)) : !needed) return line;
    if (line == nullptr) line = &m_log.start(m_access.region, m_access.offsets[lane], m_owner);
    if (is_in_host_memory()) line->from_host = m_memory.m_host;
    return line;
  }
  bool is_in_host_memory() const {
    const cpu::Allocation* allocation = cpu::as_allocation(m_access.region);
    return allocation != nullptr && allocation->host_visible();
  }

  /// 0 for the truth. Otherwise it says which stale value to take, where there are several.
  std::uint32_t draw() const {
    if ((m_access.warp.polls.polling() & m_access.lanes) != 0) return 0;
    // A plain load has a choice only in a race, and sequential runs show its other outcome.
    const std::uint32_t odds = m_access.op.order == cpu::Order::weak           ? 32
                               : cpu::has_lane(m_state.exposed_warps, m_index) ? 8
                                                                               : 2;
    cpu::Random& random = m_memory.m_random;
    if (random.one_in(odds)) return 0;
    return random.one_in(2) ? 1 : 1 + random.below(1 << 16);
  }
  void set_exposed(bool is_exposed) {
    if (m_access.op.order == cpu::Order::weak) return;
    m_state.exposed_warps &= ~cpu::lane_bit(m_index);
    if (is_exposed) m_state.exposed_warps |= cpu::lane_bit(m_index);
  }

  /// The present, if the lane can pass over no write. A draw of 1 passes over all that it can.
  std::uint64_t choose_moment(const WriteLog::Line& line, unsigned lane, std::uint32_t draw,
                              Bound bound) const {
    constexpr std::size_t most_words = 8;
    boost::container::static_vector<std::uint64_t, most_words * cpu::Moments::reach> unseen;
    std::uint64_t floor = 0;
    const cpu::Span own = span(lane);
    for (std::size_t word = first_word(own); word < end_word(own); ++word) {
      const Write* write = m_log.newest(line, word);
      for (unsigned passed = 0;
           passed < cpu::Moments::reach && write != nullptr && !binds(*write, lane, bound); ++passed) {
        unseen.push_back(write->moment);
        write = m_log.before(*write);
      }
      if (write != nullptr) floor = std::max(floor, write->moment);
    }
    unseen.erase(
        std::remove_if(unseen.begin(), unseen.end(), [=](std::uint64_t moment) { return moment <= floor; }),
        unseen.end());
    if (unseen.empty()) return m_log.now();
    std::sort(unseen.begin(), unseen.end());
    return unseen[(draw - 1) % unseen.size()] - 1;
  }

  /// The lane has read at that moment, so neither it nor any that follow it may go back. True if it saw a
  /// write that it did not know of.
  bool note_read(const WriteLog::Line& line, unsigned lane, std::uint64_t moment) {
    bool is_news = false;
    const cpu::Span own = span(lane);
    for (std::size_t word = first_word(own); word < end_word(own); ++word) {
      Write* write = m_log.current_at(line, word, moment);
      if (write == nullptr || knows(*write, lane)) continue;
      m_log.note_reader(*write, epoch(lane));
      is_news = true;
    }
    return is_news;
  }

  WriteLog::Author author() const { return {epoch(0), m_order.first_warp(), cluster(), &m_access.op}; }
  bool carries_release(unsigned lane) const {
    return cpu::releases(m_access.op.order) || !m_order.fenced(m_index, lane).block.empty();
  }

 private:
  WriteLog::Epoch epoch(unsigned lane) const {
    return {m_order.first_warp() + m_index, cpu::lane_bit(lane), m_order.time(m_index)};
  }
  WarpId cluster() const {
    return m_order.first_warp() - m_access.warp.block->rank * m_access.grid().warps_per_block;
  }

  /// Whether the access of any of those lanes happens before this lane's.
  bool follows(const WriteLog::Epoch& other, unsigned lane) const {
    if (m_order.is_settled(other.warp, other.time)) return true;
    if (other.warp == m_order.first_warp() + m_index &&
        (cpu::has_lane(other.lanes, lane) || m_order.is_warp_synchronized(m_index, other.time)))
      return true;
    for (const unsigned other_lane : EachLane(m_order.has_acquired(m_index) ? other.lanes : 0)) {
      if (m_order.acquired_time(m_index, lane, other.warp, other_lane) > other.time) return true;
    }
    return false;
  }
  bool knows(const Write& write, unsigned lane) const {
    return write.is_public || follows(write.author.epoch, lane) ||
           m_log.any_reader(write, [&](const WriteLog::Epoch& reader) { return follows(reader, lane); });
  }
  bool was_signalled(const WriteLog::Author& writer, unsigned lane) const {
    const cpu::Op& op = m_access.op;
    const auto& [warp, lanes, time] = writer.epoch;
    return (op.order == cpu::Order::volatile_access || op.code == cpu::Code::atomic) &&
           writer.op->order != cpu::Order::weak &&
           m_order.signalled_time(m_index, lane, warp, cpu::first_lane(lanes)) > time;
  }
  /// A plain store counts as covering all, or a lock that it opens could stay shut for ever.
  bool scopes_cover(const WriteLog::Author& writer) const {
    if (writer.op->order == cpu::Order::weak) return true;
    const cpu::Scope scope = std::min(m_access.op.scope, writer.op->scope);
    return scope == cpu::Scope::device || writer.block == m_order.first_warp() ||
           (scope == cpu::Scope::cluster && writer.cluster == cluster());
  }
  bool binds(const Write& write, unsigned lane, Bound bound) const {
    if (write.is_public) return true;
    const WriteLog::Author& writer = write.author;
    if (bound == Bound::atomics && writer.op->code == cpu::Code::atomic) return true;
    if (bound == Bound::morally_strong && scopes_cover(writer)) return true;
    return knows(write, lane) || was_signalled(writer, lane);
  }

  WeakMemory& m_memory;
  WriteLog& m_log;
  const cpu::Access& m_access;
  BlockState& m_state;
  BlockOrder& m_order;
  std::uint32_t m_index;
  WarpId m_owner;
};

bool WeakMemory::admit(const cpu::Access& access) {
  if (access.region.space != cpu::Space::global && access.region.space != cpu::Space::shared) return false;
  // Registered memory may start anywhere, and an access could then straddle two lines.
  const bool fits = access.region.base % access.op.access_bytes() == 0;
  if (!fits || m_log.is_full()) publish_all();
  return fits;
}

LaneMask WeakMemory::load(cpu::Access& access, std::byte* values) {
  if (!admit(access)) return 0;
  Visit visit(*this, access);
  const bool may_hear_host = access.op.order != cpu::Order::weak && visit.is_in_host_memory();
  cpu::PerLane<const WriteLog::Line*> lines;
  LaneMask logged = 0, stale = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    lines[lane] = visit.line(lane, may_hear_host);
    if (lines[lane] != nullptr) logged |= cpu::lane_bit(lane);
  }
  cpu::PerLane<std::uint64_t>& moments = m_moments.read;
  moments.fill(m_log.now());
  const std::uint32_t draw = logged != 0 ? visit.draw() : 0;
  for (const unsigned lane : EachLane(draw != 0 ? logged : 0))
    moments[lane] = visit.choose_moment(*lines[lane], lane, draw, Visit::Bound::none);

  bool saw_news = false;
  for (const unsigned lane : EachLane(logged)) {
    for (const unsigned other : EachLane(moments[lane] != m_log.now() ? logged : 0)) {
      if (access.offsets[other] == access.offsets[lane])
        moments[lane] = std::max(moments[lane], moments[other]);
    }
    saw_news |= visit.note_read(*lines[lane], lane, moments[lane]);
    if (moments[lane] == m_log.now()) continue;
    const cpu::Span span = visit.span(lane);
    std::byte* value = values + lane * span.bytes;
    m_log.read(*lines[lane], span, moments[lane], value);
    if (std::memcmp(value, span.data(), span.bytes) != 0) stale |= cpu::lane_bit(lane);
  }
  if (stale != 0) note_overtaking(access, cpu::first_lane(stale));
  if (saw_news || stale != 0) visit.set_exposed(saw_news);
  return stale;
}

void WeakMemory::store(cpu::Access& access) {
  if (!admit(access)) return;
  Visit visit(*this, access);
  // All at first, since memory does not yet hold what the lanes store.
  cpu::PerLane<WriteLog::Line*> lines;
  for (const unsigned lane : EachLane(access.lanes)) lines[lane] = visit.line(lane, true);
  WriteLog::Author author = visit.author();
  for (const unsigned lane : EachLane(access.lanes)) {
    author.epoch.lanes = cpu::lane_bit(lane);
    m_moments.written[lane] =
        m_log.add(*lines[lane], visit.span(lane), access.stored + lane * access.op.access_bytes(), author);
  }
  visit.set_exposed(true);
}

bool WeakMemory::update(cpu::Access& access, unsigned lane, const Change& change, std::byte* old) {
  if (!admit(access)) {
    std::byte* place = access.region.data + access.offsets[lane];
    std::memcpy(old, place, access.op.access_bytes());
    if (!change(old, place)) access.writing &= ~cpu::lane_bit(lane);
    return false;
  }
  Visit visit(*this, access);
  WriteLog::Line& line = *visit.line(lane, true);
  const cpu::Span span = visit.span(lane);
  const std::uint64_t now = m_log.now();
  std::uint64_t& moment = m_moments.read[lane];
  std::array<std::byte, 16> value{};
  // Returns whether it writes. A stale one that changes nothing has its place before the writes that it
  // missed.
  const auto try_at = [&](std::uint64_t chosen) {
    moment = chosen;
    m_log.read(line, span, moment, old);
    return change(old, value.data()) && (moment == now || std::memcmp(old, value.data(), span.bytes) != 0);
  };
  const std::uint32_t draw = visit.draw();
  const auto choose = [&](Visit::Bound bound) {
    return draw != 0 ? visit.choose_moment(line, lane, draw, bound) : now;
  };

  // As a mere read it may miss any write, but an atomic that it missed would have had to acquire its release.
  const bool only_reads =
      draw != 0 && !access.op.discards_result && !access.op.is_reduction &&
      !try_at(choose(visit.carries_release(lane) ? Visit::Bound::atomics : Visit::Bound::none));
  const bool writes = !only_reads && try_at(choose(Visit::Bound::morally_strong));
  const bool is_stale = moment != now && std::memcmp(old, span.data(), span.bytes) != 0;
  if (!writes) {
    access.writing &= ~cpu::lane_bit(lane);
    visit.set_exposed(visit.note_read(line, lane, moment));
    if (is_stale) note_overtaking(access, lane);
    return is_stale;
  }
  WriteLog::Author author = visit.author();
  author.epoch.lanes = cpu::lane_bit(lane);
  m_moments.written[lane] = m_log.add(line, span, value.data(), author);
  std::memcpy(span.data(), value.data(), span.bytes);
  visit.set_exposed(true);
  return is_stale;
}

bool WeakMemory::lingers_after(const cpu::Step& fence) { return fence.op.sequential && m_random.one_in(2); }

}  // namespace heisen::detectors
