#include "backends/cpu/detectors/faults.hpp"

#include <fmt/format.h>

#include "backends/cpu/detectors/wording.hpp"
#include "backends/cpu/device/memory/layout.hpp"
#include "findings/advice/faults.hpp"
#include "findings/finding_log.hpp"
#include "findings/wording.hpp"

namespace heisen::detectors {
namespace {

using Cause = cpu::Fault::Cause;

Kind kind_of(Cause cause) {
  switch (cause) {
    case Cause::misaligned_in_surface:
    case Cause::misaligned: return Kind::misaligned_access;
    case Cause::launch_refused:
    case Cause::too_many_launches:
    case Cause::foreign_handle: return Kind::launch_error;
    case Cause::destroyed_object:
    case Cause::freed_memory:
    case Cause::double_free:
    case Cause::not_from_malloc: return Kind::use_after_free;
    case Cause::masks_disagree:
    case Cause::matrix_misused:
    case Cause::barrier_misused:
    case Cause::mbarrier_misused:
    case Cause::bytes_not_expected:
    case Cause::warpgroup_misused:
    case Cause::cluster_barrier_misused:
    case Cause::caller_not_in_mask: return Kind::barrier_divergence;
    case Cause::out_of_bounds:
    case Cause::unowned_address:
    case Cause::read_only:
    case Cause::wrong_space:
    case Cause::foreign_memory:
    case Cause::outside_surface:
    case Cause::wrong_geometry:
    case Cause::private_pointer:
    case Cause::stack_overflow: return Kind::out_of_bounds;
    default: return Kind::crash;
  }
}

Act act_of(const cpu::Fault& fault) {
  if (fault.cause == Cause::double_free || fault.cause == Cause::not_from_malloc) return Act::free;
  if (fault.cause == Cause::caller_not_in_mask || fault.cause == Cause::masks_disagree ||
      fault.cause == Cause::matrix_misused || fault.cause == Cause::warpgroup_misused)
    return Act::warp_operation;
  if (fault.cause == Cause::barrier_misused || fault.cause == Cause::mbarrier_misused ||
      fault.cause == Cause::bytes_not_expected || fault.cause == Cause::cluster_barrier_misused)
    return Act::barrier;
  if (fault.cause == Cause::destroyed_object || fault.cause == Cause::wrong_geometry) return Act::use;
  if (kind_of(fault.cause) == Kind::launch_error || fault.cause == Cause::private_pointer) return Act::launch;
  if (fault.bytes == 0) return Act::fault;
  return fault.step.op.code == cpu::Code::atomic ? Act::atomic : fault.writes ? Act::write : Act::read;
}

/// "read of 4 bytes"
std::string name_access(const cpu::Fault& fault) {
  return fmt::format("{} of {}", findings::word(act_of(fault)), count_of(fault.bytes, "byte"));
}

void describe_read_only(const cpu::Region& region, Diagnosis& finding) {
  const cpu::Allocation* allocation = cpu::as_allocation(region);
  if (allocation == nullptr) {
    finding.message = "write to a parameter of the kernel";
    finding.advice = {FaultAdvice::parameter_is_read_only};
  } else if (allocation->is_variable) {
    finding.message = "write to the constant " + name_region(region);
    finding.advice = {FaultAdvice::constant_is_read_only};
  } else {
    finding.message = fmt::format("write to {}, which is read-only for the device", name_region(region));
    finding.advice = {FaultAdvice::registered_read_only};
  }
}

void describe_wrong_space(const cpu::Fault& fault, Diagnosis& finding) {
  constexpr std::string_view spaces[] = {"global or shared", "global",  "shared", "local",
                                         "parameter",        "constant"};
  const cpu::Op& op = fault.step.op;
  const cpu::Region& region = *fault.nearest;
  const cpu::Space named = op.code == cpu::Code::mbarrier ? cpu::Space::shared : op.space;
  const bool is_named = region.space == cpu::Space::global || region.space == cpu::Space::shared;
  finding.message =
      fmt::format("{} in {} memory{} by an instruction for {} memory", name_access(fault),
                  spaces[static_cast<int>(region.space)], is_named ? " (" + name_region(region) + ")" : "",
                  spaces[static_cast<int>(named)]);
  finding.advice = {op.code == cpu::Code::mbarrier ? FaultAdvice::mbarrier_rules
                    : op.code == cpu::Code::atomic && region.space == cpu::Space::local
                        ? FaultAdvice::atomic_needs_common_memory
                        : FaultAdvice::match_address_space};
}

void describe_overrun(const cpu::Fault& fault, Diagnosis& finding) {
  const cpu::Region& region = *fault.nearest;
  const auto offset = static_cast<std::int64_t>(fault.address - region.base);
  const std::string access = name_access(fault);
  if (region.space == cpu::Space::local) {
    finding.message = access + " outside the thread's local memory";
    finding.advice = {FaultAdvice::local_overrun};
    return;
  }
  finding.message =
      fmt::format("{} at {}, {} its {}", access, name_element(region, offset, element_bytes(fault)),
                  offset < 0 ? "before the start of" : "past the end of", count_of(region.bytes, "byte"));
  const bool dynamic = region.block != nullptr && &region == &region.block->shared.back();
  finding.advice = {dynamic ? FaultAdvice::dynamic_shared_too_small : FaultAdvice::guard_index};
}

void describe(const cpu::Fault& fault, Diagnosis& finding) {
  const auto say = [&](std::string message, Advice advice) {
    finding.message = std::move(message);
    finding.advice = {advice};
  };
  const auto element = [&](std::size_t bytes) {
    return name_element(*fault.nearest, static_cast<std::int64_t>(fault.address - fault.nearest->base),
                        bytes);
  };
  switch (fault.cause) {
    case Cause::out_of_bounds: return describe_overrun(fault, finding);
    case Cause::unowned_address:
      if (fault.address - cpu::layout::shared_window < cpu::layout::window_bytes)
        return say(name_access(fault) + " far from any shared array", FaultAdvice::wild_shared_address);
      return say(name_access(fault) +
                     (fault.address < 1 << 20 ? " through a null pointer" : " far from any allocation"),
                 FaultAdvice::wild_pointer);
    case Cause::misaligned:
      return say(fmt::format("{} at {}, which is not a multiple of {}", findings::word(act_of(fault)),
                             element(fault.bytes), fault.bytes),
                 FaultAdvice::align_access);
    case Cause::freed_memory:
      return say(fmt::format("{} of {}", findings::word(act_of(fault)), element(element_bytes(fault))),
                 FaultAdvice::free_after_last_use_on_stream);
    case Cause::read_only: return describe_read_only(*fault.nearest, finding);
    case Cause::wrong_space: return describe_wrong_space(fault, finding);
    case Cause::foreign_memory:
      if (fault.address >= cpu::layout::shared_window)
        return say(name_access(fault) + " in another block's shared memory",
                   FaultAdvice::shared_is_per_block);
      return say(name_access(fault) + " in another thread's local memory", FaultAdvice::local_is_per_thread);
    case Cause::stack_overflow:
      if (fault.step.op.code == cpu::Code::stack)
        return say("alloca that no thread's stack could hold", FaultAdvice::alloca_too_large);
      return say("call that overflows the thread's stack", FaultAdvice::recursion_too_deep);
    case Cause::bad_function_pointer:
      return say("in a call through a pointer that leads to no device function",
                 FaultAdvice::foreign_function_pointer);
    case Cause::double_free:
      return say("second free of " + name_region(*fault.nearest), FaultAdvice::free_once_on_device);
    case Cause::not_from_malloc:
      return say("free of a pointer that device-side malloc did not return", FaultAdvice::free_only_own);
    case Cause::failed_assertion:
      return say(fmt::format("on the failed assertion `{}`", fault.detail),
                 FaultAdvice::assertion_spoils_context);
    case Cause::caller_not_in_mask:
      return say(fmt::format("in a warp operation whose mask {:#010x} leaves out its caller, {}",
                             fault.address, name_lanes(fault.step.lanes)),
                 FaultAdvice::caller_must_be_in_mask);
    case Cause::masks_disagree:
      return say("in a warp operation " + fault.detail, FaultAdvice::masks_must_agree);
    case Cause::matrix_misused:
      return say("in a matrix instruction " + fault.detail, FaultAdvice::whole_warp_for_matrix);
    case Cause::barrier_misused: return say("at a barrier " + fault.detail, FaultAdvice::barrier_rules);
    case Cause::mbarrier_misused: return say("at an mbarrier " + fault.detail, FaultAdvice::mbarrier_rules);
    case Cause::bytes_not_expected:
      return say("at an mbarrier whose phase does not expect " + fault.detail, FaultAdvice::expect_all_bytes);
    case Cause::bad_tensor_copy:
      return say("in a tensor copy " + fault.detail, FaultAdvice::tensor_copy_rules);
    case Cause::warpgroup_misused:
      return say("in a wgmma " + fault.detail, FaultAdvice::whole_warpgroup_for_product);
    case Cause::cluster_barrier_misused:
      return say("at the cluster's barrier, where a thread " + fault.detail,
                 FaultAdvice::arrive_and_wait_in_turn);
    case Cause::destroyed_object:
      return say(fmt::format("of a {} object that was destroyed", fault.detail),
                 FaultAdvice::destroy_object_after_use);
    case Cause::not_an_object:
      return say(fmt::format("on a handle that is no {} object", fault.detail),
                 FaultAdvice::create_object_first);
    case Cause::wrong_geometry:
      return say("access by an instruction " + fault.detail, FaultAdvice::match_geometry);
    case Cause::outside_surface:
      return say(name_access(fault) + " " + fault.detail, FaultAdvice::surface_counts_bytes);
    case Cause::misaligned_in_surface:
      return say(name_access(fault) + " " + fault.detail, FaultAdvice::surface_counts_bytes);
    case Cause::launch_refused:
      return say("in device code: " + fault.detail, FaultAdvice::check_device_launch);
    case Cause::too_many_launches:
      return say("in device code: " + fault.detail, FaultAdvice::raise_pending_launches);
    case Cause::foreign_handle:
      return say("in device code: " + fault.detail, FaultAdvice::handles_are_per_grid);
    case Cause::private_pointer:
      return say("pointer to " + fault.detail, FaultAdvice::give_child_global_memory);
    case Cause::bad_operand: return say("because " + fault.detail, FaultAdvice::illegal_instruction);
    case Cause::trap: return say("on a trap instruction", FaultAdvice::trapped);
  }
}

}  // namespace

void FaultDetector::note_expectation(const cpu::Access& access) {
  using enum cpu::MbarrierKind;
  const auto kind = access.op.kind<cpu::MbarrierKind>();
  if (kind != init && kind != arrive_expecting && kind != expect_bytes) return;
  for (const unsigned lane : cpu::EachLane(access.lanes))
    m_expectations[access.region.base + access.offsets[lane]] = kind != init ? access.site() : cpu::Site{};
}

void FaultDetector::fault(const cpu::Fault& fault) {
  Overruns& overruns = m_overruns[&fault.step.grid()];
  std::optional<Diagnosis> without_cause;
  m_sightings.sight(
      {kind_of(fault.cause),
       fault.cause == Cause::too_many_launches ? Severity::warning : Severity::error,
       fault.step.site(),
       {},
       static_cast<std::uint64_t>(fault.cause)},
      [&](Diagnosis& finding) {
        describe(fault, finding);
        finding.locations.push_back(locate_step(fault.step, act_of(fault)));
        if (fault.earlier.op != nullptr)
          add_context(finding, locate_site(fault.earlier, &fault.step.grid().task,
                                           fault.cause == Cause::bytes_not_expected ? Act::async_write
                                                                                    : act_of(fault)));
        if (fault.cause == Cause::bytes_not_expected && m_expectations[fault.address].op != nullptr)
          add_context(finding,
                      locate_site(m_expectations[fault.address], &fault.step.grid().task, Act::barrier));
        const cpu::Allocation* allocation =
            fault.nearest != nullptr ? cpu::as_allocation(*fault.nearest) : nullptr;
        if (allocation != nullptr && allocation->freed)
          add_context(finding, locate_origin(*allocation->freed, Act::free));
        add_context(finding, locate_launch(fault.step.grid().task));
        if (allocation != nullptr) add_allocation(finding, *allocation);
        if (const Spot* cause = overruns.cause_of(fault)) {
          finding.cause = *cause;
        } else {
          without_cause = finding;
        }
        return true;
      });
  overruns.add(fault, without_cause ? &*without_cause : nullptr);
}

void FaultDetector::grid_ended(const cpu::Grid& grid) {
  const auto overruns = m_overruns.extract(&grid);
  if (overruns.empty()) return;
  for (Diagnosis& effect : overruns.mapped().conclude(grid)) {
    // A greater reach makes this the finding's example, and it is no further sighting.
    effect.count = 0;
    const std::uint64_t which = std::hash<std::string>()(findings::identity_of(findings::word(effect)));
    m_sightings.sight({.kind = effect.kind, .detail = which, .reach = 1}, [&](Diagnosis& finding) {
      finding = std::move(effect);
      return true;
    });
  }
}

void FaultDetector::task_uses_freed(cpu::Task& task, const cpu::Allocation& allocation) {
  const cpu::HostCall& call = task.submission.call;
  m_sightings.sight({.kind = Kind::use_after_free, .detail = hash_of(call.stack)}, [&](Diagnosis& finding) {
    finding.message = fmt::format("by {} of {}", call.name, name_region(allocation));
    finding.advice = {FaultAdvice::free_after_last_use_on_stream};
    finding.locations = {locate_call(call, Act::use),
                         locate_origin(allocation.freed.value_or(cpu::Origin{}), Act::free)};
    add_allocation(finding, allocation);
    return true;
  });
}

void FaultDetector::freed_twice(const cpu::Allocation& allocation, const cpu::HostCall& call) {
  m_sightings.sight({.kind = Kind::use_after_free, .detail = hash_of(call.stack)}, [&](Diagnosis& finding) {
    finding.message = "second free of " + name_region(allocation);
    finding.advice = {FaultAdvice::free_once};
    finding.locations = {locate_call(call, Act::free),
                         locate_origin(allocation.freed.value_or(cpu::Origin{}), Act::first_free)};
    add_allocation(finding, allocation);
    return true;
  });
}

void FaultDetector::unsupported(const cpu::Step& step, const std::string& what) {
  const Spot place = locate_step(step, Act::none);
  m_sightings.add({Gap::Reason::unsupported_in_kernel, what, at_line(place) + ", in " + place.kernel});
}

}  // namespace heisen::detectors
