// Happens-before among the threads of a block, and what they have acquired from outside it.
//
// Each warp counts time, and a thread knows of another's accesses up to some time. Barriers of the whole
// block and of a whole warp only move one number. Everything else goes through Clocks, which a thread has
// only once it has acquired or fenced.
//
// One step beyond the PTX model: a barrier hands on its threads' fences, and the strong reads that await
// one. "All fence, all meet, one sets the flag" is common, and holds on hardware.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backends/cpu/detectors/races/clock.hpp"
#include "backends/cpu/device/observer.hpp"
#include "findings/diagnosis.hpp"

namespace heisen::detectors {

/// A clock for those who synchronise within the block, and one for those who do so across the device.
struct ScopedClocks {
  Clock block{}, device{};

  void join(const ScopedClocks& other) {
    block.join(other.block);
    device.join(other.device);
  }
};

class BlockOrder : public cpu::Attachment {
 public:
  static constexpr unsigned place = 1;

  void start(WarpId marker, WarpId first_warp, std::uint32_t warps, std::uint32_t stride);
  /// All its threads know this from their start.
  void inherit(const Clock& clock) { m_common.acquired = clock; }

  WarpId first_warp() const { return m_first_warp; }
  bool has_warp(WarpId warp) const { return warp - m_first_warp < m_stride; }
  Time time(std::uint32_t warp) const { return m_warps[warp].time; }
  /// Changes with the block and with each of its barriers.
  std::uint64_t period(const cpu::Block& block) const {
    return std::uint64_t{m_first_warp} << 32 | block.barriers_passed;
  }
  /// `which` is one of Twin's numbers.
  WarpId twin(std::uint32_t warp, unsigned which) const {
    return m_first_warp + which * static_cast<WarpId>(m_warps.size()) + warp;
  }
  /// Knows of that twin's work for the step's lanes, up to that sequence number.
  Clock work_of(const cpu::Step& step, unsigned which, std::uint32_t sequence) const {
    return {twin(step.warp.index, which), step.lanes, sequence + 1};
  }

  // Dependent launch. That a thread has waited for the launch ahead passes on as any other knowledge does.
  void await_grid(std::uint32_t warp, cpu::LaneMask lanes) { m_warps[warp].awaited_grid |= lanes; }
  /// Whether the lanes have waited, or have met one that has at a barrier of the whole block or warp.
  bool has_awaited_grid(std::uint32_t warp, cpu::LaneMask lanes) const {
    return (lanes & ~m_warps[warp].awaited_grid) == 0;
  }
  bool knows_grid_awaited(std::uint32_t warp, unsigned lane) const;
  void trigger_dependents(std::uint32_t warp);
  bool has_triggered(std::uint32_t warp) const { return m_warps[warp].has_triggered; }
  bool has_any_triggered() const;

  /// Whether a barrier of the whole block has followed that time of one of its warps.
  bool is_settled(WarpId warp, Time time) const {
    return warp - m_first_warp < m_warps.size() && time < m_warps[warp - m_first_warp].settled;
  }
  /// Whether a barrier of the whole warp has.
  bool is_warp_synchronized(std::uint32_t warp, Time time) const { return time < m_warps[warp].synchronized; }
  /// Whether any lane of the warp has acquired anything.
  bool has_acquired(std::uint32_t warp) const {
    return m_warps[warp].threads != nullptr || !m_common.acquired.empty();
  }
  /// How much of another thread's past a thread has acquired.
  Time acquired_time(std::uint32_t warp, unsigned lane, WarpId other, unsigned other_lane) const;
  /// The first warp from `from` on of whose past the thread has acquired something, or else `no_warp`.
  WarpId first_acquired(std::uint32_t warp, unsigned lane, WarpId from) const;
  /// How much of another thread's past the flags that the thread has seen would give it, if it fenced.
  Time signalled_time(std::uint32_t warp, unsigned lane, WarpId other, unsigned other_lane) const;

  void synchronize_warp(const cpu::Warp& warp, cpu::LaneMask lanes);
  void signal_barrier(const cpu::Warp& warp, cpu::LaneMask lanes, unsigned number);
  void complete_barrier(unsigned number, std::span<const cpu::Arrival> arrivals, bool whole_block);
  void fence(const cpu::Step& step);

