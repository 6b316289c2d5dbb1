#include "backends/cpu/detectors/races/unused_reads.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "backends/cpu/device/code/flow.hpp"
#include "backends/cpu/device/code/loops.hpp"
#include "backends/cpu/device/exec/state.hpp"
#include "backends/cpu/device/memory/layout.hpp"

namespace heisen::detectors {
namespace {

/// What the replay knows of a register.
struct Belief {
  enum class Level : std::uint8_t { known, unknown, marked };

  Level level = Level::unknown;
  std::uint64_t value = 0;  ///< 0 unless known.

  static Belief of(std::uint64_t value) { return {Level::known, value}; }
  bool is_known() const { return level == Level::known; }
  bool is_marked() const { return level == Level::marked; }
  bool is(std::uint64_t wanted) const { return *this == of(wanted); }
  Belief joined(Belief other) const {
    return *this == other ? *this : Belief{std::max({level, other.level, Level::unknown})};
  }
  bool operator==(const Belief&) const = default;
};

/// By slot, and last the number of barriers passed.
using Beliefs = std::vector<Belief>;

void join_into(Beliefs& beliefs, const Beliefs& others) {
  std::ranges::transform(beliefs, others, beliefs.begin(), &Belief::joined);
}

std::uint64_t cut_to_row(std::uint64_t value, unsigned bits) {
  return bits == 1 ? value & 1 : bits <= 32 ? static_cast<std::uint32_t>(value) : value;
}

/// What the replays of all of a thread's calls share.
struct Outcome {
  std::uint64_t steps = 0;
  bool met_the_load = false, used = false;
};

/// One call of one routine.
class Replay {
 public:
  Replay(const PastRead& read, Outcome& outcome, const cpu::Routine& routine, unsigned depth)
      : m_read(read),
        m_outcome(outcome),
        m_routine(routine),
        m_depth(depth),
        m_now(routine.slot_count() + 1) {}

  /// Returns false if no way returns.
  bool run(Belief barriers_passed) {
    constexpr std::uint64_t most_steps = 200'000;
    m_now.back() = barriers_passed;
    postpone(0);
    const auto end = static_cast<std::uint32_t>(m_routine.ops.size());
    while (!m_ways.empty() && !m_outcome.used) {
      // The way that is furthest behind goes first, so that it catches up with the others.
      auto way = m_ways.extract(m_ways.begin());
      m_now = std::move(way.mapped());
      if (way.key() == end) return true;
      for (std::optional<std::uint32_t> index = way.key(); index && !m_outcome.used;) {
        m_outcome.used = ++m_outcome.steps >= most_steps;
        index = execute(*index);
        if (!index || m_ways.empty() || *index < m_ways.begin()->first) continue;
        postpone(*index);
        break;
      }
    }
    return false;
  }

 private:
  Belief get(cpu::Slot slot, unsigned bits) const {
    if (!cpu::is_constant(slot)) return m_now[m_routine.slot_index(slot)];
    std::uint64_t value = 0;
    std::memcpy(&value, m_routine.constants.data() + slot - 1, sizeof value);
    return Belief::of(cut_to_row(value, bits));
  }
  Belief source(const cpu::Op& op, unsigned index) const {
    return get(op.source(index), op.source_bits(index));
  }
  Belief get(const cpu::Passed& passed) const {
    const unsigned bits = passed.type == cpu::RowType::wide ? 64 : passed.type == cpu::RowType::word ? 32 : 1;
    return passed.slot != cpu::no_slot ? get(passed.slot, bits) : Belief();
  }
  void set(const cpu::Passed& passed, Belief belief) {
    if (passed.slot != cpu::no_slot) set(passed.slot, belief);
  }
  void set(cpu::Slot slot, Belief belief) {
    Belief& held = m_now[m_routine.slot_index(slot)];
    held = m_guard.is_known() ? belief : belief.joined(held).joined(m_guard);
  }

  void postpone(std::uint32_t index) {
    if (const auto [way, is_new] = m_ways.try_emplace(index, m_now); !is_new) join_into(way->second, m_now);
  }

