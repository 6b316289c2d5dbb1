#include "backends/cpu/device/schedule/timekeeper.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace heisen::cpu {
namespace {

constexpr std::uint64_t round_nanoseconds = 1000, rounds_in_a_lump = 8;
/// A little over an hour.
constexpr std::uint64_t longest_time_limit = 4'000'000'000'000;

}  // namespace

void Timekeeper::note_work(std::uint32_t steps) {
  const unsigned shift = std::bit_width(m_environment.resident_warps / 2);
  m_spare_steps += steps;
  m_environment.nanoseconds += m_spare_steps >> shift;
  m_spare_steps &= (std::uint64_t{1} << shift) - 1;
  m_polls = m_polls_at_last_lump = m_environment.slept_in_polls = 0;
}

void Timekeeper::note_launch(std::uint64_t steps) {
  m_environment.nanoseconds +=
      steps / (model::multiprocessors * model::threads_per_multiprocessor / warp_size);
}

void Timekeeper::note_poll(std::size_t pollers) {
  const std::uint64_t lump = ++m_polls - m_polls_at_last_lump;
  if (lump < std::max<std::uint64_t>(rounds_in_a_lump * pollers, m_polls / 8)) return;
  m_environment.nanoseconds +=
      (lump * round_nanoseconds + std::exchange(m_environment.slept_in_polls, 0)) / pollers;
  m_polls_at_last_lump = m_polls;
}

void Timekeeper::resume() {
  if (const auto since = std::exchange(m_paused_at, std::nullopt))
    m_environment.nanoseconds += std::chrono::nanoseconds(std::chrono::steady_clock::now() - *since).count();
}

bool Timekeeper::leap(std::uint64_t circles) {
  if (!std::exchange(m_paused_at, std::nullopt)) return false;
  // A loop that counts its time-outs has come one nearer to its end.
  if (std::exchange(m_circles, circles) != circles) m_leapt_in_vain = 0;
  if (m_leapt_in_vain > longest_time_limit) return false;
  const std::uint64_t leap = std::clamp(m_leapt / 8, round_nanoseconds, longest_time_limit / 64);
  m_leapt += leap;
  m_leapt_in_vain += leap;
  m_environment.nanoseconds += leap;
  return true;
}

}  // namespace heisen::cpu
