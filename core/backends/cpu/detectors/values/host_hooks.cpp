// What allocations, copies and fills do to definedness.
#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/detectors/values/host_copies.hpp"

namespace heisen::detectors {

void Definedness::allocated(cpu::Allocation& allocation) {
  if (m_settings.checks && !allocation.host_visible())
    allocation.attachments.get<MemoryShadow>(allocation.bytes, false);
}

void Definedness::copying(cpu::Task& task, const cpu::Span& to, const cpu::Span& from) {
  if (!m_settings.checks) return;
  if (is_host_memory(to.region)) {
    if (task.submission.scrutiny != cpu::Scrutiny::none && from.region != nullptr)
      check_copy_to_host(m_origins, task, from);
  } else if (is_host_memory(from.region) && m_sightings.is_host_misled()) {
    make_unknown(to);
  } else if (from.region == nullptr) {
    MemoryShadow::define(to);
  } else {
    MemoryShadow::copy(to, from);
  }
}

void Definedness::filling(cpu::Task& task, const cpu::Span& span) {
  if (!m_settings.checks) return;
  if (!std::get<cpu::Fill>(task.submission.work).forgets || is_host_memory(span.region))
    return MemoryShadow::define(span);
  span.region->attachments.get<MemoryShadow>(span.region->bytes, true).forget(span.offset, span.bytes);
}

}  // namespace heisen::detectors
