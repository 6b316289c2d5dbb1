#include "backends/cpu/detectors/remedies/advice.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/wording.hpp"
#include "findings/advice/faults.hpp"
#include "findings/advice/races.hpp"
#include "findings/changes.hpp"

namespace heisen::detectors {
namespace {

/// Puts `instead`, once, where any of those stood.
void replace(Diagnosis& finding, std::initializer_list<Advice> those, std::optional<Advice> instead = {}) {
  std::vector<Advice> advice;
  for (const Advice one : finding.advice) {
    if (std::ranges::count(those, one) == 0) {
      advice.push_back(one);
    } else if (instead) {
      advice.push_back(*std::exchange(instead, std::nullopt));
    }
  }
  finding.advice = std::move(advice);
}

}  // namespace

void advise_after_success(Diagnosis& finding, const Proposal& proposal) {
  using enum RaceAdvice;
  if (proposal.signal) {
    std::erase_if(finding.advice, [](Advice one) { return one != Advice(seen_in_rerun); });
    finding.advice.insert(finding.advice.begin(),
                          proposal.orders_store_and_load ? load_may_overtake_store : flag_needs_fences);
    for (const auto& [site, act] :
         {std::pair(proposal.signal->set, Act::flag_set), {proposal.signal->seen, Act::flag_seen}}) {
      Spot flag = locate_site(site, nullptr, act);
      flag.actor = Actor::device_code;
      if (!flag.file.empty())
        finding.locations.insert(std::ranges::find(finding.locations, Act::launch, &Spot::act),
                                 std::move(flag));
    }
    return;
  }
  replace(finding, {load_may_overtake_store});
  replace(finding, {fence_both_sides}, blocks_unordered);
  replace(finding,
          {make_both_atomic, atomic_or_separate_array, warp_barrier_before_write, barrier_before_write,
           warp_barrier_or_atomic, barrier_or_atomic, atomic_or_split_launch, another_index});
}

void advise_after_failure(Diagnosis& finding, std::span<const Edit> failed) {
  using enum RaceAdvice;
  // With no flag to go with, no fence is even proposed.
  const bool has_flag = std::ranges::count(failed, Change::device_fence, &Edit::change) != 0;
  replace(finding, {fence_both_sides}, has_flag ? fences_do_not_help : no_flag_to_fence);
  for (const Edit& edit : failed) {
    switch (edit.change) {
      case Change::warp_barrier:
      case Change::block_barrier:
      case Change::numba_warp_barrier:
      case Change::numba_block_barrier:
        replace(finding, {warp_barrier_or_atomic, barrier_or_atomic}, barrier_does_not_help);
        break;
      case Change::wait_for_copies:
      case Change::wait_for_bulk_sources:
      case Change::wait_for_bulk_stores:
      case Change::wait_for_products:
        replace(finding, {wait_for_async_copy, wait_for_bulk_source, wait_for_bulk_target, wait_for_product},
                still_in_flight);
        break;
      case Change::cluster_barrier:
      case Change::proxy_fence:
      case Change::wait_for_grid:
      case Change::widen_scope:
        replace(finding,
                {order_blocks_of_cluster, FaultAdvice::cluster_barrier_before_exit,
                 FaultAdvice::cluster_barrier_before_visit, FaultAdvice::fence_proxy_before_copy,
                 wait_for_grid_ahead, widen_atomic_scope},
                usual_edit_does_not_help);
        break;
      default:
        if (edit.change < Change::atomic_add) break;
        replace(finding, {atomic_or_separate_array, atomic_or_split_launch, make_both_atomic},
                separate_array);
    }
  }
}

}  // namespace heisen::detectors
