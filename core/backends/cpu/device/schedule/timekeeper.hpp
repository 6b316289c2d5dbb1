// Moves the device's clock, so that a time limit runs out late while there is work to wait for, and
// quickly when there is none.
#pragma once

#include <chrono>
#include <optional>

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

class Timekeeper {
 public:
  explicit Timekeeper(Environment& environment) : m_environment(environment) {}

  /// An instruction takes a nanosecond, and the resident warps count as running side by side.
  void note_work(std::uint32_t steps);
  /// For a whole launch that has filled the device.
  void note_launch(std::uint64_t steps);
  /// While only `pollers` warps poll, a round takes a microsecond. The time is added in lumps, between which
  /// a loop that holds it can be seen to repeat.
  void note_poll(std::size_t pollers);

  /// Nothing can run, and some thread keeps reading the clock. Until `resume`, the host's time counts.
  void pause() { m_paused_at = std::chrono::steady_clock::now(); }
  void resume();
  /// Ends a pause with a leap that grows while the stall lasts. False when the threads have sat out more than
  /// any time limit. `circles` names the states of their loops.
  bool leap(std::uint64_t circles);
  /// Something new has happened to memory.
  void note_progress() { m_leapt = m_leapt_in_vain = 0; }

 private:
  Environment& m_environment;
  std::uint64_t m_spare_steps = 0;
  std::uint64_t m_polls = 0, m_polls_at_last_lump = 0;  ///< Since the last work.
  std::optional<std::chrono::steady_clock::time_point> m_paused_at;
  std::uint64_t m_leapt = 0, m_leapt_in_vain = 0, m_circles = 0;
};

}  // namespace heisen::cpu
