#include "backends/cpu/device/exec/addressing.hpp"

#include <cstring>

#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

using Cause = Fault::Cause;

constexpr unsigned bit_of(Space space) { return 1U << static_cast<unsigned>(space); }

/// The spaces of the regions that an op may reach when it names that space.
unsigned reach_of(const Op& op, Space named) {
  // A kernel's parameters lie in global memory too, and a device function's on the stack.
  constexpr unsigned by_name[] = {~0U,
                                  bit_of(Space::global) | bit_of(Space::parameter),
                                  bit_of(Space::shared),
                                  bit_of(Space::local),
                                  bit_of(Space::parameter) | bit_of(Space::local),
                                  bit_of(Space::global)};
  const unsigned by_code = op.code == Code::atomic     ? ~bit_of(Space::local)
                           : op.code == Code::mbarrier ? bit_of(Space::shared)
                                                       : ~0U;
  return by_name[static_cast<unsigned>(named)] & by_code;
}

bool is_in_reach(const Region& region, const Op& op, Space named) {
  if ((reach_of(op, named) & bit_of(region.space)) == 0) return false;
  return named != Space::constant || as_allocation(region)->read_only;
}

bool is_read_only(const Region& region) {
  const Allocation* allocation = as_allocation(region);
  return allocation != nullptr ? allocation->read_only : region.space == Space::parameter;
}

/// How much of the region the step may use. A thread's stack ends with its current frame.
[[gnu::always_inline]] inline std::size_t usable_bytes(const Region& region, const Step& step, Space named,
                                                       bool writes) {
  if (!is_in_reach(region, step.op, named) || (writes && is_read_only(region))) return 0;
  if (region.space == Space::local) return step.frame.stack_end(first_lane(step.lanes));
  const Allocation* allocation = as_allocation(region);
  return allocation != nullptr && allocation->freed ? 0 : region.bytes;
}

/// Where the region begins for one lane.
Address base_for(const Region& region, unsigned lane) {
  return region.base + (region.space == Space::local ? lane * layout::thread_part_bytes : 0);
}

/// Whether the address would be a good one in another thread or block.
bool is_foreign(Environment& environment, const Step& step, Address address) {
  const Address window = address & ~(layout::window_bytes - 1);
  if (window == layout::local_window) {
    const Address distance = address - base_for(step.warp.stacks, first_lane(step.lanes));
    return distance >= layout::thread_part_bytes &&
           (address - layout::stack_start) % layout::thread_part_bytes < step.grid().kernel.stack_bytes;
  }
  const Address own = layout::shared_window + step.warp.block->part + address % layout::block_part_bytes;
  const Region* twin =
      window == layout::shared_window && own != address ? region_near(environment, step.warp, own) : nullptr;
  return twin != nullptr && own - twin->base < twin->bytes;
}

/// An overrun into the unowned margin, a use of freed memory or another's pointer seldom faults on hardware
/// either. So the access is dropped and the program goes on, and shows what else is wrong.
[[gnu::cold]] void report_fault(Environment& environment, const Step& step, Address address,
                                std::size_t bytes, std::size_t alignment, Space named, bool writes) {
  const Region* region = region_near(environment, step.warp, address);
  Fault fault{Cause::out_of_bounds, step, address, bytes, writes, region};
  const Allocation* allocation = region != nullptr ? as_allocation(*region) : nullptr;
  if (is_foreign(environment, step, address)) {
    fault.cause = Cause::foreign_memory;
  } else if (region == nullptr) {
    fault.cause = Cause::unowned_address;
  } else if (!is_in_reach(*region, step.op, named)) {
    fault.cause = Cause::wrong_space;
    if (step.op.code == Code::atomic) environment.halt(fault, Halt::invalid_address_space);
  } else if (allocation != nullptr && allocation->freed) {
    fault.cause = Cause::freed_memory;
  } else if (address % alignment != 0) {
    fault.cause = Cause::misaligned;
    fault.bytes = alignment;
    environment.halt(fault, Halt::misaligned_address);
  } else if (writes && is_read_only(*region)) {
    fault.cause = Cause::read_only;
  }
  if (fault.cause == Cause::unowned_address || fault.cause == Cause::wrong_space ||
      fault.cause == Cause::read_only)
    environment.halt(fault, Halt::illegal_address);
  environment.observer->fault(fault);
  ++environment.outlived_faults;
}

