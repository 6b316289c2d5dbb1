#pragma once

#include "checks/journal.hpp"
#include "cpu/observer.hpp"

namespace heisen::checks {

/// Says who waits, on what, and who never started.
void report_deadlock(Journal& journal, const cpu::Deadlock& deadlock);

}  // namespace heisen::checks
