// What happens when host code touches memory that the page guard has closed.
//
// The access is reported, and the instruction is let through alone. That is slow, so after a few dozen
// faults the device is run: it then knows which pages its work really uses, and the others are opened.
// A page in use has an allowance of faults, after which only writes to it are still seen. A host that
// polls one address runs the device too, since it would otherwise wait for ever.
#pragma once

#include <unordered_map>

#include "runtime/cpu/dispatcher.hpp"

namespace heisen::cudart {

class HostWatch {
 public:
  HostWatch(cpu::Device& device, PageGuard& guard, Dispatcher& dispatcher)
      : m_device(device), m_guard(guard), m_dispatcher(dispatcher) {}

  enum class Next : std::uint8_t {
    go_on,  ///< The page stays open.
    step,   ///< The page must be protected again after one instruction.
    crash,  ///< The guard is not the cause.
  };
  Next on_fault(cpu::Address address, bool writes, const findings::HostStack& stack);
  void on_system_call(Span bytes, bool writes, const findings::HostStack& stack);

 private:
  void count_access();
  void serve_poll(cpu::Address address, Span page);
  Span idle_pages_from(Span page) const;

  cpu::Device& m_device;
  PageGuard& m_guard;
  Dispatcher& m_dispatcher;
  std::uint64_t m_counted_since = 0;  ///< The counts start anew when this is no longer the newest work.
  std::uint64_t m_accesses = 0;
  std::unordered_map<cpu::Address, unsigned> m_faults_on_page;
  cpu::Address m_last_read = 0;
  unsigned m_repeated_reads = 0;
};

}  // namespace heisen::cudart
