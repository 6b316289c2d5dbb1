// The program's calls other than launches. Which of them make the host wait follows "API synchronization
// behavior" in the driver's manual.
#include "backends/gpu/mirror/parts.hpp"

namespace heisen::mirror {
namespace {

cpu::HostCall with_stack(const Call& call) { return {call.name, findings::HostStack::capture()}; }

}  // namespace

void Mirror::allocate(const Range& range, std::size_t band, std::optional<std::uint8_t> poison,
                      cpu::MemoryKind kind, const cpu::HostCall& call, std::optional<Stream> stream) {
  Replica& replica = m_parts->replica;
  Piece& piece = replica.memory.add(range, band, Piece::Source::program, call);
  piece.kind = kind;
  const bool is_judged = m_parts->judges_next_transfer();
  if (is_judged && poison && !piece.host_visible() && !replica.order.is_entangled() &&
      !m_parts->shares_memory)
    replica.unwritten.add(piece, *poison);
  if (stream && is_judged) return replica.transfer(*stream, cpu::Acquire{range.start}, call);
  if (stream) replica.order.mark(*stream);
}

void Mirror::free(Address address, const Call& call) {
  Replica& replica = m_parts->replica;
  if (call.is_blocking) host_waited_for_all();
  Piece* piece = replica.memory.find(address);
  const bool is_known = piece != nullptr && piece->base == address && !piece->freed;
  const bool is_judged = is_known && m_parts->judges_next_transfer();
  const cpu::HostCall made = is_judged ? with_stack(call) : cpu::HostCall{call.name};
  if (!call.is_blocking && is_judged) replica.transfer(call.stream, cpu::Release{address}, made);
  if (!call.is_blocking && !is_judged) replica.order.mark(call.stream);
  if (is_known) replica.memory.free(*piece, made);
}

void Mirror::copy(Address to, Address from, std::size_t bytes, const Call& call) {
  using enum cpu::MemoryKind;
  Replica& replica = m_parts->replica;
  // Pageable memory has no kind.
  const std::optional<cpu::MemoryKind> target = replica.memory.kind_at(to),
                                       source = replica.memory.kind_at(from);
  const bool is_staged = !source && target == device;
  const bool ends_first = call.is_blocking ? !is_staged && (source != device || target != device)
                                           : !target || (source != device && target != device);
  if (call.is_blocking && is_staged) replica.order.host_waited(call.stream);

  const cpu::Span written = replica.span_of(to, bytes);
  if (bytes != 0 && m_parts->judges_next_transfer()) {
    replica.transfer(
        call.stream,
        cpu::Copy{
            .to = to, .from = from, .width = bytes, .nearly_synchronous = call.is_blocking && is_staged},
        with_stack(call));
  } else {
    replica.order.mark(call.stream);
  }
  Unwritten::define(written);
  if (written.region == nullptr && target == device) m_parts->code.note_write({to, bytes});
  if (ends_first) replica.order.host_waited(call.stream);
}

void Mirror::fill(const Range& range, const Call& call) {
  Replica& replica = m_parts->replica;
  if (range.bytes != 0 && m_parts->judges_next_transfer()) {
    replica.transfer(call.stream, cpu::Fill{range.start, range.bytes}, with_stack(call));
  } else {
    replica.order.mark(call.stream);
  }
  Unwritten::define(replica.span_of(range.start, range.bytes));
  if (call.is_blocking && replica.memory.kind_at(range.start) != cpu::MemoryKind::device)
    replica.order.host_waited(call.stream);
}

void Mirror::pass(const Call& call) {
  m_parts->launcher.pass({}, call.stream);
  if (call.is_blocking) m_parts->replica.order.host_waited(call.stream);
}

void Mirror::pass_signal(Stream stream) { m_parts->launcher.pass({.traits = {.listens = true}}, stream); }

void Mirror::share_memory() {
  m_parts->shares_memory = true;
  m_parts->replica.unwritten.define_all();
}

std::vector<Diagnosis> Mirror::take_findings() { return m_parts->replica.take_findings(); }

void Mirror::record(Event event, Stream stream) { m_parts->replica.order.record(event, stream); }

void Mirror::wait(Stream stream, Event event) { m_parts->replica.order.wait(stream, event); }

void Mirror::forget(Event event) { m_parts->replica.order.forget(event); }

void Mirror::host_waited(Stream stream) { m_parts->replica.order.host_waited(stream); }

void Mirror::host_waited(Event event) { m_parts->replica.order.host_waited(event); }

void Mirror::host_waited_for_all() {
  m_parts->replica.order.host_waited_for_all();
  device_was_idle();
}

}  // namespace heisen::mirror
