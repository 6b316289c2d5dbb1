#pragma once

#include "checks/journal.hpp"
#include "cpu/observer.hpp"

namespace heisen::checks {

/// Says who waits, on what, and who never started.
void report_deadlock(Journal& journal, const cpu::Deadlock& deadlock);
/// Says where a thread was still running, which in a kernel that never ends is inside the loop at fault.
void report_spent_budget(Journal& journal, std::uint64_t steps,
                         std::span<const std::unique_ptr<cpu::Grid>> running);

}  // namespace heisen::checks
