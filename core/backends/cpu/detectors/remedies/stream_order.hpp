// Remedies for work that nothing orders: a wait between two streams, or by the host.
//
// These are tried on the order of the program's calls. The edit makes the call that came later wait for all
// that the earlier call has enqueued. That orders this pair, and can only order others too. Where the earlier
// call comes round again with the same memory, it must wait in its turn, whether or not that race was seen.
// Each further pair of calls that races adds its edit to the finding's.
//
// A wait could make a deadlock if the earlier work polls for the later, and the order of two host threads'
// calls is itself a race. Those remedies are not verified.
#pragma once

#include <deque>

#include "backends/cpu/detectors/detector.hpp"

namespace heisen::detectors {

class OrderSeeker final : public Detector {
 public:
  explicit OrderSeeker(Inquiry& inquiry);

  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& /*memory*/) override { note_start(grid.task); }
  void copying(cpu::Task& task, const cpu::Span& /*to*/, const cpu::Span& /*from*/) override {
    note_start(task);
  }
  void filling(cpu::Task& task, const cpu::Span& /*span*/) override { note_start(task); }
  void writing(cpu::Task& task, const cpu::Span& /*span*/, std::span<const cpu::Mark> /*marks*/) override {
    note_start(task);
  }
  void releasing(cpu::Task& task, cpu::Allocation& /*allocation*/) override { note_start(task); }
  // These come just before the finding is made.
  void fault(const cpu::Fault& fault) override { note_use(fault.step.grid().task, fault.nearest); }
  void task_uses_freed(cpu::Task& task, const cpu::Allocation& allocation) override {
    note_use(task, &allocation);
  }

 private:
  struct Started {
    std::weak_ptr<const cpu::Task> task;
    std::vector<cpu::Address> words;  ///< Any of them may be a pointer that it was given.
  };
  /// Two calls that race, and the first tasks that each has made.
  struct Pair {
    struct Use {
      std::shared_ptr<const cpu::Task> task;
      std::vector<cpu::Address> pointers;  ///< Into the memory that they race on.
    };

    Diagnosis finding;
    findings::HostStack earlier_call, later_call;
    cpu::Address base = 0;
    std::size_t bytes = 0;
    std::vector<Use> earlier{}, later{};
  };

  void note_start(cpu::Task& task);
  void note_use(const cpu::Task& task, const cpu::Region* region);
  void mend(const Contenders& contenders, Diagnosis& finding);
  /// True if the pair has now shown that it needs the opposite wait too, and its finding has been given that.
  static bool add_to(Pair& pair, const Started& started);

  std::deque<Started> m_started;  ///< The latest.
  std::deque<Pair> m_pairs;
  Contenders m_use_of_freed;
};

}  // namespace heisen::detectors
