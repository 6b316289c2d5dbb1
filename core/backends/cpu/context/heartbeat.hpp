#pragma once

#include <chrono>

#include "backends/common/journal.hpp"
#include "backends/cpu/device/shortcut.hpp"

namespace heisen::context {

/// Keeps `check` told how far the device has got, so that a run that is cut short can say so. On a terminal
/// it shows that too, but only while the host waits, so that it never mixes with the program's output.
class Heartbeat {
 public:
  Heartbeat(common::Journal& journal, const protocol::BackendSettings& settings)
      : m_journal(journal), m_settings(settings) {}

  void beat(const cpu::Activity& activity);
  /// Call it before the host goes on.
  void rest();

 private:
  using Clock = std::chrono::steady_clock;

  void show(std::string_view text) const;

  common::Journal& m_journal;
  const protocol::BackendSettings& m_settings;
  Clock::time_point m_first_beat{}, m_next_beat{}, m_next_count{};
  std::uint64_t m_launches_told = 0, m_counts_told = 0;
  bool m_is_shown = false;
};

}  // namespace heisen::context
