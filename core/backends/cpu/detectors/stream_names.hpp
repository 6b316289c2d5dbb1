// The device knows queues. Whoever stands for streams says here which is which, for findings to name them.
#pragma once

#include <cstdint>

#include "backends/cpu/device/schedule/task.hpp"

namespace heisen::detectors {

/// It needs no note.
inline constexpr std::uint64_t legacy_queue = 1;

enum class QueueUse : std::uint8_t { created_stream, threads_own_stream, graph_branch };

/// Call it from the program's call, whose stack it keeps. Returns `queue`.
std::uint64_t note_queue(std::uint64_t queue, QueueUse use);

bool is_part_of_graph(const cpu::Task& task);

/// Gives the finding's first two locations the streams of these tasks. The host has a null one.
void name_streams(Diagnosis& finding, const cpu::Task* first, const cpu::Task* second);

}  // namespace heisen::detectors
