#pragma once

#include <memory>

#include "control/messages.hpp"
#include "cpu/schedule/runnable.hpp"

namespace heisen::cpu {

/// Chooses what runs next and for how long, and does nothing else. All policies are fair: whatever
/// stays runnable runs in the end.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// `preempted` says that it has just used up a whole turn.
  virtual void add(Runnable& runnable, bool preempted) = 0;
  virtual bool empty() const = 0;
  /// Removes its choice.
  virtual Turn take() = 0;
};

std::unique_ptr<Scheduler> make_scheduler(control::Policy policy, std::uint64_t seed);

}  // namespace heisen::cpu
