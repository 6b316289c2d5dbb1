#pragma once

#include "backends/cpu/detectors/detector.hpp"

namespace heisen::detectors {

/// Decides how closely the detectors look at each launch.
class KernelFilter final : public Detector {
 public:
  using Detector::Detector;

  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) override {
    // A launch that a filter leaves out is still followed, so that what it writes counts as written.
    grid.observed = m_settings.checks;
    if (grid.observed) grid.scrutiny = grid.task.submission.scrutiny;
    // The context counts the host's launches.
    if (grid.task.nesting && grid.task.submission.scrutiny == cpu::Scrutiny::full) m_sightings.count_launch();
  }
};

}  // namespace heisen::detectors
