#include "backends/cpu/context/streams.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/stream_names.hpp"

namespace heisen::context {
namespace {

thread_local StreamId own_stream{};

[[noreturn]] void invalidate(Capture& capture, Error code) {
  capture.invalidated = true;
  throw Refusal{code};
}

}  // namespace

void Stream::capture_after(const Nodes& nodes) {
  for (NodeId node : nodes) {
    if (std::ranges::count(captured_last, node) == 0) captured_last.push_back(node);
  }
}

void Stream::capture_only_after(const Nodes& nodes) {
  if (const auto mine = capture.lock())
    mine->dropped.insert(mine->dropped.end(), captured_last.begin(), captured_last.end());
  captured_last.clear();
  capture_after(nodes);
}

Streams::Streams(WorkQueue& work_queue, GraphTable& graphs)
    : m_work_queue(work_queue), m_graphs(graphs), m_legacy{.queue = work_queue.new_queue()} {}

StreamId Streams::create(bool is_blocking, int priority) {
  return m_streams.add({.queue = note_queue(m_work_queue.new_queue(), detectors::QueueUse::created_stream),
                        .is_blocking = is_blocking,
                        .priority = std::clamp(priority, greatest_priority, least_priority)});
}

Stream& Streams::at(StreamId handle) {
  if (handle == StreamId::legacy) return m_legacy;
  if (handle != StreamId::per_thread) return m_streams.at(handle);
  if (m_streams.find(own_stream) == nullptr) {
    own_stream = create(true, least_priority);
    note_queue(m_streams.at(own_stream).queue, detectors::QueueUse::threads_own_stream);
  }
  return m_streams.at(own_stream);
}

bool Streams::exists(StreamId handle) {
  return handle == StreamId::legacy || handle == StreamId::per_thread || m_streams.find(handle) != nullptr;
}

EventId Streams::create_event(bool is_timed, bool is_for_sharing) {
  require(!is_timed || !is_for_sharing);
  return m_events.add({.is_timed = is_timed});
}

void Streams::forget_all() {
  m_legacy.last = nullptr;
  m_streams.clear();
  m_events.clear();
  m_of_destroyed.clear();
  m_ahead_of_legacy.clear();
  m_captures.clear();
}

cpu::Ticket Streams::submit(Stream& stream, Operation operation, std::vector<cpu::Ticket> after) {
  if (!operation.work.empty()) {
    stream.ends_in_kernel = operation.type == NodeType::kernel;
    std::vector<std::uint64_t> overtaken = std::exchange(stream.overtakes, {});
    if (auto* launch = std::get_if<cpu::Launch>(&operation.work.front()))
      launch->overtakes = std::move(overtaken);
  }
  if (const auto capture = stream.capture.lock()) {
    require(!capture->invalidated, Error::capture_invalidated);
    stream.captured_last = {m_graphs.at(capture->graph).add(std::move(operation), stream.captured_last)};
    return nullptr;
  }
  if (&stream == &m_legacy) {
    forbid_implicit_wait();
    for (auto& [queue, ticket] : m_ahead_of_legacy) after.push_back(std::move(ticket));
    m_ahead_of_legacy.clear();
  } else if (stream.is_blocking) {
    after.push_back(m_legacy.last);
  }
  stream.last =
      m_work_queue.enqueue(std::move(operation.work), stream.queue, std::move(after), operation.call);
  if (&stream != &m_legacy && stream.is_blocking) m_ahead_of_legacy[stream.queue] = stream.last;
  return stream.last;
}

void Streams::record(Event& event, Stream& stream, const cpu::HostCall& call) {
  const auto capture = stream.capture.lock();
  require(!capture || !capture->invalidated, Error::capture_invalidated);
  event.record = capture ? nullptr : submit(stream, {.call = call});
  event.captured = capture != nullptr;
  event.is_programmatic = false;
  event.capture = capture;
  event.captured_last = stream.captured_last;
}

void Streams::record_all_work(Event& event, const cpu::HostCall& call) {
  forbid_during_any_capture();
  event = {event.is_timed, submit_after_all(cpu::Marker{}, call)};
}

cpu::Ticket Streams::submit_after_all(cpu::Work work, const cpu::HostCall& call) {
  std::vector<cpu::Ticket> after{m_legacy.last};
  for (const auto& [handle, stream] : m_streams) after.push_back(stream.last);
  after.insert(after.end(), m_of_destroyed.begin(), m_of_destroyed.end());
  return m_work_queue.enqueue({std::move(work)}, m_queue_after_all, std::move(after), call);
}

void Streams::destroy(StreamId handle) {
  std::erase_if(m_of_destroyed, cpu::Device::has_ended);
  if (const cpu::Ticket& last = m_streams.at(handle).last) m_of_destroyed.push_back(last);
  m_streams.erase(handle);
}

void Streams::wait_for(const Event& event, Stream& stream, const cpu::HostCall& call) {
  const auto mine = stream.capture.lock();
  if (!event.captured) {
    // An event that was never recorded takes its turn too, or a trial's schedule would depend on the last.
    if (!event.record && mine) return;
    if (mine) invalidate(*mine, Error::capture_isolation);
    submit(stream, {.call = call}, {event.record});
    if (event.is_programmatic) stream.overtakes.push_back(cpu::Device::id_of(event.record));
    return;
  }
  const auto theirs = event.capture.lock();
  require(theirs != nullptr);
  if (&stream == &m_legacy) invalidate(*theirs, Error::capture_implicit);
  if (mine && mine != theirs) invalidate(*mine, Error::capture_merge);
  if (!mine) stream.captured_last.clear();
  stream.capture = theirs;
  stream.ends_in_kernel = true;  // It may, by this edge.
  stream.capture_after(event.captured_last);
}

void Streams::add_event_node(NodeType type, EventId event, Stream& stream, const cpu::HostCall& call) {
  m_events.at(event);
  require(!stream.capture.expired(), Error::illegal_state);
  submit(stream, {.type = type, .call = call, .event = event});
}

std::vector<cpu::Ticket> Streams::outstanding(StreamId id) {
  Stream& stream = at(id);
  if (const auto capture = stream.capture.lock()) invalidate(*capture, Error::capture_unsupported);
  std::vector<cpu::Ticket> tickets;
  if (stream.last) tickets.push_back(stream.last);
  if (&stream == &m_legacy) {
    forbid_implicit_wait();
    for (const auto& [queue, ticket] : m_ahead_of_legacy) tickets.push_back(ticket);
  }
  forbid_during_capture();
  return tickets;
}

std::vector<cpu::Ticket> Streams::outstanding(EventId id) {
  const Event& event = m_events.at(id);
  if (const auto capture = event.capture.lock()) invalidate(*capture, Error::captured_event);
  require(!event.captured);
  forbid_during_capture();
  return event.record ? std::vector{event.record} : std::vector<cpu::Ticket>{};
}

void Streams::synchronize(StreamId id) {
  const std::uint64_t queue = at(id).queue;
  const std::vector<cpu::Ticket> tickets = outstanding(id);
  for (const cpu::Ticket& ticket : tickets) m_work_queue.synchronize(ticket);
  // Another thread may have added to the stream meanwhile.
  const auto ahead = m_ahead_of_legacy.find(queue);
  if (ahead != m_ahead_of_legacy.end() && std::ranges::count(tickets, ahead->second) != 0)
    m_ahead_of_legacy.erase(ahead);
}

void Streams::synchronize(EventId id) {
  for (const cpu::Ticket& ticket : outstanding(id)) m_work_queue.synchronize(ticket);
}

float Streams::elapsed_milliseconds(EventId start, EventId end) {
  std::vector<cpu::Ticket> records;
  for (const EventId id : {start, end}) {
    const Event& event = m_events.at(id);
    require(event.record && event.is_timed, Error::invalid_handle);
    records.push_back(event.record);
  }
  require(m_work_queue.query(records), Error::not_ready);
  const auto nanoseconds = static_cast<std::int64_t>(cpu::Device::end_nanoseconds(records[1]) -
                                                     cpu::Device::end_nanoseconds(records[0]));
  return static_cast<float>(nanoseconds) * 1e-6F;
}

void Streams::synchronize_device() {
  m_work_queue.synchronize(nullptr);
  m_ahead_of_legacy.clear();
}

void Streams::begin_capture(Stream& stream, CaptureMode mode) {
  require(&stream != &m_legacy, Error::capture_unsupported);
  require(stream.capture.expired(), Error::illegal_state);
  stream.captured_last.clear();
  stream.capture = m_captures.emplace_back(
      std::make_shared<Capture>(Capture{m_graphs.add({}), &stream, mode, std::this_thread::get_id()}));
}

void Streams::begin_capture(Stream& stream, CaptureMode mode, GraphId graph, const Nodes& after) {
  for (NodeId node : after) m_graphs.at(graph).at(node);
  const auto& nodes = m_graphs.at(graph).nodes();
  begin_capture(stream, mode);
  Capture& capture = *m_captures.back();
  m_graphs.erase(std::exchange(capture.graph, graph));
  capture.owns_graph = false;
  for (const auto& [handle, node] : nodes) capture.dropped.push_back(handle);
  stream.capture_after(after);
}

GraphId Streams::end_capture(Stream& stream) {
  const auto capture = stream.capture.lock();
  require(capture != nullptr, Error::illegal_state);
  if (capture->origin != &stream) invalidate(*capture, Error::capture_unmatched);
  require(capture->mode == CaptureMode::relaxed || capture->thread == std::this_thread::get_id(),
          Error::capture_wrong_thread);
  m_captures.remove(capture);
  stream.capture_after(capture->dropped);
  if (!capture->invalidated && m_graphs.at(capture->graph).ends_in(stream.captured_last))
    return capture->graph;
  if (capture->owns_graph) m_graphs.erase(capture->graph);
  throw Refusal{capture->invalidated ? Error::capture_invalidated : Error::capture_unjoined};
}

CaptureMode& Streams::thread_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::global;
  return mode;
}

