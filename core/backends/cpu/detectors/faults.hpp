#pragma once

#include <map>
#include <unordered_map>

#include "backends/cpu/detectors/detector.hpp"
#include "backends/cpu/detectors/overruns.hpp"

namespace heisen::detectors {

/// Reports what the executor finds by itself: bad addresses, traps, and what it cannot execute.
class FaultDetector final : public Detector {
 public:
  using Detector::Detector;

  void fault(const cpu::Fault& fault) override;
  /// A launch that was halted never ended, and may have had this address.
  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) override {
    m_overruns.erase(&grid);
  }
  void grid_ended(const cpu::Grid& grid) override;
  void task_uses_freed(cpu::Task& task, const cpu::Allocation& allocation) override;
  void task_fault(cpu::Task& task, const cpu::TaskFault& fault) override;  // In task_faults.cpp.
  void freed_twice(const cpu::Allocation& allocation, const cpu::HostCall& call) override;
  void unsupported(const cpu::Step& step, const std::string& what) override;
  void access(const cpu::Access& access) override {
    if (access.op.code == cpu::Code::mbarrier) note_expectation(access);
  }

 private:
  void note_expectation(const cpu::Access& access);

  /// For each mbarrier's address, the last instruction that made it expect bytes.
  std::unordered_map<cpu::Address, cpu::Site> m_expectations;
  std::map<const cpu::Grid*, Overruns> m_overruns;
};

}  // namespace heisen::detectors
