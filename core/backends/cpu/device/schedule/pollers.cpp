#include "backends/cpu/device/schedule/pollers.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"

namespace heisen::cpu {
namespace {

/// Pauses double every four rounds, so that a few hundred tries outlast much work by the others. After that
/// they are short again: the others may be working until this one gives up.
std::uint64_t turns_to_sleep(std::uint64_t rounds) {
  constexpr std::uint64_t shortest = 8, most_doublings = 9, patient_rounds = 512;
  return rounds < patient_rounds ? shortest << std::min(rounds / 4, most_doublings) : shortest;
}

bool has_changed(Environment& environment, Warp& warp) {
  const PollHistory::Entry& read = warp.polls.latest();
  const std::size_t bytes = std::min<std::size_t>(read.site.op->access_bytes(), sizeof read.value);
  const Region* region = region_near(environment, warp, read.address);
  const Allocation* allocation = region != nullptr ? as_allocation(*region) : nullptr;
  if (region == nullptr || (allocation != nullptr && allocation->freed) || region->bytes < bytes ||
      read.address - region->base > region->bytes - bytes)
    return false;
  return std::memcmp(region->data + (read.address - region->base), &read.value, bytes) != 0;
}

}  // namespace

void Pollers::add(Warp& warp, std::uint64_t now) {
  m_sleepers.push_back({&warp, now + turns_to_sleep(warp.polls.latest().rounds)});
}

void Pollers::add_after_turn(Environment& environment, Warp& warp, std::uint64_t now) {
  add(warp, now);
  if (!has_changed(environment, warp)) return;
  m_sleepers.push_front(m_sleepers.back());
  m_sleepers.pop_back();
}

Warp* Pollers::take(const std::deque<Sleeper>::iterator& sleeper) {
  if (sleeper == m_sleepers.end()) return nullptr;
  Warp* warp = sleeper->warp;
  m_sleepers.erase(sleeper);
  return warp;
}

Warp* Pollers::take_changed(Environment& environment) {
  return take(std::ranges::find_if(
      m_sleepers, [&](const Sleeper& each) { return has_changed(environment, *each.warp); }));
}

Warp* Pollers::take_due(std::uint64_t now) {
  return take(std::ranges::find_if(m_sleepers, [=](const Sleeper& each) { return each.due <= now; }));
}

Warp* Pollers::take_oldest() { return take(m_sleepers.begin()); }

}  // namespace heisen::cpu
