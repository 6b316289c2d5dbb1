#pragma once

#include <optional>
#include <string>

#include "backends/cpu/device/exec/environment.hpp"
#include "backends/cpu/device/schedule/scheduler.hpp"
#include "protocol/messages.hpp"

namespace heisen::cpu {

/// Runs a launch with no other work beside it, until it ends, halts, stalls or has spent `step_budget` (0 for
/// no limit). The observer is told which. Returns the steps taken.
std::uint64_t run_alone(const Submission& launch, Environment& environment,
                        const SchedulerMaker& make_scheduler, std::uint64_t seed, std::uint64_t step_budget,
                        const std::function<bool()>& has_seen_enough = {});

/// Runs a launch alone, with no checks, and says how it first went wrong, if it did. What it prints is
/// appended to `output`.
std::optional<std::string> rehearse(const Launch& launch, GlobalMemory& memory,
                                    const protocol::BackendSettings& settings, std::string& output);

}  // namespace heisen::cpu