HEISEN_VECTORIZED void compute_addresses(const Step& step, PerLane<Address>& addresses) {
  const Op& op = step.op;
  const auto offset = static_cast<Address>(op.offset);
  const bool is_shared = op.space == Space::shared;
  // Triton keeps local addresses in 32 bits too.
  const bool is_short = is_shared || (op.space == Space::local && op.source_bits(0) <= 32);
  const Address kept = is_short ? layout::block_part_bytes - 1 : ~Address{0};
  const Address window =
      is_short ? (is_shared ? layout::shared_window : layout::local_window) + step.warp.block->part : 0;
  const auto from = [&](const auto* base) __attribute__((always_inline)) {
    for_lanes(all_lanes, [&](unsigned lane) { addresses[lane] = ((base[lane] + offset) & kept) + window; });
  };
  if (op.source_bits(0) > 32) return from(step.frame.wides(op.source(0)));
  from(step.frame.words(op.source(0)));
}

struct Fit {
  LaneMask lanes;
  bool contiguous;
};

/// Finds the lanes whose addresses are aligned and within [base, base + last].
HEISEN_VECTORIZED Fit fit_lanes(const PerLane<Address>& addresses, LaneMask lanes, Address base,
                                std::uint64_t last, std::uint32_t bytes, PerLane<std::uint64_t>& offsets) {
  std::uint64_t outside = 0, low_bits = 0, gaps = 0, expected = addresses[0];
  for_lanes(lanes, [&](unsigned lane) {
    const std::uint64_t offset = offsets[lane] = addresses[lane] - base;
    outside |= offset | (last - offset);
    low_bits |= addresses[lane];
    gaps |= addresses[lane] ^ expected;
    expected += bytes;
  });
  if ((outside >> 63) == 0 && (low_bits & (bytes - 1)) == 0) return {lanes, lanes == all_lanes && gaps == 0};
  for (const unsigned lane : EachLane(lanes)) {
    if (offsets[lane] > last || (addresses[lane] & (bytes - 1)) != 0) lanes &= ~lane_bit(lane);
  }
  return {lanes, false};
}

/// Whether each of every eight lanes follows on from the one before. The offsets are the row plus `shift`.
HEISEN_VECTORIZED bool lie_in_runs(const Address* row, Address shift, std::uint64_t bytes,
                                   PerLane<std::uint64_t>& offsets) {
  using Four [[gnu::vector_size(32), gnu::may_alias]] = std::uint64_t;
  const Four low{0, bytes, 2 * bytes, 3 * bytes}, high = low + 4 * bytes;
  const auto* from = reinterpret_cast<const Four*>(row);
  auto* to = reinterpret_cast<Four*>(offsets.data());
  Four gaps{};
#pragma GCC unroll 4
  for (unsigned half = 0; half < 8; half += 2) {
    gaps |= (from[half] - row[4 * half] - low) | (from[half + 1] - row[4 * half] - high);
    to[half] = from[half] + shift;
    to[half + 1] = from[half + 1] + shift;
  }
  return (gaps[0] | gaps[1] | gaps[2] | gaps[3]) == 0;
}

/// As fit_lanes, where each lane has a base of its own.
HEISEN_VECTORIZED Fit fit_stacks(const PerLane<Address>& addresses, LaneMask lanes, Address base,
                                 std::uint64_t last, std::uint32_t bytes, PerLane<std::uint64_t>& offsets) {
  alignas(32) PerLane<Address> as_first_lane;
  for_lanes(all_lanes,
            [&](unsigned lane) { as_first_lane[lane] = addresses[lane] - lane * layout::thread_part_bytes; });
  return {fit_lanes(as_first_lane, lanes, base, last, bytes, offsets).lanes, false};
}

/// In the block that the address names, the variable whose bytes lie nearest.
[[gnu::noinline]] Region* packed_region_near(Block& own, Address address) {
  const Address offset = address - layout::shared_window - own.part, rank = offset >> layout::rank_shift;
  if (rank >= own.cluster->blocks.size()) return nullptr;
  const bool is_reserved = offset % (Address{1} << layout::rank_shift) >= layout::packed_bytes;
  if (is_reserved && offset >> layout::shared_shift != layout::reserved_shared_place) return nullptr;
  Region* nearest = nullptr;
  Address least = ~Address{0};
  for (Region& region : (is_reserved ? own : *own.cluster->blocks[rank]).shared) {
    const Address end = region.base + region.bytes;
    const Address distance = address < region.base ? region.base - address
                             : address < end       ? 0
                                                   : address - end + 1;
    if (distance >= least) continue;
    least = distance;
    nearest = &region;
  }
  return nearest;
}

}  // namespace

