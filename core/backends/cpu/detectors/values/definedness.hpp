// The check for uninitialised reads.
//
// Algorithm. Every bit of device memory and of a register has a shadow bit that says whether it is defined.
// Loading garbage is no error: CUB does it all the time. Undefined bits travel through registers, shuffles,
// stores and copies with a Tag for the load that first met them, and are reported only when they come to
// matter: at a branch, an address, a printf or an oracle, or in a result that reaches the host. A warp is
// traced, op by op, only from its first undefined value on. Until then a load tests the shadow and a store
// sets it, and that is all that an ordinary kernel pays.
//
// Source. Seward and Nethercote, "Using Valgrind to detect undefined value errors with bit-precision" (USENIX
// 2005), for the shadow bits, the late reports, and the rules for `and`, `or`, sums and equality.
//
// Deviations. The host's code is not followed, so what a copy takes there is judged at the copy: a Fate tells
// results from padding (taint.hpp, host_copies.cpp). A branch that only chooses between values is not
// reported but followed (selections.hpp), and so is an index into a table. Packed values are followed part
// by part (bit_rules.cpp). A compare-and-swap may compare garbage with itself (warp_shadow.hpp).
//
// Blind spots. It cannot see what the host writes, so pinned memory counts as defined, and managed memory is
// judged by its contents. A word has one tag, so of two origins in it the worse is named. What a function
// would have stored in an arm that was not taken stays defined. docs/kinds/uninitialized-read.md has the list
// for users.
#pragma once

#include "backends/cpu/detectors/detector.hpp"
#include "backends/cpu/detectors/values/origins.hpp"
#include "backends/cpu/detectors/values/register_shadow.hpp"
#include "backends/cpu/detectors/values/selections.hpp"

namespace heisen::detectors {

struct Selection;

bool reads_only_defined(const cpu::Access& access);

/// Work that is not being checked still moves and defines values.
class Definedness final : public Detector {
 public:
  using Detector::Detector;

  // The host and its tasks: host_hooks.cpp.
  void allocated(cpu::Allocation& allocation) override;
  void copying(cpu::Task& task, const cpu::Span& to, const cpu::Span& from) override;
  void filling(cpu::Task& task, const cpu::Span& span) override;

  // In unknown_results.cpp.
  void launch_lost(cpu::Task& task, cpu::GlobalMemory& memory) override;

  // Work that the host computes: computations.cpp.
  void reading(cpu::Task& task, const cpu::Span& span, std::span<cpu::Mark> marks) override;
  void writing(cpu::Task& task, const cpu::Span& span, std::span<const cpu::Mark> marks) override;
  void relying(cpu::Task& task, cpu::Mark mark, cpu::Reliance reliance) override;

  // Registers: definedness.cpp.
  void block_started(cpu::Block& block) override;
  void frame_opened(cpu::Warp& warp, cpu::Frame& frame) override;
  void stack_grown(const cpu::Span& span) override {
    span.region->attachments.get<MemoryShadow>(span.region->bytes, false).forget(span.offset, span.bytes);
  }
  void passed(cpu::Warp& warp, cpu::LaneMask lanes, cpu::Frame& to, const cpu::Passed& target,
              cpu::Frame& from, const cpu::Passed& source) override;
  void fault(const cpu::Fault& fault) override;
  void step(const cpu::Step& step) override;
  void exchange(const cpu::Exchange& exchange) override;

  // Memory: access_hooks.cpp.
  void access(const cpu::Access& access) override;
  void printing(const cpu::Step& step, const cpu::Span& span) override;
  void handing_over(const cpu::Step& step, const cpu::Span& span) override;
  void discarding(const cpu::Step& step, const cpu::Span& span) override;
  void copy_landing(const cpu::Span& to, const cpu::Span& from) override;
  void copy_combining(const cpu::Span& to, const cpu::Span& from) override;

  // In texels.cpp.
  void texel_access(const cpu::TexelAccess& access) override;

  // In tile_products.cpp.
  void multiplying(const cpu::WarpgroupProduct& product) override;

 private:
  /// Reports the lanes in which the row is undefined. It then counts as defined, so one bug is one finding.
  void require(RegisterShadow& registers, const cpu::Step& step, cpu::Slot slot, unsigned bits, Use use);
  /// For a load or store that is about to be made, or has failed.
  void require_address(const cpu::Step& step);
  /// Gives bytes that were never written the tag of this load, which is noted once for all its lanes.
  Taint read(const cpu::Access& access, unsigned lane, unsigned element, Tag& fresh);
  void load(const cpu::Access& access);
  void store(const cpu::Access& access);
  void store_in_arm(const cpu::Access& access, Selection& selection);
  /// Sets the tags of the rows or columns that have an undefined element.
  void find_spoilt(const cpu::Step& step, std::span<const cpu::OperandChunk> chunks, bool is_transposed,
                   std::span<Tag> tags);
  /// In unknown_results.cpp.
  static void make_unknown(const cpu::Span& span);
  /// In texels.cpp.
  void require_coordinates(RegisterShadow& registers, const cpu::Step& step);
  /// In atomics.cpp.
  void update(const cpu::Access& access);
  void update_wide(const cpu::Access& access);
  void write(const cpu::Access& access, unsigned lane, unsigned element, const Taint& taint);

  Origins m_origins{m_sightings};
  Selections m_selections{m_origins};
};

}  // namespace heisen::detectors
