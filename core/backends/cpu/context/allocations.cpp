#include "backends/cpu/context/allocations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backends/common/leaks.hpp"
#include "findings/advice/calls.hpp"
#include "findings/advice/values.hpp"
#include "findings/source_names.hpp"
#include "findings/stacks.hpp"

namespace heisen::context {
namespace {

using cpu::MemoryKind;

constexpr std::size_t freed_records_kept = 4096;
/// The device leaves at least this much unowned after its memory.
constexpr std::size_t red_zone_bytes = std::size_t{1} << 20;

using Pages = host_watch::PageGuard::Pages;

}  // namespace

Place place_of(MemoryKind kind) {
  if (kind == MemoryKind::managed) return Place::managed;
  return kind == MemoryKind::pinned || kind == MemoryKind::registered ? Place::pinned : Place::device;
}

cpu::Address Allocations::allocate(Allocation allocation) {
  allocation.freed = allocation.graph != GraphId{};
  allocation.freed_by = allocation.made_by;
  const cpu::Address address = allocation.freed
                                   ? m_device.allocate_recurring(allocation.bytes, allocation.made_by)
                                   : m_device.allocate(allocation.kind, allocation.bytes, allocation.made_by);
  if (address == 0) return 0;
  if (allocation.kind != MemoryKind::device) {
    const bool checks_reads =
        allocation.kind == MemoryKind::managed && m_reporter.is_linked() && m_reporter.settings().checks;
    m_guard.watch({address, address + allocation.bytes}, checks_reads ? Pages::unwritten : Pages::owned);
  }
  m_allocations[address] = std::move(allocation);
  return address;
}

void Allocations::register_host(cpu::Address address, Allocation allocation) {
  const host_watch::Span bytes{address, address + allocation.bytes};
  require(address != 0 && !bytes.empty());
  auto other = m_allocations.lower_bound(bytes.end);
  if (other != m_allocations.begin() && (--other)->first + other->second.bytes > address)
    throw Refusal{other->second.kind == MemoryKind::registered ? Error::already_registered
                                                               : Error::invalid_value};
  require(!m_device.find_allocation(address));
  m_device.register_host(address, allocation.bytes, allocation.made_by, allocation.read_only);
  m_guard.watch(bytes, allocation.read_only ? Pages::read_only : Pages::shared);
  m_allocations[address] = std::move(allocation);
}

Allocation* Allocations::starting_at(cpu::Address address) {
  const auto found = m_allocations.find(address);
  return found == m_allocations.end() ? nullptr : &found->second;
}

std::optional<cpu::AllocationInfo> Allocations::holding(cpu::Address address) const {
  auto info = m_device.find_allocation(address);
  if (info && ((info->freed && !is_graphs(*info)) || info->kind == MemoryKind::heap)) info.reset();
  return info;
}

bool Allocations::is_graphs(const cpu::AllocationInfo& info) const {
  const auto found = m_allocations.find(info.address);
  return found != m_allocations.end() && found->second.graph != GraphId{};
}

void Allocations::move(cpu::Address from, cpu::Address to) {
  m_device.move_allocation(from, to);
  auto record = m_allocations.extract(from);
  record.key() = to;
  m_allocations.insert(std::move(record));
}

std::size_t Allocations::before_seam(cpu::Address address, std::size_t bytes) const {
  const auto owner = m_device.is_reserved(address) ? m_device.find_allocation(address) : std::nullopt;
  if (!owner || !m_allocations.contains(owner->address + owner->bytes)) return bytes;
  return std::min(bytes, owner->address + owner->bytes - address);
}

void Allocations::release(cpu::Address address, const cpu::HostCall& call) {
  const Allocation& allocation = required(starting_at(address));
  m_guard.forget(address);
  m_device.release(address, call);
  if (allocation.freed) throw Refusal{Error::invalid_value, true};
  if (allocation.kind == MemoryKind::registered) {
    m_allocations.erase(address);
  } else {
    mark_freed(address, call, nullptr);
  }
}

void Allocations::mark_allocated(cpu::Address address) {
  Allocation& allocation = required(starting_at(address));
  if (std::exchange(allocation.freed, false)) m_graph_memory.bytes += allocation.bytes;
  for (std::uint64_t* mark : {&m_graph_memory.used_at_most, &m_graph_memory.reserved_at_most})
    *mark = std::max(*mark, m_graph_memory.bytes);
}

void Allocations::mark_freed(cpu::Address address, const cpu::HostCall& call, cpu::Ticket release) {
  Allocation& allocation = m_allocations.at(address);
  if (allocation.graph != GraphId{} && !allocation.freed) m_graph_memory.bytes -= allocation.bytes;
  allocation.freed = true;
  allocation.freed_by = call;
  allocation.release = std::move(release);
  if (allocation.graph != GraphId{}) return;
  m_freed.push_back(address);
  if (m_freed.size() <= freed_records_kept) return;
  const auto oldest = m_allocations.find(m_freed.front());
  if (oldest != m_allocations.end() && oldest->second.freed) m_allocations.erase(oldest);
  m_freed.pop_front();
}

void Allocations::report_leaks() {
  const protocol::BackendSettings& settings = m_reporter.settings();
  // After a fault, every free fails.
  if (!m_reporter.is_linked() || !settings.leaks || m_device.halt()) return;
  std::vector<common::LiveBuffer> live;
  for (const auto& [address, allocation] : m_allocations) {
    if (!allocation.freed && allocation.kind != MemoryKind::registered)
      live.push_back({allocation.made_by.name, allocation.made_by.stack, allocation.bytes});
  }
  for (Diagnosis& leak : common::diagnose_leaks(live)) m_reporter.add(std::move(leak));
}

void Allocations::forget_all() {
  for (const auto& [address, allocation] : m_allocations) m_guard.forget(address);
  m_allocations.clear();
  m_freed.clear();
  m_graph_memory = {};
}

std::optional<cpu::AllocationInfo> Allocations::owner_of(cpu::Address address) const {
  if (auto info = m_device.find_allocation(address)) {
    if (info->freed && info->kind == MemoryKind::registered) return std::nullopt;
    return info;
  }
  const auto next = m_allocations.upper_bound(address);
  if (next == m_allocations.begin()) return std::nullopt;
  const auto& [begin, before] = *std::prev(next);
  if (before.kind == MemoryKind::registered || address - begin >= before.bytes + red_zone_bytes)
    return std::nullopt;
  return m_device.find_allocation(begin);
}

Place Allocations::check(cpu::Address address, std::size_t bytes, bool writes, const cpu::HostCall& call) {
  require(address != 0);
  auto owner = owner_of(address);
  require(owner || !m_device.is_reserved(address));
  if (!owner) return Place::pageable;
  if (before_seam(address, bytes) != bytes)
    m_reporter.unsupported("a call that spans several blocks of mapped memory: " + describe(call));
  if (is_graphs(*owner)) owner->freed = false;  // Whether it is alive shows only when the work runs.
  if (const Allocation* allocation = starting_at(owner->address)) require(!writes || !allocation->read_only);
  require(owner->kind != MemoryKind::heap);
  check_within(*owner, address - owner->address, bytes, writes, call);
  return place_of(owner->kind);
}

void Allocations::check_within(const cpu::AllocationInfo& owner, std::size_t offset, std::size_t bytes,
                               bool writes, const cpu::HostCall& call) {
  if (!owner.freed && offset <= owner.bytes && bytes <= owner.bytes - offset) return;
  Diagnosis finding{.kind = owner.freed ? Kind::use_after_free : Kind::out_of_bounds,
                    .locations = {call.spot(writes ? Act::write : Act::read)}};
  const std::string access =
      fmt::format("{} {} {} bytes at offset {}", call.name, writes ? "writes" : "reads", bytes, offset);
  if (owner.freed) {
    finding.message = fmt::format("on {}: {} after it was freed", label(owner), access);
    finding.advice = {CallAdvice::refused_call_moves_nothing, CallAdvice::free_after_last_use};
  } else {
    finding.message = fmt::format("on {}, which has {} bytes: {}", label(owner), owner.bytes, access);
    finding.advice = {CallAdvice::refused_call_moves_nothing, CallAdvice::sizes_count_bytes};
  }
  report(std::move(finding), owner);
  throw Refusal{Error::invalid_value, true};
}

void Allocations::explain_host_fault(const host_watch::Access& access) {
  const auto& [address, writes, stack] = access;
  const auto owner = owner_of(address);
  if (!owner) return;
  const char* role = writes ? "write" : "read";
  const std::size_t offset = address - owner->address;
  Diagnosis finding{.message = fmt::format("by the host on {}", label(*owner)),
                    .locations = {stack.spot(writes ? Act::write : Act::read)}};
  if (owner->freed) {
    finding.kind = Kind::use_after_free;
    finding.advice = {CallAdvice::free_after_last_use};
  } else if (place_of(owner->kind) == Place::device) {
    finding.kind = Kind::crash;
    finding.message = fmt::format("on the host's {} of {}", role, label(*owner));
    finding.advice = {CallAdvice::host_cannot_reach_device};
  } else if (offset >= owner->bytes) {
    finding.kind = Kind::out_of_bounds;
    finding.message += fmt::format(", which has {} bytes: a {} at offset {}", owner->bytes, role, offset);
    finding.advice = {CallAdvice::check_host_index};
  } else {
    return;
  }
  report(std::move(finding), *owner);
}

void Allocations::report_unwritten(const host_watch::Access& read, Severity severity) {
  const auto owner = owner_of(read.address);
  if (!owner) return;
  Diagnosis finding{.kind = Kind::uninitialized_read,
                    .severity = severity,
                    .message = fmt::format("by the host of byte {} of {}, which nobody has written",
                                           read.address - owner->address, label(*owner)),
                    .advice = {ValueAdvice::write_managed_first},
                    .locations = {read.stack.spot(Act::read)}};
  if (severity == Severity::warning) finding.advice.emplace_back(ValueAdvice::unwritten_bytes_copied);
  report(std::move(finding), *owner);
}

void Allocations::report(Diagnosis finding, const cpu::AllocationInfo& owner) {
  if (const Allocation* allocation = starting_at(owner.address)) {
    if (owner.freed) finding.locations.push_back(allocation->freed_by.spot(Act::free));
    finding.locations.push_back(allocation->made_by.spot(Act::allocation));
  }
  m_reporter.add(std::move(finding));
}

std::string Allocations::label(const cpu::AllocationInfo& info) {
  if (!info.name.empty()) return findings::short_name(info.name);
  Allocation* allocation = starting_at(info.address);
  if (allocation == nullptr) return info.kind == MemoryKind::heap ? "a block of the device heap" : "a buffer";
  if (allocation->label.empty()) {
    const Spot made = allocation->made_by.spot(Act::allocation);
    allocation->label = made.file.empty() ? fmt::format("a buffer from {}", allocation->made_by.name)
                                          : "the buffer allocated at " + findings::name_origin(made);
  }
  return allocation->label;
}

}  // namespace heisen::context
