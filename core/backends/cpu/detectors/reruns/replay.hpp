// One more execution of a launch, on an executor and detectors of its own. It knows no other work and no
// earlier undefined values, and ends quietly where that could mislead the detectors.
#pragma once

#include "backends/cpu/detectors/detector.hpp"

namespace heisen::detectors {

struct ReplayRequest {
  const cpu::Submission& launch;
  cpu::GlobalMemory& memory;
  bool had_company = false;  ///< Other work ran beside the launch, and it may wait for that.
  unsigned round = 0;        ///< Warps run in ascending order, then in descending, and from 2 on at random.
  std::uint64_t seed = 0;
  std::uint64_t most_steps = 0;
  bool weak_memory = false;
  /// If set, it is told of blocks that start, accesses, fences, bulk copies and waits for the grid ahead.
  cpu::Observer* watcher = nullptr;
  /// If set, it is asked after each sighting whether to stop.
  std::function<bool(const Diagnosis&)> stops_at{};
};

struct Replayed {
  std::vector<Diagnosis> findings{};  ///< As a report would have them.
  std::vector<Sighting> sightings{};  ///< All, before any were merged or dropped.
  bool is_complete = false;           ///< All threads ended, and all was checked.
  std::uint64_t steps = 0;
};

Replayed replay(const ReplayRequest& request);

}  // namespace heisen::detectors
