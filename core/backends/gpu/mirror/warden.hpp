#pragma once

#include <optional>
#include <string>

#include "backends/cpu/detectors/faults.hpp"
#include "backends/gpu/mirror/memory.hpp"
#include "backends/gpu/mirror/sampler.hpp"
#include "backends/gpu/mirror/waits.hpp"

namespace heisen::mirror {

/// Thrown through the executor when a thread has given up waiting.
struct GaveUp {};

/// Stands before the detectors. It keeps a mirrored launch within its allowance, and ends it before they hear
/// of anything that may come only of mirroring.
class Warden final : public detectors::Detector {
 public:
  using Detector::Detector;

  /// With `is_whole`, every block must run.
  void begin(Memory& memory, const Allowance& allowance, bool is_whole, std::uint64_t blocks_in_grid);

  /// Null once the launch has ended.
  cpu::Grid* grid() const { return m_grid; }
  const Waits& waits() const { return m_waits; }
  std::uint64_t blocks_ended() const { return m_blocks_ended; }
  bool is_whole() const { return m_is_whole; }
  bool has_faulted() const { return m_has_faulted; }
  bool is_spent() const { return exceeds(m_limit); }
  /// A fault that ends a real launch too, and so is believed only if it does.
  std::optional<Diagnosis> take_suspicion();

  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) override { m_grid = &grid; }
  void grid_ended(const cpu::Grid& /*grid*/) override { m_grid = nullptr; }
  void block_ending(const cpu::Step& step) override;
  void access(const cpu::Access& access) override {
    if (access.op.is_strong_read() && access.region.space == cpu::Space::global) note_strong_read(access);
  }
  void fault(const cpu::Fault& fault) override;
  void unsupported(const cpu::Step& step, const std::string& what) override;
  void wait_was_abandoned(const cpu::AbandonedWait& /*wait*/, const cpu::Allocation& /*memory*/,
                          const cpu::Block& /*writer*/) override {
    throw GaveUp{};
  }

 private:
  void note_strong_read(const cpu::Access& access);
  bool exceeds(const Limit& limit) const;
  void set_limit(const Limit& limit);
  bool should_run_whole() const;

  Memory* m_memory = nullptr;
  cpu::Grid* m_grid = nullptr;
  Allowance m_allowance;
  Limit m_limit;
  Clock::time_point m_start;
  std::size_t m_pages_at_start = 0;
  bool m_is_whole = false, m_has_faulted = false;
  std::uint64_t m_blocks_in_grid = 0, m_blocks_ended = 0;
  std::uint64_t m_tickets = 0;  ///< The atomics on global memory whose results were used.
  Waits m_waits;

  common::Journal m_suspicions;
  detectors::Inquiry m_inquiry{m_suspicions};
  detectors::FaultDetector m_faults{m_inquiry};
};

}  // namespace heisen::mirror
