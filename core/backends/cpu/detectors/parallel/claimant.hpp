#pragma once

#include <utility>

#include "backends/cpu/detectors/detector.hpp"
#include "backends/cpu/detectors/parallel/claims.hpp"

namespace heisen::detectors {

/// Stands for the other detectors in global memory, on one thread of a parallel pass. It reports nothing, and
/// throws Doubt wherever they might.
class Claimant final : public Detector {
 public:
  using Detector::Detector;

  void join(Claims& claims) { m_claims = &claims; }

  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) override {
    grid.shared_observed = std::exchange(grid.observed, true);
  }
  void access(const cpu::Access& access) override {
    if (access.is_left_to_claims()) claim(access);
  }
  void copy_issued(const cpu::Step& step, const cpu::PendingCopy& copy) override;

  void fault(const cpu::Fault& /*fault*/) override { throw Doubt{}; }
  void unsupported(const cpu::Step& /*step*/, const std::string& /*what*/) override { throw Doubt{}; }
  /// The order of the output would depend on the host's threads.
  void printing(const cpu::Step& /*step*/, const cpu::Span& /*span*/) override { throw Doubt{}; }

 private:
  void claim(const cpu::Access& access);
  Ledger& ledger_for(cpu::Region& region, unsigned grain);

  Claims* m_claims = nullptr;
  std::array<Ledger*, 64> m_recent{};  ///< By a hash of the address.
};

}  // namespace heisen::detectors
