#include "backends/gpu/mirror/order.hpp"

#include "backends/cpu/detectors/stream_names.hpp"

namespace heisen::mirror {

static_assert(Stream::legacy == detectors::legacy_queue);

void Order::add_lasts(std::vector<cpu::Ticket>& after, bool only_blocking) {
  std::erase_if(m_lasts,
                [](const auto& entry) { return entry.second.ticket->acknowledged_at != cpu::Task::never; });
  for (const auto& [id, last] : m_lasts)
    if (last.stream.is_blocking || !only_blocking) after.push_back(last.ticket);
}

cpu::Ticket Order::begin(Stream stream, cpu::Work work, const cpu::HostCall& call,
                         std::vector<cpu::Ticket> after) {
  // Each task costs time for every stream that it follows.
  constexpr std::size_t most_streams = 128;
  if (m_lasts.size() > most_streams) {
    m_tasks.acknowledge(nullptr);
    m_lasts.clear();
  }
  if (is_entangled() || stream.id == Stream::legacy) {
    add_lasts(after, !is_entangled());
  } else if (const auto legacy = m_lasts.find(Stream::legacy);
             stream.is_blocking && legacy != m_lasts.end()) {
    after.push_back(legacy->second.ticket);
  }
  cpu::Ticket ticket =
      m_tasks.add({.work = std::move(work), .queue = stream.id, .after = std::move(after), .call = call});
  m_lasts[stream.id] = {ticket, stream};
  return ticket;
}

cpu::Ticket Order::mark(Stream stream, std::vector<cpu::Ticket> after) {
  cpu::Ticket ticket = begin(stream, cpu::Marker{}, {}, std::move(after));
  end(*ticket);
  return ticket;
}

bool Order::is_last(Stream stream, const cpu::Ticket& ticket) const {
  const auto last = m_lasts.find(stream.id);
  return last != m_lasts.end() && last->second.ticket == ticket;
}

void Order::record(Event event, Stream stream) { m_events[event] = {mark(stream), stream}; }

void Order::wait(Stream stream, Event event) {
  std::vector<cpu::Ticket> after;
  if (const auto known = m_events.find(event); known != m_events.end()) {
    after.push_back(known->second.ticket);
  } else {
    add_lasts(after, false);
  }
  mark(stream, std::move(after));
}

void Order::acknowledge(const Place& place) {
  std::erase_if(m_entangled, [&](const auto& entry) {
    const bool is_awaited =
        entry.first == place.stream.id || (place.stream.id == Stream::legacy && entry.second.is_blocking);
    return is_awaited && entry.second.task_id <= place.ticket->id;
  });
  m_tasks.acknowledge(place.ticket.get());
  m_on_wait(m_tasks.oldest_unfinished_id());
}

void Order::host_waited(Stream stream) { acknowledge({mark(stream), stream}); }

void Order::host_waited(Event event) {
  if (const auto known = m_events.find(event); known != m_events.end()) return acknowledge(known->second);
  m_tasks.acknowledge(nullptr);
  m_on_wait(m_tasks.oldest_unfinished_id());
}

void Order::host_waited_for_all() {
  m_entangled.clear();
  m_lasts.clear();
  m_tasks.acknowledge(nullptr);
  m_on_wait(m_tasks.oldest_unfinished_id());
}

Stream Order::new_branch() {
  return {detectors::note_queue(m_next_branch++, detectors::QueueUse::graph_branch), false};
}

void Order::join(Stream branch, Stream stream) {
  m_lasts.erase(branch.id);
  if (m_entangled.erase(branch.id) != 0) entangle(stream);
}

void Order::entangle(Stream stream) { m_entangled[stream.id] = {m_tasks.next_id(), stream.is_blocking}; }

}  // namespace heisen::mirror
