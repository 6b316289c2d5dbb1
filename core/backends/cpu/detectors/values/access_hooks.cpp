// Undefined bits on their way between a thread's registers and memory.
#include <algorithm>

#include "backends/cpu/detectors/values/definedness.hpp"
#include "backends/cpu/detectors/values/warp_shadow.hpp"
#include "backends/cpu/device/memory/fresh_managed.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::detectors {
namespace {

using cpu::Code;
using cpu::EachLane;

bool is_managed(const cpu::Region& region) {
  const cpu::Allocation* allocation = cpu::as_allocation(region);
  return allocation != nullptr && allocation->kind == cpu::MemoryKind::managed;
}

/// Memory that the math library indexes by its argument.
bool is_table(const cpu::Access& access) {
  const cpu::Allocation* allocation = cpu::as_allocation(access.region);
  return access.region.space == cpu::Space::local ||
         (access.op.code == Code::load && allocation != nullptr && allocation->is_variable);
}

bool reads_fresh_managed(const cpu::Access& access, unsigned lane, unsigned element) {
  const cpu::Op& op = access.op;
  if (op.code != Code::atomic)
    return cpu::is_still_fresh(access.region, access.offsets[lane] + element * op.element_bytes,
                               op.element_bytes);
  // It has changed the memory already.
  const std::uint64_t old = access.frame.get(op.rows[element], 8 * op.element_bytes, lane);
  return old == (cpu::fresh_managed_word * 0x1'0000'0001ULL & low_bits(op.element_bytes == 4 ? 32 : 64));
}

bool reads_only_written_managed(const cpu::Access& access) {
  for (const unsigned lane : EachLane(access.lanes)) {
    for (unsigned element = 0; element < access.op.elements; ++element) {
      if (reads_fresh_managed(access, lane, element)) return false;
    }
  }
  return true;
}

}  // namespace

HEISEN_VECTORIZED bool reads_only_defined(const cpu::Access& access) {
  const MemoryShadow* found = access.region.attachments.find<MemoryShadow>();
  if (found == nullptr) return !is_managed(access.region) || reads_only_written_managed(access);
  const MemoryShadow& shadow = *found;
  const unsigned bytes = access.op.access_bytes();
  if (access.contiguous) return shadow.is_defined(access.offsets[0], bytes * cpu::warp_size);
  // Broadcasts and short strides stay within a small stretch, which is quicker to test whole.
  if (access.lanes == cpu::all_lanes) {
    const auto [low, high] = std::minmax(access.offsets.front(), access.offsets.back());
    std::uint64_t outside = 0;
    for (const std::uint64_t offset : access.offsets) outside |= (offset - low) | (high - offset);
    if (outside >> 63 == 0 && high - low < 512 && shadow.is_defined(low, high - low + bytes)) return true;
  }
  std::uint64_t undefined = 0;
  for (unsigned done = 0; done < bytes; done += 8) {
    cpu::for_lanes(access.lanes, [&](unsigned lane) {
      undefined |= shadow.undefined_bits(access.offsets[lane] + done, std::min(bytes, 8U));
    });
  }
  return undefined == 0;
}

Taint Definedness::read(const cpu::Access& access, unsigned lane, unsigned element, Tag& fresh) {
  const unsigned bytes = access.op.element_bytes;
  const std::size_t offset = access.offsets[lane] + element * bytes;
  Taint taint;
  if (const MemoryShadow* shadow = access.region.attachments.find<MemoryShadow>()) {
    taint = shadow->read(offset, bytes);
  } else if (is_managed(access.region) && reads_fresh_managed(access, lane, element)) {
    taint.bits = low_bits(8 * bytes);
  }
  for (const unsigned byte : EachLane(~access.op.used_bytes >> (element * bytes) & low_bits(bytes))) {
    taint.bits &= ~(std::uint64_t{0xFF} << (8 * byte));
  }
  if (taint.bits == 0 || taint.tag != 0) return taint;
  if (fresh == 0)
    fresh = m_origins.note_load(access.with_lanes(cpu::lane_bit(lane)), {&access.region, offset, bytes});
  return {fresh != 0 ? taint.bits : 0, fresh};
}

void Definedness::load(const cpu::Access& access) {
  auto* shadow = access.region.attachments.find<MemoryShadow>();
  if (access.region.space == cpu::Space::shared && shadow != nullptr && shadow->is_known_whole()) return;
  if (reads_only_defined(access)) return;
  const cpu::Op& op = access.op;
  const std::uint64_t sign = op.is_signed ? std::uint64_t{1} << (8 * op.element_bytes - 1) : 0;
  Tag fresh = 0;
  for (const unsigned lane : EachLane(access.lanes)) {
    for (unsigned element = 0; element < op.elements; ++element) {
      Taint taint = read(access, lane, element, fresh);
      if ((taint.bits & sign) != 0) taint.bits |= ~(sign - 1);
      // What an undefined address has made of the result stands.
      if (taint.bits != 0 && taint_in(access.frame, op.rows[element], 64, lane).bits == 0)
        put_taint(access.warp, access.frame, op.rows[element], lane, taint);
    }
  }
}

