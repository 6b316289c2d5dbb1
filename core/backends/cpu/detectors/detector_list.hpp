// One observer made of several detectors. Their types are final and known here, so an event costs one virtual
// call however many there are, and a hook that a detector leaves alone compiles to nothing.
#pragma once

#include <tuple>
#include <type_traits>

#include "backends/cpu/detectors/detector.hpp"

namespace heisen::detectors {

/// Hands every event to each of the detectors, in the order of the list.
template <class... Detectors>
class DetectorList final : public cpu::Observer {
  static_assert((std::is_final_v<Detectors> && ...));
  using Step = cpu::Step;
  using Span = cpu::Span;

 public:
  explicit DetectorList(Inquiry& inquiry) : m_detectors(for_one<Detectors>(inquiry)...) {}

  template <class One>
  One& get() {
    return std::get<One>(m_detectors);
  }

#define HEISEN_TELL_EACH(call) (get<Detectors>().call, ...)
  // Trouble.
  void fault(const cpu::Fault& fault) override { HEISEN_TELL_EACH(fault(fault)); }
  void lanes_never_came(const cpu::Warp& warp, const cpu::Strand& waiting, cpu::LaneMask missing) override {
    HEISEN_TELL_EACH(lanes_never_came(warp, waiting, missing));
  }
  void deadlock(const cpu::Deadlock& deadlock) override { HEISEN_TELL_EACH(deadlock(deadlock)); }
  void wait_was_abandoned(const cpu::AbandonedWait& wait, const cpu::Allocation& memory,
                          const cpu::Block& writer) override {
    HEISEN_TELL_EACH(wait_was_abandoned(wait, memory, writer));
  }
  void unsupported(const Step& step, const std::string& what) override {
    HEISEN_TELL_EACH(unsupported(step, what));
  }
  void budget_spent(std::uint64_t steps, std::span<const std::unique_ptr<cpu::Grid>> running) override {
    HEISEN_TELL_EACH(budget_spent(steps, running));
  }
  void task_uses_freed(cpu::Task& task, const cpu::Allocation& allocation) override {
    HEISEN_TELL_EACH(task_uses_freed(task, allocation));
  }
  void task_fault(cpu::Task& task, const cpu::TaskFault& fault) override {
    HEISEN_TELL_EACH(task_fault(task, fault));
  }
  void freed_twice(const cpu::Allocation& allocation, const cpu::HostCall& call) override {
    HEISEN_TELL_EACH(freed_twice(allocation, call));
  }

  // The host and its tasks.
  void host_acknowledged(std::uint64_t oldest_unfinished_id) override {
    HEISEN_TELL_EACH(host_acknowledged(oldest_unfinished_id));
  }
  void host_access(const Span& span, bool writes, const findings::HostStack& stack,
                   std::uint64_t next_id) override {
    HEISEN_TELL_EACH(host_access(span, writes, stack, next_id));
  }
  void callback_access(cpu::Task& task, const Span& span, bool writes,
                       const findings::HostStack& stack) override {
    HEISEN_TELL_EACH(callback_access(task, span, writes, stack));
  }
  void allocated(cpu::Allocation& allocation) override { HEISEN_TELL_EACH(allocated(allocation)); }
  void copying(cpu::Task& task, const Span& to, const Span& from) override {
    HEISEN_TELL_EACH(copying(task, to, from));
  }
  void filling(cpu::Task& task, const Span& span) override { HEISEN_TELL_EACH(filling(task, span)); }
  void reading(cpu::Task& task, const Span& span, std::span<cpu::Mark> marks) override {
    HEISEN_TELL_EACH(reading(task, span, marks));
  }
  void writing(cpu::Task& task, const Span& span, std::span<const cpu::Mark> marks) override {
    HEISEN_TELL_EACH(writing(task, span, marks));
  }
  void relying(cpu::Task& task, cpu::Mark mark, cpu::Reliance reliance) override {
    HEISEN_TELL_EACH(relying(task, mark, reliance));
  }
  void acquiring(cpu::Task& task, cpu::Allocation& allocation) override {
    HEISEN_TELL_EACH(acquiring(task, allocation));
  }
  void releasing(cpu::Task& task, cpu::Allocation& allocation) override {
    HEISEN_TELL_EACH(releasing(task, allocation));
  }
  bool is_in_use(const Span& span, bool host_writes) const override {
    return (std::get<Detectors>(m_detectors).is_in_use(span, host_writes) || ...);
  }

