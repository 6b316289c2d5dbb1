#pragma once

#include <deque>
#include <map>
#include <string>

#include "backends/cpu/context/handles.hpp"
#include "backends/cpu/context/reporter.hpp"
#include "backends/cpu/host_watch/page_guard.hpp"

namespace heisen::context {

/// Where a pointer leads, as far as copies care. Registered memory is pinned.
enum class Place : std::uint8_t { pageable, pinned, managed, device };

Place place_of(cpu::MemoryKind kind);

/// What the context knows of an allocation beyond what the device does.
struct Allocation {
  cpu::MemoryKind kind = cpu::MemoryKind::device;
  std::size_t bytes = 0;
  cpu::HostCall made_by{}, freed_by{};
  unsigned flags = 0;      ///< The face's, for it to read back. Mapping and write-combining change no result.
  bool read_only = false;  ///< For the device.
  bool pooled = false;     ///< But for the check, a package would keep it and never free it.
  PoolId pool{};
  GraphId graph{};  ///< Whose every launch allocates it anew, at the same address.
  std::vector<GraphId> freeing_graphs{};
  bool freed = false;     ///< By the order of the program's calls. The device may not have got so far.
  cpu::Ticket release{};  ///< The stream-ordered free, if that is how it was freed.
  std::string label{};    ///< Set when first needed, since finding a host line is slow.
};

/// What graphs have allocated and is not yet freed, by the order of the program's calls.
struct GraphMemory {
  std::uint64_t bytes = 0;
  std::uint64_t used_at_most = 0,
                reserved_at_most = 0;  ///< Nothing is kept for reuse, but each is reset alone.
};

/// The program's memory: who made and freed it, and whether a call may use it.
class Allocations {
 public:
  Allocations(cpu::Device& device, host_watch::PageGuard& guard, Reporter& reporter)
      : m_device(device), m_guard(guard), m_reporter(reporter) {}

  /// 0 when there is not enough.
  cpu::Address allocate(Allocation allocation);
  void register_host(cpu::Address address, Allocation allocation);
  /// The allocation that starts there, a recently freed one included; else null.
  Allocation* starting_at(cpu::Address address);
  /// The allocation in use that holds the address.
  std::optional<cpu::AllocationInfo> holding(cpu::Address address) const;

  /// For a block of virtual memory.
  void move(cpu::Address from, cpu::Address to);
  /// How many of the bytes come before the next block that is mapped right behind theirs.
  std::size_t before_seam(cpu::Address address, std::size_t bytes) const;

  /// Frees at once. A second free is reported and refused.
  void release(cpu::Address address, const cpu::HostCall& call);
  /// For memory that a launch of its graph allocates.
  void mark_allocated(cpu::Address address);
  /// For memory that work in a stream frees.
  void mark_freed(cpu::Address address, const cpu::HostCall& call, cpu::Ticket release);
  /// Under `check` with --leaks, reports all that is still allocated.
  void report_leaks();
  void forget_all();
  GraphMemory& graph_memory() { return m_graph_memory; }

  /// Refuses, with a finding, bytes that overrun an allocation or lie in a freed one.
  Place check(cpu::Address address, std::size_t bytes, bool writes, const cpu::HostCall& call);
  void check_within(const cpu::AllocationInfo& owner, std::size_t offset, std::size_t bytes, bool writes,
                    const cpu::HostCall& call);

  /// Host code has died of an access. Says why, if the address is in or just after an allocation.
  void explain_host_fault(const host_watch::Access& access);
  void report_unwritten(const host_watch::Access& read, Severity severity);

  /// Its name, or where it was allocated.
  std::string label(const cpu::AllocationInfo& info);

 private:
  /// The allocation that holds the address, or has it in the unowned space after its end.
  std::optional<cpu::AllocationInfo> owner_of(cpu::Address address) const;
  bool is_graphs(const cpu::AllocationInfo& info) const;
  /// Adds where the allocation was made and freed, and reports.
  void report(Diagnosis finding, const cpu::AllocationInfo& owner);

  cpu::Device& m_device;
  host_watch::PageGuard& m_guard;
  Reporter& m_reporter;
  std::map<cpu::Address, Allocation> m_allocations;
  GraphMemory m_graph_memory;
  std::deque<cpu::Address> m_freed;  ///< The latest, whose records are kept for findings.
};

}  // namespace heisen::context
