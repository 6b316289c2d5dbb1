#pragma once

#include <optional>
#include <string>

#include "control/messages.hpp"
#include "cpu/memory/global_memory.hpp"

namespace heisen::cpu {

/// Runs a launch alone, with no observer, and says how it first went wrong, if it did. What it prints is
/// appended to `output`.
std::optional<std::string> rehearse(const Launch& launch, GlobalMemory& memory,
                                    const control::BackendSettings& settings, std::string& output);

}  // namespace heisen::cpu