  // Inside a launch.
  void grid_started(cpu::Grid& grid, const cpu::GlobalMemory& memory) override {
    HEISEN_TELL_EACH(grid_started(grid, memory));
  }
  void grid_ended(const cpu::Grid& grid) override { HEISEN_TELL_EACH(grid_ended(grid)); }
  void launch_lost(cpu::Task& task, cpu::GlobalMemory& memory) override {
    HEISEN_TELL_EACH(launch_lost(task, memory));
  }
  void block_started(cpu::Block& block) override { HEISEN_TELL_EACH(block_started(block)); }
  void block_ending(const Step& step) override { HEISEN_TELL_EACH(block_ending(step)); }
  void step(const Step& step) override { HEISEN_TELL_EACH(step(step)); }
  void access(const cpu::Access& access) override { HEISEN_TELL_EACH(access(access)); }
  void texel_access(const cpu::TexelAccess& access) override { HEISEN_TELL_EACH(texel_access(access)); }
  void exchange(const cpu::Exchange& exchange) override { HEISEN_TELL_EACH(exchange(exchange)); }
  void frame_opened(cpu::Warp& warp, cpu::Frame& frame) override {
    HEISEN_TELL_EACH(frame_opened(warp, frame));
  }
  void stack_grown(const Span& span) override { HEISEN_TELL_EACH(stack_grown(span)); }
  void passed(cpu::Warp& warp, cpu::LaneMask lanes, cpu::Frame& to, const cpu::Passed& target,
              cpu::Frame& from, const cpu::Passed& source) override {
    HEISEN_TELL_EACH(passed(warp, lanes, to, target, from, source));
  }
  void printing(const Step& step, const Span& span) override { HEISEN_TELL_EACH(printing(step, span)); }
  void heap_freeing(const Step& step, cpu::Allocation& allocation) override {
    HEISEN_TELL_EACH(heap_freeing(step, allocation));
  }
  void child_made(const Step& step, cpu::Task& child, std::span<const cpu::Ticket> after) override {
    HEISEN_TELL_EACH(child_made(step, child, after));
  }
  void handing_over(const Step& step, const Span& span) override {
    HEISEN_TELL_EACH(handing_over(step, span));
  }
  void discarding(const Step& step, const Span& span) override { HEISEN_TELL_EACH(discarding(step, span)); }
  void fence(const Step& step) override { HEISEN_TELL_EACH(fence(step)); }
  void proxy_fence(const Step& step) override { HEISEN_TELL_EACH(proxy_fence(step)); }
  void grid_dependency(const Step& step) override { HEISEN_TELL_EACH(grid_dependency(step)); }
  void warp_synchronized(cpu::Warp& warp, cpu::LaneMask lanes) override {
    HEISEN_TELL_EACH(warp_synchronized(warp, lanes));
  }
  void barrier_signalled(const Step& step, unsigned number) override {
    HEISEN_TELL_EACH(barrier_signalled(step, number));
  }
  void barrier_completed(cpu::Block& block, unsigned number, std::span<const cpu::Arrival> arrivals,
                         bool whole_block) override {
    HEISEN_TELL_EACH(barrier_completed(block, number, arrivals, whole_block));
  }
  void phase_joined(const Step& step, const cpu::Phases& phases) override {
    HEISEN_TELL_EACH(phase_joined(step, phases));
  }
  void phase_completed(const cpu::Phases& phases) override { HEISEN_TELL_EACH(phase_completed(phases)); }
  void phase_observed(const Step& step, const cpu::Phases& phases) override {
    HEISEN_TELL_EACH(phase_observed(step, phases));
  }
  void phase_tracks_copies(const Step& step, const cpu::Phases& phases, std::uint32_t sequence) override {
    HEISEN_TELL_EACH(phase_tracks_copies(step, phases, sequence));
  }
  void copy_issued(const Step& step, const cpu::PendingCopy& copy) override {
    HEISEN_TELL_EACH(copy_issued(step, copy));
  }
  void copy_landing(const Span& to, const Span& from) override { HEISEN_TELL_EACH(copy_landing(to, from)); }
  void copies_awaited(const Step& step, std::uint32_t sequence) override {
    HEISEN_TELL_EACH(copies_awaited(step, sequence));
  }
  void bulk_issued(const Step& step, const cpu::BulkCopy& copy) override {
    HEISEN_TELL_EACH(bulk_issued(step, copy));
  }
  void copy_combining(const Span& to, const Span& from) override {
    HEISEN_TELL_EACH(copy_combining(to, from));
  }
  void bulk_completed(const cpu::BulkCopy& copy) override { HEISEN_TELL_EACH(bulk_completed(copy)); }
  void multiplying(const cpu::WarpgroupProduct& product) override { HEISEN_TELL_EACH(multiplying(product)); }
#undef HEISEN_TELL_EACH

 private:
  template <class>
  static Inquiry& for_one(Inquiry& inquiry) {
    return inquiry;
  }

  std::tuple<Detectors...> m_detectors;
};

}  // namespace heisen::detectors
