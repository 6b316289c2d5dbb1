#pragma once

#include <vector>

#include "backends/cpu/device/memory/global_memory.hpp"

namespace heisen::cpu {

/// The allocations that the launch may write, judged without running it: those that its parameters and its
/// kernel's variables lead to, through any number of pointers. A pointer that the kernel only loads from
/// does not count itself. One that is stored unaligned or in disguise is missed.
std::vector<Allocation*> writable_reach(const Launch& launch, const GlobalMemory& memory);

}  // namespace heisen::cpu
