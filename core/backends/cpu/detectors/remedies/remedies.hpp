// Finds the smallest edit that ends a race within a launch, and shows that it does.
//
// Algorithm. While a launch runs, each page of global memory is kept before its first write (StartingMemory).
// If the launch ends with a new finding, it is replayed from that memory until the finding shows again. Then
// edits of the source are proposed, cheapest first (proposals.hpp). Each is made in a copy of the kernel's
// PTX (insertion.hpp, updates.hpp), and the launch is replayed under several schedules (trials.hpp). The
// first edit after which the finding never shows, all threads end and nothing new appears is the remedy. Work
// between streams needs no replay: see stream_order.hpp.
//
// Source. Generate and validate, as in CFix (Jin et al., OSDI 2012) and, for barriers in kernels, GPURepair
// (Joshi and Muduganti, VMCAI 2021). The judge here is the race detector, and not a test or a prover.
//
// Blind spots. A remedy speaks of one launch and its input. Edits go between whole lines, so a statement that
// must be split gets none. Neither does a launch that never ends, writes over 64 MiB, needs other work beside
// it, or has no source to read.
#pragma once

#include <map>

#include "backends/cpu/detectors/detector.hpp"
#include "backends/cpu/detectors/remedies/trials.hpp"

namespace heisen::detectors {

class RemedySeeker final : public Detector {
 public:
  explicit RemedySeeker(Inquiry& inquiry);

  /// For the findings in the launch's kernel that are still open.
  void seek(const EndedLaunch& launch);
  /// Forgets what has been tried, and renews the allowance.
  void restart();

  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& memory) override;
  void grid_ended(const cpu::Grid& grid) override;
  void access(const cpu::Access& access) override {
    if (access.writing == 0 || access.region.space != cpu::Space::global) return;
    if (StartingMemory* start = start_of(access.grid())) start->keep(access);
  }
  void texel_access(const cpu::TexelAccess& access) override;
  void bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) override;
  void discarding(const cpu::Step& step, const cpu::Span& span) override;
  void heap_freeing(const cpu::Step& step, cpu::Allocation& allocation) override;

 private:
  static constexpr std::uint64_t steps_for_a_process = 500'000'000;

  struct Start : cpu::Attachment {
    static constexpr unsigned place = 2;
    explicit Start(const cpu::GlobalMemory& whole) : memory(whole) {}
    StartingMemory memory;
  };
  static StartingMemory* start_of(const cpu::Grid& grid) {
    Start* start = grid.attachments.find<Start>();
    return start != nullptr ? &start->memory : nullptr;
  }

  /// One finding in one kernel.
  struct Case {
    std::vector<Sighting> sightings{};  ///< The widest first.
    std::set<std::string> paths{};      ///< The lines and the reach of each.
    bool is_open = true, is_reported = false;
    unsigned attempts = 0;
    std::optional<Proposal> remedy{};
    std::optional<Mend> mend{};                 ///< With no edits if none is known to work.
    std::optional<std::vector<Edit>> failed{};  ///< Set once all have.
  };
  struct Cases {
    std::map<std::string, std::size_t> by_identity{};
    std::vector<Case> all{};
    std::vector<Proposal> verified{};
    bool has_news = false;
  };

  void note(const Sightings::Key& key, const Diagnosis& finding);
  void work_on(Case& one, Cases& cases, const EndedLaunch& launch, Allowance& allowance);
  void report(Case& one);

  std::map<const cpu::Routine*, Cases> m_kernels;  ///< By entry.
  Allowance m_allowance{steps_for_a_process};
};

}  // namespace heisen::detectors
