// Going on after a launch that could not be executed.
//
// Algorithm. All that the launch may write (reach.hpp) gets the tag `unknown_result`, which travels as any
// undefined value does. Where another would be reported, this one makes the launch that depends on it a gap
// too: that launch is dropped before it can act on the value, and loses its own results in turn.
//
// The host's code is not followed. It gets zeros for what was never written, which end most loops and fit any
// array. From then on all that it uploads is unknown, a launch whose argument could be such a zero is skipped
// (context/launches.cpp), and the kinds of finding that a wrong number could cause are left out
// (findings/consequences.hpp).
//
// Blind spots. What the host computes from the stand-ins and passes as an argument, or writes to managed
// memory, counts as true.
#include <algorithm>
#include <cstring>

#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/detectors/wording.hpp"
#include "backends/cpu/device/exec/environment.hpp"
#include "backends/cpu/device/memory/fresh_managed.hpp"
#include "backends/cpu/device/memory/reach.hpp"

namespace heisen::detectors {
namespace {

void zero_unwritten(cpu::Allocation& allocation) {
  constexpr std::size_t page = cpu::Allocation::page_bytes;
  if (allocation.kind == cpu::MemoryKind::managed) {
    auto* words = reinterpret_cast<std::uint32_t*>(allocation.data);
    std::replace(words, words + allocation.bytes / sizeof *words, cpu::fresh_managed_word, 0U);
  }
  const MemoryShadow* shadow = allocation.attachments.find<MemoryShadow>();
  if (shadow == nullptr || allocation.kind != cpu::MemoryKind::device) return;
  for (std::size_t start = 0; start < allocation.bytes; start += page) {
    const std::size_t end = std::min(start + page, allocation.bytes);
    // A page holds zeros until it is touched, and overwriting it spares it its garbage.
    if (allocation.untouched_count != 0 && allocation.untouched[start / page]) {
      allocation.touch(start, end - start, true);
    } else if (!shadow->is_defined(start, end - start) && !is_unknown_result(shadow->read(start, 1).tag)) {
      for (std::size_t at = start; at < end; ++at)
        allocation.data[at] &= ~static_cast<std::byte>(shadow->undefined_bits(at, 1));
    }
  }
}

}  // namespace

void Definedness::launch_lost(cpu::Task& task, cpu::GlobalMemory& memory) {
  m_sightings.excuse_program();
  for (cpu::Allocation* allocation :
       cpu::writable_reach(std::get<cpu::Launch>(task.submission.work), memory)) {
    zero_unwritten(*allocation);
    allocation->attachments.drop<MemoryShadow>();
    allocation->attachments.get<MemoryShadow>(allocation->bytes, false, unknown_result);
    if (allocation->host_visible()) m_sightings.mislead_host();
  }
}

void Definedness::make_unknown(const cpu::Span& span) {
  auto& shadow = span.region->attachments.get<MemoryShadow>(span.region->bytes, true);
  const unsigned step = (span.offset | span.bytes) % 4 == 0 ? 4 : 1;
  for (std::size_t done = 0; done < span.bytes; done += step)
    shadow.write(span.offset + done, step, {low_bits(8 * step), unknown_result});
}

void Origins::use_unknown_result(Use use, const cpu::Step& step) {
  if (use == Use::printed) return;
  const Spot place = locate_step(step, Act::none);
  m_sightings.add(
      {Gap::Reason::needs_unknown_result, place.kernel, place.file.empty() ? "" : "," + at_line(place)});
  throw cpu::Halted{cpu::Halt::unsupported};
}

}  // namespace heisen::detectors