  /// A loop that ends on an unknown would go on for ever, so after a while its rounds are merged too.
  bool is_nothing_new(std::uint32_t index) {
    constexpr unsigned rounds_kept_apart = 64;
    auto& [rounds, before] = m_forks[index];
    if (++rounds <= rounds_kept_apart) return false;
    if (!before.empty()) join_into(m_now, before);
    return std::exchange(before, m_now) == m_now;
  }

  /// Returns where this way goes on, if it does.
  std::optional<std::uint32_t> execute(std::uint32_t index) {
    const cpu::Op& op = m_routine.ops[index];
    m_guard = op.guard == cpu::no_slot ? Belief::of(1) : get(op.guard, 1);
    if (m_guard.is(op.guard_flip & 1)) return index + 1;
    if (op.code == cpu::Code::compute) {
      compute(op);
      return index + 1;
    }
    m_outcome.used |= m_guard.is_marked() || op.code == cpu::Code::unsupported;
    for (unsigned row = op.results; row < op.row_count; ++row)
      m_outcome.used |= get(op.rows[row], 0).is_marked();
    switch (op.code) {
      case cpu::Code::branch:
        if (m_guard.is_known()) return op.target;
        [[fallthrough]];
      case cpu::Code::branch_indexed:
        if (is_nothing_new(index)) return std::nullopt;
        cpu::for_each_target(m_routine, op, [&](std::uint32_t target) { postpone(target); });
        break;
      case cpu::Code::ret: postpone(static_cast<std::uint32_t>(m_routine.ops.size())); [[fallthrough]];
      case cpu::Code::exit:
      case cpu::Code::trap:
        if (!m_guard.is_known() && !is_nothing_new(index)) break;
        return std::nullopt;
      case cpu::Code::special: set(op.rows[0], special(op)); break;
      case cpu::Code::load_parameter: load_parameter(op); break;
      case cpu::Code::load: load(op); break;
      case cpu::Code::call:
      case cpu::Code::texture:
      case cpu::Code::warpgroup_product:
        return call(m_routine.calls[op.target]) ? std::optional(index + 1) : std::nullopt;
      case cpu::Code::barrier: count_barrier(op); [[fallthrough]];
      default:
        for (unsigned row = 0; row < op.results; ++row) set(op.rows[row], {});
    }
    return index + 1;
  }

  void count_barrier(const cpu::Op& op) {
    Belief& barriers = m_now.back();
    const bool counts = barriers.is_known() && m_guard.is_known() && source(op, 1).is(0);
    barriers = counts ? Belief::of(barriers.value + 1) : Belief();
  }

  /// Aggregates pass through memory, and have no slot. Returns false if the way ends in the call.
  bool call(const cpu::Call& call) {
    constexpr unsigned deepest = 16;
    if (call.callee == nullptr || m_depth == deepest) {
      m_outcome.used |= call.builtin == cpu::Builtin::none;
      for (const cpu::Passed& argument : call.arguments) m_outcome.used |= get(argument).is_marked();
      for (const cpu::Passed& result : call.results) set(result, {});
      return true;
    }
    Replay inner(m_read, m_outcome, *call.callee, m_depth + 1);
    for (std::size_t index = 0; index < std::min(call.arguments.size(), call.callee->parameters.size());
         ++index)
      inner.set(call.callee->parameters[index], get(call.arguments[index]));
    if (!inner.run(m_now.back())) return !m_guard.is_known();
    for (std::size_t index = 0; index < std::min(call.results.size(), call.callee->results.size()); ++index)
      set(call.results[index], inner.get(call.callee->results[index]));
    m_now.back() = m_guard.is_known() ? inner.m_now.back() : Belief();
    return true;
  }

  /// The result, where some sources decide it whatever the others are.
  std::optional<Belief> decided_by_part(const cpu::Op& op) const {
    const auto flow = op.kind<cpu::Flow>();
    if (flow == cpu::Flow::selected && source(op, 2).is_known())
      return source(op, source(op, 2).is(1) ? 0 : 1);
    if (flow != cpu::Flow::bit_and && (flow != cpu::Flow::bit_or || op.bits[0] != 1)) return std::nullopt;
    const std::uint64_t decisive = flow == cpu::Flow::bit_or ? 1 : 0;
    if (source(op, 0).is(decisive) || source(op, 1).is(decisive)) return Belief::of(decisive);
    return std::nullopt;
  }

