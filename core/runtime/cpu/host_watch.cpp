#include "runtime/cpu/host_watch.hpp"

#include <bit>

namespace heisen::cudart {
namespace {

constexpr std::uint64_t accesses_before_running = 32;
constexpr std::uint64_t steps_for_an_access = 1 << 17;
constexpr unsigned repeats_of_a_poll = 2;
constexpr unsigned faults_for_a_page = 64;
constexpr std::uint64_t faults_for_all_pages = 1024;
constexpr std::size_t most_pages_opened_at_once = 1024;

std::uint32_t word_at(cpu::Address address) {
  return *static_cast<const volatile std::uint32_t*>(pointer_to(address & ~cpu::Address{3}));
}

}  // namespace

// The device runs for longer each time, so that work which never ends cannot keep the host for ever.
void HostWatch::count_access() {
  if (m_counted_since != m_dispatcher.enqueued()) {
    m_counted_since = m_dispatcher.enqueued();
    m_accesses = m_repeated_reads = 0;
    m_faults_on_page.clear();
  }
  ++m_accesses;
  if (m_accesses >= accesses_before_running && std::has_single_bit(m_accesses) &&
      m_device.has_unfinished_work()) {
    m_dispatcher.advance(nullptr, m_accesses * steps_for_an_access);
  }
}

// A poll that gets somewhere costs nothing from the allowances.
void HostWatch::serve_poll(cpu::Address address, Span page) {
  m_guard.open();
  const std::uint32_t before = word_at(address);
  const cpu::Progress progress = m_dispatcher.advance(nullptr, steps_for_an_access);
  if (progress == cpu::Progress::unfinished || word_at(address) != before) {
    m_accesses = m_faults_on_page[page.begin] = 0;
  }
}

Span HostWatch::idle_pages_from(Span page) const {
  const cpu::Address end = pages_around(m_guard.watched_near(page)).end;
  for (std::size_t pages = most_pages_opened_at_once; pages != 0; pages /= 4) {
    const Span idle{page.begin, std::min(end, page.begin + pages * page.size())};
    const Span bytes = idle & m_guard.watched_near(page);
    if (!m_device.may_be_in_use(bytes.begin, bytes.size())) return idle;
  }
  return {};
}

HostWatch::Next HostWatch::on_fault(cpu::Address address, bool writes, const findings::HostStack& stack) {
  const Span page = pages_around({address, address + 1});
  if (m_guard.watched_near(page).empty()) return Next::go_on;  // Freed or unregistered meanwhile.
  count_access();
  m_repeated_reads = !writes && address == m_last_read ? m_repeated_reads + 1 : 0;
  m_last_read = writes ? 0 : address;
  if (m_repeated_reads >= repeats_of_a_poll && m_device.has_unfinished_work()) serve_poll(address, page);
  m_guard.report({address, address + 1}, writes, stack);

  m_guard.settle();
  if (!m_guard.unprotect(page)) return Next::crash;
  if (!m_guard.is_closed()) return Next::go_on;
  if (const Span idle = idle_pages_from(page); !idle.empty()) {
    m_guard.release(idle);
  } else if (++m_faults_on_page[page.begin] <= faults_for_a_page && m_accesses <= faults_for_all_pages) {
    return Next::step;
  } else if (writes) {
    m_guard.allow_writes(page, stack);
  } else {
    m_guard.allow_reads(page);
  }
  return Next::go_on;
}

void HostWatch::on_system_call(Span bytes, bool writes, const findings::HostStack& stack) {
  count_access();
  m_guard.report(bytes, writes, stack);
}

}  // namespace heisen::cudart
