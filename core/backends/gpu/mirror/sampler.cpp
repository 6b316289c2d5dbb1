#include "backends/gpu/mirror/sampler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <tuple>

namespace heisen::mirror {
namespace {

using namespace std::chrono_literals;

/// A kernel's launches are all mirrored until they have cost this much. Each counts for something, since it
/// makes the host wait.
constexpr std::uint64_t small_change = 640'000, least_charge = 40'000;
constexpr std::size_t shapes_told_apart = 64, settings_told_apart = 12;
constexpr std::uint64_t due_always_taken = 10;
/// The mirror may take this long, and a quarter as long as the program has taken without it.
constexpr Clock::duration time_in_hand = 6s;

constexpr Limit waiting_limit{12'000'000, 32'768, 4s}, whole_limit{48'000'000, 32'768, 10s};
constexpr Allowance first_allowance{
    {1'000'000, 4096, 1s}, {6'000'000, 16'384, 2s}, waiting_limit, whole_limit};
constexpr Limit later_limit{1'000'000, 8192, 1s};
constexpr Allowance later_allowance{{250'000, 2048, 500ms}, later_limit, later_limit, later_limit};
constexpr Limit lean_limit{300'000, 4096, 200ms};
constexpr Allowance lean_allowance{{30'000, 512, 50ms}, lean_limit, lean_limit, lean_limit};

}  // namespace

bool is_milestone(std::uint64_t count) {
  return count == 2 || (std::has_single_bit(count) && std::countr_zero(count) % 3 == 0);
}

std::optional<Allowance> Sampler::choose(Share& share, const cpu::Launch& launch, std::uint64_t setting) {
  if (m_takes_all) {
    constexpr auto no_limit = std::numeric_limits<std::uint64_t>::max() / 2;
    const Limit limit{m_step_budget != 0 ? m_step_budget : no_limit, no_limit, Clock::duration::max() / 2};
    return Allowance{limit, limit, limit, limit};
  }
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  std::array shape{grid[0], grid[1], grid[2], block[0], block[1], block[2], launch.dynamic_shared_bytes};
  if (share.launches.size() >= shapes_told_apart && !share.launches.contains(shape)) shape = {};
  const bool is_due = is_milestone(++share.launches[shape]) &&
                      (++share.due <= due_always_taken || std::has_single_bit(share.due));
  const bool is_new = share.settings.size() < settings_told_apart && share.settings.insert(setting).second;
  if (!is_due && !is_new && share.steps >= small_change) return std::nullopt;

  const Clock::duration allowed = time_in_hand + (Clock::now() - m_start - m_spent) / 4;
  share.has_lacked_time = m_spent > allowed;
  if (share.has_lacked_time) return std::nullopt;
  // The last third is kept for kernels that have not been seen.
  if (m_spent > allowed * 2 / 3) return share.mirrors == 0 ? std::optional(lean_allowance) : std::nullopt;
  Allowance allowance = share.mirrors == 0 ? first_allowance : later_allowance;
  if (!share.has_had_much) {
    allowance.for_waiting = waiting_limit;
    allowance.for_whole = whole_limit;
  }
  return allowance;
}

void Sampler::charge(Share& share, std::uint64_t steps, Clock::duration time) {
  ++share.mirrors;
  share.steps += std::max(steps, least_charge);
  share.has_had_much |= steps > 2 * later_limit.steps || time > 2 * later_limit.time;
  m_spent += time;
}

void Sampler::charge_for_nothing(Share& share) { share.steps += least_charge; }

}  // namespace heisen::mirror
