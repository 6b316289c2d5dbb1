#include "backends/cpu/detectors/parallel/claimant.hpp"

#include <algorithm>

#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/detectors/values/warp_shadow.hpp"

namespace heisen::detectors {
namespace {

/// Or runs in the arm of a branch on one.
bool has_undefined_operand(const cpu::Step& step) {
  const auto* warp = step.warp.attachments.find<WarpShadow>();
  if (warp != nullptr && !warp->selections.empty()) return true;
  const auto* registers = step.frame.attachments.find<RegisterShadow>();
  for (unsigned row = step.op.results; registers != nullptr && row < step.op.row_count; ++row) {
    if ((registers->undefined(step.op.rows[row]) & step.lanes) != 0) return true;
  }
  // A load may have replaced its undefined address by its result.
  return registers != nullptr && step.op.results != 0 &&
         (registers->undefined(step.op.rows[0]) & step.lanes) != 0;
}

}  // namespace

Ledger& Claimant::ledger_for(cpu::Region& region, unsigned grain) {
  Ledger*& recent = m_recent[region.base * 0x9E3779B97F4A7C15 >> 58];
  if (recent == nullptr || &recent->memory() != &region ||
      (grain != 0 && (recent->grain() == 0 || grain < recent->grain())))
    recent = &m_claims->ledger_for(*cpu::as_allocation(region), grain);
  return *recent;
}

void Claimant::claim(const cpu::Access& access) {
  if (access.warp.traced && has_undefined_operand(access)) throw Doubt{};
  const bool writes = access.writing != 0;
  Ledger& ledger = ledger_for(access.region, writes ? std::min(access.op.access_bytes(), 4U) : 0);
  cpu::Access foreign = access;
  if (ledger.grain() != 0) {
    const std::uint64_t warp = access.warp.block->number * access.grid().warps_per_block + access.warp.index;
    const auto own = ledger.claim(access, static_cast<std::uint32_t>(1 + warp * cpu::warp_size));
    if (!own) throw Doubt{};
    foreign.lanes &= ~*own;
    foreign.contiguous &= foreign.lanes == access.lanes;
  }
  if (m_settings.checks && foreign.lanes != 0 && !reads_only_defined(foreign)) throw Doubt{};
}

void Claimant::copy_issued(const cpu::Step& /*step*/, const cpu::PendingCopy& copy) {
  const cpu::Span& from = copy.from;
  if (from.region == nullptr) return;
  if (from.region->space != cpu::Space::global) throw Doubt{};
  if (Ledger& ledger = ledger_for(*from.region, 0); ledger.grain() != 0 && !ledger.claim_for_nobody(from))
    throw Doubt{};
  const auto* shadow = from.region->attachments.find<MemoryShadow>();
  if (m_settings.checks && shadow != nullptr && !shadow->is_defined(from.offset, from.bytes)) throw Doubt{};
}

}  // namespace heisen::detectors
