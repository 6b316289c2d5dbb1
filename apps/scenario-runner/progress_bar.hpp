#pragma once

#include <chrono>

#include "heisen/run.hpp"
#include "support/os/files.hpp"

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
  os::Descriptor m_screen;  ///< Standard error as it was at first.
  bool m_terminal;
  bool m_drawn = false;
  std::chrono::steady_clock::time_point m_next_drawing;
};

}  // namespace heisen::runner