Region* region_near(Environment& environment, Warp& warp, Address address) {
  switch (address & ~(layout::window_bytes - 1)) {
    case layout::shared_window: {
      if (!warp.block->grid->packed_starts.empty()) [[unlikely]] {
        return packed_region_near(*warp.block, address);
      }
      return shared_region_near(*warp.block, address - layout::shared_window - warp.block->part);
    }
    case layout::local_window: return warp.stacks.bytes != 0 ? &warp.stacks : nullptr;
    case layout::parameter_window: return &warp.block->grid->parameters;
    default: return environment.memory.owner(address);
  }
}

std::optional<Span> locate(Environment& environment, const Step& step, Address address, std::size_t bytes,
                           std::size_t alignment, bool writes, Space named) {
  Region* region = region_near(environment, step.warp, address);
  const std::size_t usable = region != nullptr ? usable_bytes(*region, step, named, writes) : 0;
  const Address offset = region != nullptr ? address - base_for(*region, first_lane(step.lanes)) : 0;
  if (region == nullptr || address % alignment != 0 || bytes > usable || offset > usable - bytes) {
    report_fault(environment, step, address, bytes, alignment, named, writes);
    return std::nullopt;
  }
  Span span{region, offset, bytes};
  if (region->space == Space::local) span.offset += first_lane(step.lanes) * step.grid().kernel.stack_bytes;
  if (Allocation* allocation = as_allocation(*region)) allocation->touch(span.offset, bytes);
  return span;
}

void check_address(Environment& environment, const Step& step) {
  const Op& op = step.op;
  alignas(32) PerLane<Address> addresses;
  compute_addresses(step, addresses);
  const Address first = addresses[first_lane(step.lanes)];
  Address low_bits = 0, differences = 0;
  for_lanes(step.lanes, [&](unsigned lane) {
    low_bits |= addresses[lane];
    differences |= addresses[lane] ^ first;
  });
  if (differences != 0 && op.kind<AddressCheck>() == AddressCheck::same_in_all_lanes) {
    environment.observer->fault({.cause = Cause::matrix_misused,
                                 .step = step,
                                 .detail = "whose lanes give different pointers or strides"});
  }
  const unsigned bytes = op.element_bytes;
  for (const unsigned lane : EachLane((low_bits & (bytes - 1)) != 0 ? step.lanes : 0)) {
    if (addresses[lane] % bytes != 0)
      report_fault(environment, for_lane(step, lane), addresses[lane], bytes, bytes, op.space,
                   op.target != 0);
  }
}

void point_at_stacks(const Warp& warp, const Frame& frame) {
  if (frame.routine->stack_row == no_slot) return;
  std::uint64_t* row = frame.wides(frame.routine->stack_row);
  for (unsigned lane = 0; lane < warp_size; ++lane)
    row[lane] = base_for(warp.stacks, lane) + frame.stack_offset;
}

// The coalesced access to global memory, for which four lanes speak.
[[gnu::always_inline]] inline Allocation* Accesses::find_runs(bool& contiguous) {
  const Op& op = m_step.op;
  if (m_remaining != all_lanes || op.source_bits(0) <= 32 ||
      (op.space != Space::global && op.space != Space::generic))
    return nullptr;
  const unsigned bytes = op.access_bytes();
  const Address* row = m_step.frame.wides(op.source(0));
  const Address first = row[0] + static_cast<Address>(op.offset);
  Allocation* allocation = row[7] - row[0] == 7 * bytes && first >= layout::global_start
                               ? m_environment.memory.owner(first)
                               : nullptr;
  if (allocation == nullptr || allocation->freed || (m_writes && allocation->read_only) ||
      op.code == Code::mbarrier || allocation->bytes < 8 * bytes ||
      !lie_in_runs(row, static_cast<Address>(op.offset) - allocation->base, bytes, m_offsets))
    return nullptr;
  contiguous = true;
  for (unsigned lane = 0; lane < warp_size; lane += 8) {
    if (m_offsets[lane] > allocation->bytes - 8 * bytes ||
        ((allocation->base + m_offsets[lane]) & (bytes - 1)) != 0)
      return nullptr;
    contiguous &= m_offsets[lane] == m_offsets[0] + lane * bytes;
  }
  for (unsigned lane = 0; lane < warp_size && allocation->has_untouched_pages();
       lane += contiguous ? warp_size : 8)
    allocation->touch(m_offsets[lane], (contiguous ? warp_size : 8) * bytes);
  // The next warp mostly goes on where this one ends. A tile's rows are too far apart for the processor to
  // guess.
  if (contiguous) return allocation;
  const std::uint64_t stride = m_offsets[16] - m_offsets[0];
  for (const std::uint64_t ahead : {m_offsets[16] + stride, m_offsets[16] + 2 * stride})
    __builtin_prefetch(allocation->data + std::min<std::uint64_t>(ahead, allocation->bytes));
  return allocation;
}