void Streams::forbid_during_capture() {
  if (thread_capture_mode() == CaptureMode::relaxed) return;
  for (const auto& capture : m_captures) {
    const bool forbids =
        capture->thread == std::this_thread::get_id()
            ? capture->mode != CaptureMode::relaxed
            : capture->mode == CaptureMode::global && thread_capture_mode() == CaptureMode::global;
    if (forbids) invalidate(*capture, Error::capture_unsupported);
  }
}

void Streams::forbid_during_any_capture() {
  for (const auto& capture : m_captures) capture->invalidated = true;
  require(m_captures.empty(), Error::capture_unsupported);
}

std::shared_ptr<Capture> Streams::blocking_capture() {
  if (m_captures.empty()) return nullptr;
  for (const auto& [handle, stream] : m_streams) {
    if (stream.is_blocking && !stream.capture.expired()) return stream.capture.lock();
  }
  return nullptr;
}

void Streams::forbid_implicit_wait() {
  if (const auto capture = blocking_capture()) invalidate(*capture, Error::capture_implicit);
}

std::shared_ptr<Capture> Streams::capture_of(const Stream& stream) {
  require(&stream != &m_legacy || !blocking_capture(), Error::capture_implicit);
  return stream.capture.lock();
}

}  // namespace heisen::context
