#include "backends/gpu/mirror/warden.hpp"

#include <bit>

#include "backends/cpu/detectors/wording.hpp"
#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::mirror {
namespace {

const Piece* piece_of(const cpu::Region* region) {
  return region != nullptr ? static_cast<const Piece*>(cpu::as_allocation(*region)) : nullptr;
}

/// These may come of an address, a function or a map that only the real device knows, or of the values that
/// another order of threads has given.
bool needs_proof(const cpu::Fault& fault) {
  using enum cpu::Fault::Cause;
  switch (fault.cause) {
    case unowned_address:
    case wrong_space:
    case read_only:
    case stack_overflow:
    case bad_function_pointer:
    case not_from_malloc:
    case bad_tensor_copy:
    case failed_assertion:
    case trap: return true;
    default:
      return piece_of(fault.nearest) != nullptr && piece_of(fault.nearest)->source == Piece::Source::driver;
  }
}

}  // namespace

void Warden::begin(Memory& memory, const Allowance& allowance, bool is_whole, std::uint64_t blocks_in_grid) {
  m_memory = &memory;
  m_allowance = allowance;
  m_is_whole = is_whole;
  m_blocks_in_grid = blocks_in_grid;
  m_start = Clock::now();
  m_pages_at_start = memory.pages_used();
  m_grid = nullptr;
  m_blocks_ended = m_tickets = 0;
  m_has_faulted = false;
  m_waits.clear();
  set_limit(is_whole ? allowance.for_waiting : allowance.for_sample);
}

void Warden::set_limit(const Limit& limit) {
  m_limit = limit;
  m_memory->page_limit = m_pages_at_start + limit.pages;
}

bool Warden::exceeds(const Limit& limit) const {
  return m_grid != nullptr &&
         (m_grid->steps > limit.steps || m_memory->pages_used() - m_pages_at_start > limit.pages ||
          Clock::now() - m_start > limit.time);
}

// Where each block draws a ticket, the one with the last does work that no sample would reach.
bool Warden::should_run_whole() const {
  const double scale = static_cast<double>(m_blocks_in_grid) / static_cast<double>(m_blocks_ended);
  const auto fits = [&](auto used, auto limit) {
    return static_cast<double>(used) * scale <= static_cast<double>(limit);
  };
  const Limit& limit = m_allowance.for_whole;
  return m_tickets != 0 && m_tickets <= 2 * m_grid->blocks_started &&
         m_grid->block_count == m_blocks_in_grid && fits(m_grid->steps, limit.steps) &&
         fits(m_memory->pages_used() - m_pages_at_start, 2 * limit.pages) &&
         fits((Clock::now() - m_start).count(), 2 * limit.time.count());
}

void Warden::block_ending(const cpu::Step& step) {
  if (m_waits.end(*step.warp.block)) throw GaveUp{};
  ++m_blocks_ended;
  if (m_is_whole || !m_grid->has_blocks_to_start() || !exceeds(m_allowance.for_new_blocks)) return;
  m_is_whole = should_run_whole();
  if (m_is_whole) return set_limit(m_allowance.for_whole);
  m_grid->block_count = m_grid->blocks_started;
}

void Warden::note_strong_read(const cpu::Access& access) {
  const cpu::Op& op = access.op;
  if (op.discards_result || op.is_reduction) return;
  // Pages are read at different times, so a flag could be seen without the data that it stands for.
  const Piece& piece = *piece_of(&access.region);
  if (op.code == cpu::Code::load && op.covers_host && op.may_poll &&
      (piece.host_visible() || piece.source == Piece::Source::driver))
    throw Inexact{"it may wait for the host or another process"};
  if (op.code == cpu::Code::atomic) m_tickets += std::popcount(access.lanes);
  if (op.may_poll) m_waits.note(access);
}

void Warden::fault(const cpu::Fault& fault) {
  m_has_faulted = true;
  // A variable's bounds outlive its module.
  const Piece* piece = piece_of(fault.nearest);
  const bool may_be_gone = piece != nullptr && piece->is_variable &&
                           fault.cause == cpu::Fault::Cause::out_of_bounds &&
                           m_memory->is_mapped({fault.address, fault.bytes});
  if (!needs_proof(fault) && !may_be_gone) return;
  m_faults.fault(fault);
  throw cpu::Halted{cpu::Halt::illegal_address};
}

void Warden::unsupported(const cpu::Step& step, const std::string& what) {
  throw Inexact{"the executor does not support " + what +
                detectors::at_line(detectors::locate_step(step, Act::none))};
}

std::optional<Diagnosis> Warden::take_suspicion() {
  if (!m_suspicions.has_news()) return std::nullopt;
  m_inquiry.sightings.clear();
  return protocol::read_records(m_suspicions.take()).findings.at(0);
}

}  // namespace heisen::mirror