  void compute(const cpu::Op& op) {
    if (const std::optional<Belief> result = decided_by_part(op)) return set(op.rows[0], *result);
    cpu::Rows rows{};
    Belief::Level level = Belief::Level::known;
    for (unsigned row = 0; row < op.row_count; ++row) {
      const Belief belief = row < op.results ? Belief::of(0) : get(op.rows[row], op.bits[row]);
      level = std::max(level, belief.level);
      std::memcpy(rows[row] = m_rows[row].data(), &belief.value, sizeof belief.value);
    }
    if (level == Belief::Level::known) op.run(rows, cpu::lane_bit(0));
    for (unsigned row = 0; row < op.results; ++row)
      set(op.rows[row], {level, cut_to_row(m_rows[row][0], op.bits[row])});
  }

  Belief special(const cpu::Op& op) const {
    const cpu::Launch& launch = m_read.launch;
    const auto kind = op.kind<cpu::Special>();
    if (kind == cpu::Special::block_size) return Belief::of(launch.block[op.target]);
    if (kind == cpu::Special::grid_size) return Belief::of(launch.grid[op.target]);
    if (kind == cpu::Special::shared_window) return Belief::of(cpu::layout::shared_window);
    if (!m_read.thread) return {};
    const auto [block, rank] = *m_read.thread;
    if (kind == cpu::Special::thread) return Belief::of(cpu::position_in(launch.block, rank)[op.target]);
    if (kind == cpu::Special::block) return Belief::of(launch.block_at(block)[op.target]);
    return kind == cpu::Special::lane ? Belief::of(rank % cpu::warp_size) : Belief();
  }

  void load_parameter(const cpu::Op& op) {
    const std::vector<std::byte>& bytes = m_read.launch.parameters;
    for (unsigned element = 0; element < op.elements; ++element) {
      const std::size_t offset = op.offset + element * op.element_bytes;
      const bool is_there = offset + op.element_bytes <= bytes.size();
      std::uint64_t value = 0;
      if (is_there) std::memcpy(&value, &bytes[offset], op.element_bytes);
      const std::uint64_t sign = op.is_signed ? std::uint64_t{1} << (8 * op.element_bytes - 1) : 0;
      set(op.rows[element],
          is_there ? Belief::of(cut_to_row((value ^ sign) - sign, 8 * op.element_bytes)) : Belief());
    }
  }

  /// The record of one load stands for the thread's earlier loads of the word, so those are marked too.
  void load(const cpu::Op& op) {
    const Belief base = source(op, 0), barriers = m_now.back();
    const bool in_time =
        !m_read.barriers_passed || !barriers.is_known() || barriers.is(*m_read.barriers_passed);
    for (unsigned element = 0; element < op.elements; ++element) {
      // Within a window, the low half of an address is the same in every state space.
      const auto distance =
          static_cast<std::int32_t>(base.value + op.offset + element * op.element_bytes - m_read.word);
      const bool hits =
          in_time && (base.is_known() ? distance < 4 && distance > -op.element_bytes : &op == &m_read.load);
      m_outcome.met_the_load |= hits && &op == &m_read.load;
      set(op.rows[element], {hits ? Belief::Level::marked : Belief::Level::unknown});
    }
  }

  alignas(32) std::array<cpu::PerLane<std::uint64_t>, cpu::max_rows> m_rows{};  ///< The thread is lane 0.
  const PastRead& m_read;
  Outcome& m_outcome;
  const cpu::Routine& m_routine;
  unsigned m_depth;
  std::map<std::uint32_t, Beliefs>
      m_ways;  ///< Those that wait, by their op; past the last for those that return.
  std::map<std::uint32_t, std::pair<unsigned, Beliefs>> m_forks;
  Beliefs m_now;
  Belief m_guard = Belief::of(1);
};

}  // namespace

ReadUse use_of(const PastRead& read, std::uint64_t& steps) {
  if (read.load.discards_result) return ReadUse::thrown_away;
  Outcome outcome;
  Replay(read, outcome, *read.launch.kernel->entry, 0).run(Belief::of(0));
  steps += outcome.steps;
  return outcome.used ? ReadUse::used : outcome.met_the_load ? ReadUse::thrown_away : ReadUse::not_read;
}

}  // namespace heisen::detectors
