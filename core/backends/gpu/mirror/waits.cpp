#include "backends/gpu/mirror/waits.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace heisen::mirror {
namespace {

std::uint64_t value_read(const cpu::Access& access, unsigned lane) {
  const cpu::Op& op = access.op;
  // An atomic has taken effect by now.
  if (op.code == cpu::Code::atomic) return access.frame.get(op.rows[0], op.bits[0], lane);
  std::array<std::uint64_t, 4> words{};
  std::memcpy(words.data(), access.region.data + access.offsets[lane], op.access_bytes());
  return words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
}

}  // namespace

void Waits::note(const cpu::Access& access) {
  constexpr std::size_t most_for_a_warp = 256;
  const cpu::LaneMask polling = access.warp.polls.polling();
  if (polling == 0 && !m_by_warp.contains(&access.warp)) return;
  m_has_had_any = true;
  std::vector<Wait>& waits = m_by_warp[&access.warp];
  bool has_changed = false;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    const Wait now{access.site(), access.region.base + access.offsets[lane], value_read(access, lane), lane,
                   access.warp.block->barriers_passed};
    const auto known = std::ranges::find_if(
        waits, [&](const Wait& wait) { return wait.lane == lane && wait.address == now.address; });
    if (known != waits.end()) {
      has_changed |= known->value != now.value;
      *known = now;
      known->has_repeated = true;
    } else if (cpu::has_lane(polling, lane) && waits.size() < most_for_a_warp) {
      waits.push_back(now);
    }
  }
  if (!has_changed) return;
  // Lanes that poll together go on until all their words are right, and some of these were from the start.
  std::erase_if(waits, [&](const Wait& wait) { return cpu::has_lane(access.lanes, wait.lane); });
  if (waits.empty()) m_by_warp.erase(&access.warp);
  ++m_waits_ended;
}

bool Waits::end(const cpu::Block& block) {
  bool has_given_up = false;
  for (const cpu::Warp& warp : block.warps) {
    if (const auto entry = m_by_warp.extract(&warp))
      has_given_up |= std::ranges::any_of(entry.mapped(), &Wait::has_repeated);
  }
  return has_given_up;
}

bool Waits::any() const {
  return std::ranges::any_of(
      m_by_warp, [](const auto& entry) { return std::ranges::any_of(entry.second, &Wait::has_repeated); });
}

bool Waits::has_any_given_up() const {
  for (const auto& [warp, waits] : m_by_warp) {
    for (const Wait& wait : waits) {
      const bool still_polls = cpu::has_lane(warp->polls.polling() & warp->live, wait.lane) &&
                               warp->block->barriers_passed == wait.barriers_passed;
      if (wait.has_repeated && !still_polls) return true;
    }
  }
  return false;
}

std::optional<std::pair<const cpu::Warp*, Waits::Wait>> Waits::first() const {
  std::optional<std::pair<const cpu::Warp*, Wait>> lowest;
  for (const auto& [warp, waits] : m_by_warp) {
    const auto wait = std::ranges::find_if(waits, &Wait::has_repeated);
    if (wait != waits.end() && (!lowest || warp->rank < lowest->first->rank)) lowest = {warp, *wait};
  }
  return lowest;
}

}  // namespace heisen::mirror
