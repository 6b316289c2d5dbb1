// Gives threads the stale values that the PTX memory model allows, so that a missing fence makes a wrong
// number.
//
// Algorithm. Writes take effect in the order in which they execute, and a WriteLog keeps what they replaced.
// A read is given its words as they were at some earlier moment, drawn from the seed. It cannot pass over a
// write that happens before it, or that was read by a thread that does. An atomic that changes its word
// cannot pass over a write that it is morally strong with either; one that passes over any other loses that
// update. Happens-before is the race detector's (BlockOrder, Releases), kept apart so that a run is the same
// with the checks off. To that come the fence.sc instructions, each of which follows all before it within its
// scope. A warp often lingers after one, since only that lets a later access miss a write that a later fence
// covers.
//
// Sources. The model is chapter 8 of the PTX ISA; the rules above are its axioms of causality (8.10.6),
// sequential consistency per location (8.10.5), atomicity (8.10.3) and Fence-SC (8.10.2). A history for each
// location, from which loads choose by vector clocks, is from Lidbury and Donaldson, "Dynamic Race Detection
// for C++11" (POPL 2017), as in miri.
//
// Deviations. All give fewer outcomes than PTX does, never more:
// - What the race detector allows beyond the model holds here too. So a volatile load or an atomic sees the
//   strong writes that a flag's writer has fenced, and cluster scope orders as device scope does.
// - Plain loads are coherent too. Lanes that read one address together get one value. A poll gets the truth.
// - All writes become visible when any task starts, when a launch ends, and when the log is full.
// - A kernel that uses the value of no strong read, and has no atomic of narrow scope, is left alone. A stale
//   value could only come of a race there, which every schedule finds.
//
// Blind spots. No read sees a write that has yet to execute (load buffering), and writes to two words never
// take effect in opposite orders (2+2W). Copies, textures and mbarriers are never stale. Definedness follows
// the latest value, so stale garbage is not reported as such.
#pragma once

#include <unordered_map>
#include <vector>

#include "backends/cpu/detectors/races/releases.hpp"
#include "backends/cpu/detectors/weak_memory/write_log.hpp"
#include "backends/cpu/device/memory_model.hpp"

namespace heisen::detectors {

class WeakMemory final : public cpu::MemoryModel {
 public:
  // What orders threads: ordering.cpp.
  void restart(std::uint64_t seed) override;
  bool takes(const cpu::Grid& grid) const override;
  void publish_all() override;
  void grid_ended(const cpu::Grid& grid) override;
  void block_started(cpu::Block& block) override;
  void access(const cpu::Access& access) override;
  void fence(const cpu::Step& step) override;
  void warp_synchronized(cpu::Warp& warp, cpu::LaneMask lanes) override;
  void barrier_signalled(const cpu::Step& step, unsigned number) override;
  void barrier_completed(cpu::Block& block, unsigned number, std::span<const cpu::Arrival> arrivals,
                         bool whole_block) override;
  void phase_joined(const cpu::Step& step, const cpu::Phases& phases) override;
  void phase_completed(const cpu::Phases& phases) override;
  void phase_observed(const cpu::Step& step, const cpu::Phases& phases) override;
  void child_made(const cpu::Step& step, cpu::Task& child, std::span<const cpu::Ticket> after) override;
  void copy_landing(const cpu::Span& to, const cpu::Span& from) override;
  void copy_combining(const cpu::Span& to, const cpu::Span& from) override { copy_landing(to, from); }

  // What they are given: choices.cpp.
  cpu::LaneMask load(cpu::Access& access, std::byte* values) override;
  void store(cpu::Access& access) override;
  bool update(cpu::Access& access, unsigned lane, const Change& change, std::byte* old) override;
  bool lingers_after(const cpu::Step& fence) override;

 private:
  class Visit;

  struct StrongWrite {
    cpu::Site site{};
    cpu::Address address = 0;
  };
  struct BlockState {
    BlockOrder order;
    /// What the last fence.sc of the block knew; in a cluster's first block, also the last that covered that.
    Clock block_fences, cluster_fences;
    /// A mask of the warps whose last strong access wrote, or saw something new. What follows is what a fence
    /// would have had to protect.
    std::uint32_t exposed_warps = 0;
    std::vector<StrongWrite> unfenced;  ///< By warp: the last since a fence.sc, if any.
  };

  BlockState& state_of(const cpu::Block& block) { return m_blocks.at(&block); }
  BlockOrder& order_in(const cpu::Block& block) { return state_of(block).order; }
  WarpId owner_of(const cpu::Region& region) {
    return region.block != nullptr ? order_in(*region.block).first_warp() : no_warp;
  }
  /// Whether the access goes through the log, in which it makes room.
  bool admit(const cpu::Access& access);
  void note_overtaking(const cpu::Access& access, unsigned lane);
  void pass_through_host(const cpu::Access& access, BlockOrder& order);

  cpu::Random m_random;
  WriteLog m_log;
  cpu::Moments m_moments;
  std::unordered_map<const cpu::Block*, BlockState> m_blocks;
  std::unordered_map<const cpu::Region*, Releases> m_releases;
  WarpId m_next_warp = 1;
  Clock m_device_fences;
  Clock m_host;  ///< All that the host could have learnt from the flags in its memory.
};

}  // namespace heisen::detectors