void Definedness::write(const cpu::Access& access, unsigned lane, unsigned element, const Taint& taint) {
  const unsigned bytes = access.op.element_bytes;
  if (is_unknown_result(taint.tag) && is_host_memory(&access.region) && !m_sightings.is_host_misled())
    m_sightings.mislead_host();
  if (!is_host_memory(&access.region) || is_unknown_result(taint.tag)) {
    access.region.attachments.get<MemoryShadow>(access.region.bytes, true)
        .write(access.offsets[lane] + element * bytes, bytes, taint);
  } else if (taint.bits != 0 && (is_result(taint.tag) || m_origins.is_absent_lane(taint.tag))) {
    m_origins.report(taint.tag, Use::result_on_host, access.with_lanes(cpu::lane_bit(lane)));
  }
}

void Definedness::store(const cpu::Access& access) {
  const cpu::Op& op = access.op;
  const unsigned bytes = op.access_bytes();
  if (auto* shadow = access.region.attachments.find<MemoryShadow>(); shadow != nullptr && access.contiguous) {
    shadow->define(access.offsets[0], bytes * cpu::warp_size);
  } else if (shadow != nullptr) {
    for (const unsigned lane : EachLane(access.lanes)) shadow->define_aligned(access.offsets[lane], bytes);
  }
  if (!access.warp.traced || op.code != Code::store) return;
  if (const auto* registers = access.frame.attachments.find<RegisterShadow>()) {
    for (unsigned element = 0; element < op.elements; ++element) {
      const cpu::Slot slot = op.source(1 + element);
      for (const unsigned lane : EachLane(registers->undefined(slot) & access.lanes))
        write(access, lane, element, registers->get(slot, 8 * op.element_bytes, lane));
    }
  }
  if (auto* warp = access.warp.attachments.find<WarpShadow>()) {
    for (Selection& selection : warp->selections) store_in_arm(access, selection);
  }
}

// The stack is tainted only where the arms meet, since -G keeps their pointers there.
void Definedness::store_in_arm(const cpu::Access& access, Selection& selection) {
  const unsigned bytes = access.op.element_bytes;
  const std::size_t stride = access.grid().kernel.stack_bytes,
                    frame_end = selection.frame->stack_offset + selection.frame->routine->stack_bytes;
  for (const unsigned lane : EachLane(selection.lanes & access.lanes)) {
    for (unsigned element = 0; element < access.op.elements; ++element) {
      const std::size_t offset = access.offsets[lane] + element * bytes;
      if (access.region.space != cpu::Space::local) {
        write(access, lane, element, mixed(selection.tag, 8 * bytes));
      } else if (offset - lane * stride < frame_end) {
        selection.stored.push_back({offset, bytes, lane});
      }
    }
  }
}

void Definedness::access(const cpu::Access& access) {
  const cpu::Op& op = access.op;
  if (access.is_left_to_claims()) return;
  if (access.warp.traced && !is_table(access)) require_address(access);
  if (op.code == Code::load) return load(access);
  const bool initializes =
      op.code == Code::mbarrier && op.kind<cpu::MbarrierKind>() == cpu::MbarrierKind::init;
  if (op.code == Code::store || initializes) return store(access);
  if (access.warp.traced || !reads_only_defined(access)) update(access);
}

void Definedness::printing(const cpu::Step& step, const cpu::Span& span) {
  const MemoryShadow* shadow = span.region->attachments.find<MemoryShadow>();
  const Taint taint =
      shadow != nullptr ? shadow->read(span.offset, static_cast<unsigned>(span.bytes)) : Taint{};
  if (taint.bits == 0) return;
  if (const Tag tag = taint.tag != 0 ? taint.tag : m_origins.note_load(step, span))
    m_origins.report(tag, Use::printed, step);
}

// A child's parameters have no shadow, so they are judged here. What was only copied may be a struct's
// padding, unless it is all of a word or two.
void Definedness::handing_over(const cpu::Step& step, const cpu::Span& span) {
  const MemoryShadow* shadow = span.region->attachments.find<MemoryShadow>();
  if (shadow == nullptr || shadow->is_defined(span.offset, span.bytes)) return;
  const bool is_scalar = span.bytes == 4 || span.bytes == 8;
  for (std::size_t done = 0; done < span.bytes; ++done) {
    const Tag tag = shadow->read(span.offset + done, 1).tag;
    if (tag != 0 && (is_result(tag) || (is_scalar && done == 0)))
      return m_origins.report(tag, Use::operand, step);
  }
}

void Definedness::discarding(const cpu::Step& /*step*/, const cpu::Span& span) {
  if (!is_host_memory(span.region))
    span.region->attachments.get<MemoryShadow>(span.region->bytes, true).discard(span.offset, span.bytes);
}

void Definedness::copy_combining(const cpu::Span& to, const cpu::Span& from) {
  const MemoryShadow* source = from.region->attachments.find<MemoryShadow>();
  if (source == nullptr || is_host_memory(to.region) || source->is_defined(from.offset, from.bytes)) return;
  for (std::size_t done = 0; done < from.bytes; done += 2) {
    if (!source->is_defined(from.offset + done, 2))
      MemoryShadow::copy({to.region, to.offset + done, 2}, {from.region, from.offset + done, 2});
  }
}

void Definedness::copy_landing(const cpu::Span& to, const cpu::Span& from) {
  if (is_host_memory(to.region)) return;
  MemoryShadow::define(to);
  if (from.region != nullptr) MemoryShadow::copy({to.region, to.offset, from.bytes}, from);
}

}  // namespace heisen::detectors
