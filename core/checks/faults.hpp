#pragma once

#include "checks/journal.hpp"
#include "cpu/observer.hpp"

namespace heisen::checks {

void report_fault(Journal& journal, const cpu::Fault& fault);
void report_task_using_freed(Journal& journal, const cpu::Task& task, const cpu::Allocation& allocation);
void report_double_free(Journal& journal, const cpu::Allocation& allocation, const cpu::HostCall& call);
void report_unsupported(Journal& journal, const cpu::Step& step, const std::string& what);

}  // namespace heisen::checks