std::optional<Access> Accesses::take() {
  if (m_remaining == m_step.lanes) {
    if (bool contiguous = false; Allocation* allocation = find_runs(contiguous)) {
      m_remaining = 0;
      m_in_runs = true;
      return Access{{m_step.warp, m_step.frame, m_step.op, all_lanes},
                    *allocation,
                    m_offsets,
                    m_writes ? all_lanes : 0,
                    contiguous};
    }
    compute_addresses(m_step, m_addresses);
  }
  return take_lanes();
}

std::optional<Access> Accesses::take_lanes() {
  const unsigned bytes = m_step.op.access_bytes();
  const unsigned used = std::min<unsigned>(bytes, std::bit_width(m_step.op.used_bytes));
  while (m_remaining != 0) {
    const unsigned leader = first_lane(m_remaining);
    Region* region = region_near(m_environment, m_step.warp, m_addresses[leader]);
    const std::size_t usable =
        region != nullptr ? usable_bytes(*region, m_step.with_lanes(m_remaining), m_step.op.space, m_writes)
                          : 0;
    Fit fit{0, false};
    if (region != nullptr && usable >= used) {
      fit = region->space == Space::local
                ? fit_stacks(m_addresses, m_step.frame.stack_ends.empty() ? m_remaining : lane_bit(leader),
                             region->base, usable - used, bytes, m_offsets)
                : fit_lanes(m_addresses, m_remaining, region->base, usable - used, bytes, m_offsets);
    }
    if (!has_lane(fit.lanes, leader)) {
      m_remaining &= ~lane_bit(leader);
      report_fault(m_environment, for_lane(m_step, leader), m_addresses[leader], bytes, bytes,
                   m_step.op.space, m_writes);
      continue;
    }
    m_remaining &= ~fit.lanes;
    m_in_runs = fit.contiguous;
    if (region->space == Space::local) {
      const std::uint32_t stride = m_step.grid().kernel.stack_bytes;
      for_lanes(fit.lanes, [&](unsigned lane) { m_offsets[lane] += lane * stride; });
    } else if (Allocation* allocation = as_allocation(*region);
               allocation && allocation->has_untouched_pages()) {
      if (fit.contiguous) {
        allocation->touch(m_offsets[0], (warp_size - 1) * bytes + used);
      } else {
        for (const unsigned lane : EachLane(fit.lanes)) allocation->touch(m_offsets[lane], used);
      }
    }
    return Access{{m_step.warp, m_step.frame, m_step.op, fit.lanes},
                  *region,
                  m_offsets,
                  m_writes ? fit.lanes : 0,
                  fit.contiguous};
  }
  return std::nullopt;
}

void note_in_history(Environment& environment, const Access& access) {
  if (access.region.space != Space::global && access.region.space != Space::shared) return;
  const unsigned bytes = access.op.access_bytes();
  std::uint64_t fingerprint =
      reinterpret_cast<std::uintptr_t>(&access.op) * access.lanes + access.region.base;
  for (const unsigned lane : EachLane(access.lanes)) {
    std::uint64_t words[4] = {};
    std::memcpy(words, access.region.data + access.offsets[lane], bytes);
    std::uint64_t value = words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
    // A lock looks the same after the try that takes it as after those that fail.
    if (access.op.code == Code::atomic) value += 11 * access.frame.get(access.op.rows[0], 8 * bytes, lane);
    fingerprint =
        (std::rotl(fingerprint, 23) + access.offsets[lane] * 0x9E3779B97F4A7C15 + value) * 0xBF58476D1CE4E5B9;
  }
  const std::uint64_t offset = access.offsets[first_lane(access.lanes)];
  PollHistory::Entry entry{fingerprint, access.lanes, 0, access.site(), access.region.base + offset};
  std::memcpy(&entry.value, access.region.data + offset, std::min<std::size_t>(bytes, sizeof entry.value));
  const auto verdict = access.warp.polls.note(entry, access.op.may_poll);
  if (verdict == PollHistory::Verdict::polling) access.warp.clock_reads = 0;
  environment.changes += verdict == PollHistory::Verdict::progress;
  environment.yielding |= verdict == PollHistory::Verdict::polling;
}

}  // namespace heisen::cpu
