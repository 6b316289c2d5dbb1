#pragma once

#include "checks/journal.hpp"
#include "cpu/observer.hpp"

namespace heisen::checks {

/// Reports threads that met at different barrier instructions, where one of those forbids it.
void check_barrier(Journal& journal, std::span<const cpu::Arrival> arrivals);

void report_missing_lanes(Journal& journal, const cpu::Warp& warp, const cpu::Strand& waiting,
                          cpu::LaneMask missing);

}  // namespace heisen::checks