  /// All that those lanes know and have done.
  Clock release(std::uint32_t warp, cpu::LaneMask lanes);
  void acquire(std::uint32_t warp, unsigned lane, const Clock& clock);
  /// What a thread's strong write lets its observers acquire: its past up to its last fences.
  ScopedClocks fenced(std::uint32_t warp, unsigned lane) const;
  /// What a thread's relaxed read has observed; its next fence acquires it.
  void observe(std::uint32_t warp, unsigned lane, const ScopedClocks& clocks, bool is_flag);

  /// All that any of its threads has acquired or observed.
  Clock everything();

  /// For each of the warp's products that some lane has yet to wait for, what its completion shows.
  std::vector<std::pair<std::uint32_t, Clock>>& products(std::uint32_t warp) {
    return m_warps[warp].products;
  }

  /// A thread's latest access from another block of the cluster.
  struct Visit {
    cpu::Site site{};
    const cpu::Region* region = nullptr;
    const cpu::Warp* warp = nullptr;
    Time time = 0;
    std::uint32_t cluster_phase = 0;  ///< The one in which the thread arrives next.
    Act act = Act::read;
  };
  /// By the visitor's warp and lane.
  std::map<std::pair<WarpId, unsigned>, Visit> visits;
  /// The mbarriers that the block's bulk copies have named, in the order of their twins.
  std::vector<cpu::Address> signalled_mbarriers;

  struct Phase {
    Clock gathering{}, completed{};
  };
  struct Released {
    std::uint64_t sequence = 0;  ///< Which of the word's release sequences it belongs to.
    Clock clock{};
  };
  /// For the step's lanes, which are of this block.
  void join_phase(const cpu::Step& step, const cpu::Phases& phases, Phase& phase);
  void observe_phase(const cpu::Step& step, const Phase& phase);
  /// `order_of` gives the order of any block of the cluster.
  template <class OrderOf>
  static void complete_phase(const cpu::Phases& phases, OrderOf order_of) {
    Phase& phase = order_of(phases.block).mbarriers[phases.address];
    if (phases.address == cpu::Phases::cluster_barrier) {
      for (cpu::Block* block : phases.block.cluster->blocks)
        phase.gathering.join(order_of(*block).exits(*block));
    }
    phase.completed = phase.gathering;
  }
  static Phase& phase_of(const cpu::Phases& phases) {
    return phases.block.attachments.find<BlockOrder>()->mbarriers[phases.address];
  }

  std::unordered_map<cpu::Address, Phase> mbarriers;
  /// What this block's threads have released, for each other, at each word.
  std::unordered_map<cpu::Address, Released> released;

 private:
  /// A thread's knowledge at a fence. Its own part is added only if a strong write ever follows.
  struct Snapshot {
    Clock others{};
    Time own = 0;
  };
  struct Thread {
    Clock acquired{}, signalled{};
    ScopedClocks observed{};
    Snapshot block_fence{}, device_fence{};
  };
  struct WarpState {
    Time time = 0, synchronized = 0, settled = 0;
    cpu::LaneMask awaited_grid = 0;
    bool has_triggered = false;
    std::unique_ptr<cpu::PerLane<Thread>> threads{};
    std::vector<std::pair<std::uint32_t, Clock>> products{};
  };
  /// What a meeting gives to all who leave it.
  struct Shared {
    Clock acquired{}, signalled{};
    ScopedClocks observed{}, fenced{};
  };

  Thread& thread(std::uint32_t warp, unsigned lane);
  /// At a cluster's barrier, a lane's exit stands in for its arrival, unless it did arrive.
  Clock exits(const cpu::Block& block);
  /// What all lanes of the warp know.
  Clock common_knowledge(std::uint32_t warp);
  void pool(std::uint32_t warp, cpu::LaneMask lanes, Shared& shared) const;
  void share(std::uint32_t warp, cpu::LaneMask lanes, const Shared& shared);

  WarpId m_marker = 0, m_first_warp = 0;
  std::uint32_t m_stride = 0;
  std::vector<WarpState> m_warps;
  Shared m_common;
  /// The last acquisition. Lanes mostly repeat it, and then go on sharing one clock.
  struct {
    Clock before, added, after;
  } m_last_join;
  Clock m_settled_clock;  ///< The warps' `settled` times and `m_common.acquired`; empty until needed.
  std::unordered_map<unsigned, Shared> m_signals;  ///< By barrier.
};

}  // namespace heisen::detectors
