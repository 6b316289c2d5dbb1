#pragma once

#include <unordered_map>
#include <unordered_set>

#include "backends/cpu/device/observer.hpp"

namespace heisen::detectors {

/// A strong write, and another thread's strong read that saw it.
struct Signal {
  cpu::Site set, seen;

  bool operator==(const Signal&) const = default;
};

/// Watches a replay for what a proposal needs to know, and no finding tells.
class Clues final : public cpu::Observer {
 public:
  std::vector<Signal> signals;  ///< The first few.
  bool has_fence = false;
  bool needs_stale_reads = false;  ///< The finding shows only under weak memory.
  /// The mbarrier that each bulk copy names, as an operand of PTX. Empty where it names several.
  std::unordered_map<cpu::Site, std::string, cpu::SiteHash> mbarriers;

  void access(const cpu::Access& access) override;
  void fence(const cpu::Step& /*step*/) override { has_fence = true; }
  void bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) override;

 private:
  struct Writer {
    cpu::Site site;
    std::uint64_t thread = 0;
  };
  std::unordered_map<const std::byte*, Writer> m_writers;
};

/// A replay has no grid ahead of it to race with. So this says whether a thread made an access at the line
/// before it had waited for one.
class EarlyAccess final : public cpu::Observer {
 public:
  explicit EarlyAccess(cpu::Site access) : m_site(access) {}

  bool was_seen = false;

  void block_started(cpu::Block& block) override;
  void grid_dependency(const cpu::Step& step) override;
  void access(const cpu::Access& access) override;

 private:
  cpu::Site m_site;
  std::unordered_set<cpu::Site, cpu::SiteHash> m_elsewhere;
  std::unordered_map<const cpu::Warp*, cpu::LaneMask> m_have_waited;
};

}  // namespace heisen::detectors
