// Runs a large launch on all cores, on the guess that nothing is wrong with it.
//
// Algorithm. Each thread of the host takes blocks and runs them one at a time (LoneBlocks), with detectors of
// its own for all that is a block's: shared memory, stacks, registers and barriers. In global memory it only
// makes sure that no thread of the launch touches what another writes, and that all it reads and writes is
// defined (Claims). If so the result is that of every schedule, and there is nothing to report. At the first
// doubt of any kind, memory is put back and the launch runs in the ordinary way, which alone makes findings.
// Whether there is a doubt depends on no thread's timing, so a seed gives the same run on any number of
// cores.
//
// Source. Speculation with shadow arrays and a serial re-execution is the LRPD test (Rauchwerger and Padua,
// PLDI 1995). Here a claim precedes its access, so no thread ever computes with a racy value.
//
// Limits. It leaves no records, so it takes only a LoneLaunch. Atomics on global memory, polls, clusters and
// bulk copies rule a kernel out (code/independence.hpp). Printing, undefined padding in global memory, and
// global words that one thread hands to another across a barrier are doubts, though they are no bugs.
#pragma once

#include <unordered_map>

#include "backends/cpu/device/shortcut.hpp"
#include "protocol/messages.hpp"

namespace heisen::detectors {

class ParallelPass {
 public:
  explicit ParallelPass(const protocol::BackendSettings& settings) : m_settings(settings) {}

  /// A cpu::Shortcut.
  std::optional<std::uint64_t> operator()(const cpu::LoneLaunch& launch);

 private:
  struct Experience {
    std::uint64_t steps_for_a_warp = 1 << 16;  ///< In its last pass.
    /// After a doubt, ever more of its launches are not tried.
    std::uint64_t to_leave_out = 0, last_left_out = 0;
  };

  const protocol::BackendSettings& m_settings;
  std::unordered_map<const cpu::Kernel*, Experience> m_kernels;
};

}  // namespace heisen::detectors
