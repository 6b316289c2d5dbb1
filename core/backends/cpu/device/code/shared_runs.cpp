#include "backends/cpu/device/code/shared_runs.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backends/cpu/device/code/loops.hpp"

namespace heisen::cpu {
namespace {

bool joins_run(Op& leader, const Op& load) {
  constexpr std::int64_t widest_spread = 0xFFFF;
  const std::int64_t distance = load.offset - leader.offset, words = std::abs(distance) / 4;
  if (load.source(0) != leader.source(0) || load.elements != leader.elements ||
      distance % load.access_bytes() != 0 || words > widest_spread)
    return false;
  auto spread = std::bit_cast<RunSpread>(leader.target);
  std::uint16_t& side = distance < 0 ? spread.below : spread.above;
  side = std::max(side, static_cast<std::uint16_t>(words));
  leader.target = std::bit_cast<std::uint32_t>(spread);
  return true;
}

}  // namespace

void mark_shared_runs(Routine& routine) {
  std::vector<bool> is_entry(routine.ops.size());
  for (const Op& op : routine.ops)
    for_each_target(routine, op, [&](std::uint32_t target) { is_entry[target] = true; });
  std::array<Op*, run_ways> leaders{};
  for (std::size_t index = 0; index < routine.ops.size(); ++index) {
    Op& op = routine.ops[index];
    if (is_entry[index] || (op.code != Code::compute && op.code != Code::load && op.code != Code::store))
      leaders = {};
    if (op.code == Code::load && touches_shared_words(op) && op.guard == no_slot) {
      Op*& leader = leaders[way_of(op.source(0))];
      const bool follows = leader != nullptr && joins_run(*leader, op);
      op.variant = static_cast<std::uint8_t>(follows ? LoadKind::follows_in_run : LoadKind::leads_run);
      op.target = follows ? way_of(op.source(0)) : 0;
      if (!follows) leader = &op;
    }
    for (unsigned result = 0; result < op.results; ++result) {
      Op*& leader = leaders[way_of(op.rows[result])];
      if (leader != nullptr && leader->source(0) == op.rows[result]) leader = nullptr;
    }
  }
}

}  // namespace heisen::cpu
