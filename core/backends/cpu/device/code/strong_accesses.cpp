#include "backends/cpu/device/code/strong_accesses.hpp"

#include <algorithm>

#include "backends/cpu/device/code/slice.hpp"

namespace heisen::cpu {
namespace {

void mark_volatile_updates(Routine& routine, std::size_t register_count) {
  std::vector<const Op*> loads;
  for (const Op& op : routine.ops) {
    if (op.code == Code::load && op.order == Order::volatile_access) loads.push_back(&op);
  }
  if (loads.empty()) return;
  const Slice empty(routine, register_count);
  for (Op& store : routine.ops) {
    if (store.code != Code::store || store.order != Order::volatile_access) continue;
    Slice value = empty;
    value.add(store.source(1));
    store.stores_loaded_value =
        std::ranges::any_of(loads, [&](const Op* load) { return value.holds_result_of(*load); });
  }
}

}  // namespace

void describe_strong_accesses(Routine& routine, std::size_t register_count) {
  for (const Op& op : routine.ops) {
    const bool is_access = op.code == Code::load || op.code == Code::store || op.code == Code::atomic;
    if (!is_access || op.order == Order::weak) continue;
    const bool is_narrow = op.scope != Scope::device && op.space != Space::shared;
    routine.features.strong_sorts |= op.element_bytes | (is_narrow ? Features::narrow_scope : 0);
  }
  mark_volatile_updates(routine, register_count);
}

}  // namespace heisen::cpu
