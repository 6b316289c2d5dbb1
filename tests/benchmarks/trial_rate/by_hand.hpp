// What a user would write without Heisenlab. Both give seconds for each launch.
#pragma once

#include <cstddef>

bool has_gpu();

/// Copy in, launch, copy out, compare.
double time_hand_written_loop(std::size_t bytes, int trials);

/// The kernel alone, back to back in a graph, so that launching costs next to nothing.
double time_bare_kernel(std::size_t bytes);
