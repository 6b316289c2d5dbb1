#pragma once

#include <chrono>

#include "heisen/run.hpp"

namespace heisen::runner {

/// Shows a long run's progress on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(const Progress& progress);

 private:
  bool m_terminal;
  bool m_drawn = false;
  std::chrono::steady_clock::time_point m_next_drawing;
};

/// True for a terminal that understands escape sequences.
bool is_capable_terminal(int descriptor);

}  // namespace heisen::runner
