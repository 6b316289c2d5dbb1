// mbarriers, and the bulk copies that complete at them. Such a copy lands as late as it may: when a thread
// waits for a phase that lacks nothing else.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

constexpr std::int64_t largest_count = (1 << 20) - 1;

/// The eight bytes of an mbarrier.
struct MbarrierState {
  std::uint64_t is_valid : 1;
  std::uint64_t phase : 2;  ///< A GPU keeps only the parity. The second bit shows a token that is too old.
  std::uint64_t expected : 20, pending : 20;
  std::int64_t bytes : 21;  ///< Negative when a copy has finished before it was expected.
};
static_assert(sizeof(MbarrierState) == 8);

/// One thread's operation on one mbarrier. One that breaks the rules is reported, and the thread goes on.
class MbarrierUse {
 public:
  MbarrierUse(Environment& environment, const Step& thread, const Span& place)
      : m_environment(environment),
        m_thread(thread),
        m_place(place),
        m_address(place.region->base + place.offset) {
    std::memcpy(&m_state, m_place.data(), sizeof m_state);
  }

  /// Returns the instruction's result.
  std::uint64_t execute() {
    const Op& op = m_thread.op;
    const auto operand =
        static_cast<std::int64_t>(m_thread.frame.get(op.source(1), op.source_bits(1), lane()));
    const std::uint64_t result = apply(op.kind<MbarrierKind>(), operand);
    std::memcpy(m_place.data(), &m_state, sizeof m_state);
    return result;
  }

 private:
  unsigned lane() const { return first_lane(m_thread.lanes); }

  Phases phases() const { return {*m_place.region->block, m_address}; }
  std::vector<BulkCopy>& incoming() const { return m_place.region->block->incoming; }
  std::vector<BulkCopy>::iterator next_copy() const {
    return std::ranges::find_if(incoming(), [&](const BulkCopy& copy) {
      return copy.mbarrier.region == m_place.region && copy.mbarrier.offset == m_place.offset;
    });
  }

  [[gnu::cold]] void complain(std::string detail) const {
    m_environment.observer->fault(
        {.cause = Fault::Cause::mbarrier_misused, .step = m_thread, .detail = std::move(detail)});
  }
  [[gnu::cold]] void report_surplus(const BulkCopy& copy, std::int64_t bytes) const {
    m_environment.observer->fault({.cause = Fault::Cause::bytes_not_expected,
                                   .step = m_thread,
                                   .address = m_address,
                                   .detail = fmt::format("{} bytes of a copy of {}", bytes, copy.bytes),
                                   .earlier = copy.site});
  }

  std::uint64_t apply(MbarrierKind kind, std::int64_t operand) {
    const std::uint64_t token = m_state.phase;
    if (kind != MbarrierKind::init && !m_state.is_valid) {
      complain("that is not initialised, or has been invalidated or overwritten");
      // A wait for it ends, so that no deadlock follows from this.
      return 1;
    }
    switch (kind) {
      case MbarrierKind::init: initialize(operand); break;
      case MbarrierKind::invalidate: m_state.is_valid = false; break;
      case MbarrierKind::test:
      case MbarrierKind::test_parity:
        return wait(static_cast<std::uint64_t>(operand), kind == MbarrierKind::test);
      case MbarrierKind::expect_bytes: add_bytes(operand); break;
      case MbarrierKind::complete_bytes: add_bytes(-operand); break;
      case MbarrierKind::track_copies:
      case MbarrierKind::track_copies_and_arrive:
        if (m_thread.grid().observed)
          m_environment.observer->phase_tracks_copies(m_thread, phases(), m_thread.warp.copies_issued);
        if (kind == MbarrierKind::track_copies_and_arrive) count_down(1);
        break;
      case MbarrierKind::arrive_expecting:
        add_bytes(operand);
        arrive(1);
        break;
      case MbarrierKind::arrive_dropping:
        m_state.expected -= std::min<std::int64_t>(operand, m_state.expected);
        [[fallthrough]];
      case MbarrierKind::arrive: arrive(operand); break;
    }
    return token;
  }

