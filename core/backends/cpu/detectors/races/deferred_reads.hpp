// Most intervals between two barriers only read a shared array, and such reads can race with nothing. So they
// are merely listed. The first write of the interval has them checked and recorded, and a barrier drops them.
// That is exact only where whole barriers are all that orders threads, since a read is then judged alike at
// any time within its interval.
#pragma once

#include <utility>
#include <vector>

#include "backends/cpu/detectors/races/clock.hpp"
#include "backends/cpu/device/observer.hpp"

namespace heisen::detectors {

class DeferredReads {
 public:
  struct Read {
    Read() {}  // NOLINT(modernize-use-equals-default): that would zero the offsets first.

    cpu::Warp* warp;
    cpu::Site site;
    Time time;
    cpu::LaneMask lanes;
    cpu::PerLane<std::uint32_t> offsets;
  };

  /// Takes the access if it can wait. `period` changes with the block and with each of its barriers.
  [[gnu::always_inline]] bool defer(const cpu::Access& access, std::uint64_t period, Time time) {
    if (std::exchange(m_period, period) != period) {
      m_reads.clear();
      m_is_open = true;
    }
    m_is_open &= access.op.code == cpu::Code::load && access.op.order == cpu::Order::weak &&
                 m_reads.size() < most_reads;
    if (!m_is_open) return false;
    Read& read = m_reads.emplace_back();
    read.warp = &access.warp;
    read.site = access.site();
    read.time = time;
    read.lanes = access.lanes;
    cpu::for_lanes(cpu::all_lanes, [to = read.offsets.data(), from = access.offsets.data()](unsigned lane) {
      to[lane] = static_cast<std::uint32_t>(from[lane]);
    });
    return true;
  }

  /// Call it when `defer` has refused.
  template <class Check>
  void catch_up(Check check) {
    for (const Read& read : m_reads) check(read);
    m_reads.clear();
  }

 private:
  static constexpr std::size_t most_reads = 4096;

  std::uint64_t m_period = 0;
  bool m_is_open = false;
  std::vector<Read> m_reads;
};

}  // namespace heisen::detectors