  void initialize(std::int64_t count) {
    if (count < 1 || count > largest_count)
      complain(fmt::format("that is initialised for {} arrivals", count));
    m_state = {};
    m_state.is_valid = true;
    m_state.expected = m_state.pending = std::clamp<std::int64_t>(count, 1, largest_count);
  }

  void end_phase_if_complete() {
    if (m_state.pending != 0 || m_state.bytes != 0) return;
    if (m_thread.frame.words(m_thread.op.source(2))[lane()] == 0)
      complain("whose phase is completed by an arrival marked .noComplete");
    // The copy could have come first, and have taken the place of the bytes that were expected.
    if (const auto copy = next_copy(); copy != incoming().end()) report_surplus(*copy, copy->bytes);
    ++m_state.phase;
    m_state.pending = m_state.expected;
    m_environment.announce(m_thread.grid(), [&](Observer& each) { each.phase_completed(phases()); });
  }

  void count_down(std::int64_t arrivals) {
    const std::int64_t pending = m_state.pending;
    if (arrivals > pending)
      complain(fmt::format("that gets more arrivals than the {} that its phase still lacks", pending));
    m_state.pending = pending - std::min(arrivals, pending);
    end_phase_if_complete();
  }

  void arrive(std::int64_t arrivals) {
    m_environment.announce(m_thread.grid(), [&](Observer& each) { each.phase_joined(m_thread, phases()); });
    count_down(arrivals);
  }

  void add_bytes(std::int64_t bytes) {
    const std::int64_t total = m_state.bytes + bytes;
    if (std::abs(total) > largest_count)
      return complain(fmt::format("whose count of bytes comes to {}", total));
    m_state.bytes = total;
    if (bytes != 0) end_phase_if_complete();
  }

  /// Lands the copies that name this mbarrier, oldest first, until the phase is over.
  void land_incoming() {
    for (const std::uint64_t phase = m_state.phase; m_state.phase == phase;) {
      const auto next = next_copy();
      if (next == incoming().end()) return;
      const BulkCopy copy = std::move(*next);
      incoming().erase(next);
      land_bulk_copy(m_environment, copy);
      // A GPU may end the phase part of the way through the copy, or never. Here it ends, and no deadlock
      // follows.
      const std::int64_t surplus = std::max<std::int64_t>(std::int64_t{copy.bytes} - m_state.bytes, 0);
      if (surplus != 0) report_surplus(copy, surplus);
      add_bytes(surplus - copy.bytes);
      ++m_environment.changes;
    }
  }

  /// Whether the phase is over. A parity that is not the current phase's stands for the one before.
  bool wait(std::uint64_t awaited, bool is_token) {
    const auto age = [&] { return (m_state.phase - awaited) & (is_token ? 3 : 1); };
    if (age() > 1) complain("that is asked about a phase before the last");
    if (age() == 0 && m_state.pending == 0) land_incoming();
    if (age() != 0)
      m_environment.announce(m_thread.grid(),
                             [&](Observer& each) { each.phase_observed(m_thread, phases()); });
    return age() != 0;
  }

  Environment& m_environment;
  const Step& m_thread;
  Span m_place;
  Address m_address;
  MbarrierState m_state{};
};

}  // namespace

void mbarrier(Environment& environment, const Step& step) {
  const Op& op = step.op;
  const auto kind = op.kind<MbarrierKind>();
  if (kind == MbarrierKind::track_copies || kind == MbarrierKind::track_copies_and_arrive) {
    land_copies(environment, step.warp, step.lanes);
  }
  Accesses accesses(environment, step, kind != MbarrierKind::test && kind != MbarrierKind::test_parity);
  while (const std::optional<Access> access = accesses.next()) {
    if (step.grid().observed) environment.observer->access(*access);
    for (const unsigned lane : EachLane(access->lanes)) {
      const Step thread = for_lane(step, lane);
      const Span place{&access->region, access->offsets[lane], sizeof(MbarrierState)};
      step.frame.set(op.rows[0], op.bits[0], lane, MbarrierUse(environment, thread, place).execute());
    }
    note_progress(environment, *access);
  }
}

}  // namespace heisen::cpu
