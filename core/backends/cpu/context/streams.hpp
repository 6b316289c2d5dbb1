// Streams, events and stream capture, in terms of the device's queues and tickets.
#pragma once

#include <list>
#include <thread>

#include "backends/cpu/context/graph.hpp"
#include "backends/cpu/context/work_queue.hpp"

namespace heisen::context {

struct Stream;

inline constexpr int least_priority = 0, greatest_priority = -5;

/// The numbers are CUDA's.
enum class CaptureMode : std::uint8_t { global, thread_local_only, relaxed };

struct Capture {
  GraphId graph{};
  const Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::global;
  std::thread::id thread{};
  bool invalidated = false;
  bool owns_graph = true;
  Nodes dropped{};  ///< The program took them out of a stream's dependencies, so they need no join.
};

struct Stream {
  std::uint64_t queue = 0;
  bool is_blocking = true;      ///< It is ordered with the legacy stream.
  bool ends_in_kernel = false;  ///< Markers aside.
  int priority = 0;             ///< Only a hint on a real device, so it orders nothing here.
  cpu::Ticket last{};
  std::weak_ptr<Capture> capture{};  ///< Expires when the capture ends.
  std::vector<std::uint64_t>
      overtakes{};  ///< For its next kernel: the launches whose programmatic events it has waited for.
  Nodes captured_last{};

  /// What is captured next comes after these nodes too.
  void capture_after(const Nodes& nodes);
  /// And after these alone.
  void capture_only_after(const Nodes& nodes);
};

struct Event {
  bool is_timed = true;
  cpu::Ticket record{};
  bool captured = false;         ///< Its last record was in a capture.
  bool is_programmatic = false;  ///< Its record is a launch, which a kernel that waits for it may overtake.
  std::weak_ptr<Capture> capture{};
  Nodes captured_last{};
};

class Streams {
 public:
  Streams(WorkQueue& work_queue, GraphTable& graphs);

  StreamId create(bool is_blocking, int priority);
  void destroy(StreamId handle);
  Stream& at(StreamId handle);
  bool exists(StreamId handle);
  HandleTable<EventId, Event, Error::invalid_handle>& events() { return m_events; }
  /// No other process can get hold of an event, so one that is meant for sharing is like any other.
  EventId create_event(bool is_timed, bool is_for_sharing);
  void forget_all();

  /// Enqueues the operation, or captures it and returns null.
  cpu::Ticket submit(Stream& stream, Operation operation, std::vector<cpu::Ticket> after = {});
  void record(Event& event, Stream& stream, const cpu::HostCall& call);
  /// The event comes after all work so far, in every stream.
  void record_all_work(Event& event, const cpu::HostCall& call);
  /// So does this work, which belongs to no stream.
  cpu::Ticket submit_after_all(cpu::Work work, const cpu::HostCall& call);
  void wait_for(const Event& event, Stream& stream, const cpu::HostCall& call);
  /// Captures a record or a wait that stays one in the graph, and does not become an edge.
  void add_event_node(NodeType type, EventId event, Stream& stream, const cpu::HostCall& call);

  void synchronize(StreamId id);
  void synchronize(EventId id);
  /// Error::none or Error::not_ready.
  template <class StreamOrEvent>
  Error query(StreamOrEvent id) {
    return m_work_queue.query(outstanding(id)) ? Error::none : Error::not_ready;
  }
  void synchronize_device();
  float elapsed_milliseconds(EventId start, EventId end);

  void begin_capture(Stream& stream, CaptureMode mode);
  /// The same into a graph that exists, after some of its nodes.
  void begin_capture(Stream& stream, CaptureMode mode, GraphId graph, const Nodes& after);
  GraphId end_capture(Stream& stream);
  /// Null when the stream is not capturing.
  std::shared_ptr<Capture> capture_of(const Stream& stream);
  /// Refuses a call that could wait for the device, as the capture modes say.
  void forbid_during_capture();
  /// Refuses one that waits for all streams, whatever the modes.
  void forbid_during_any_capture();
  static CaptureMode& thread_capture_mode();

 private:
  /// The work that the host must see end before the stream, or the event, counts as done.
  std::vector<cpu::Ticket> outstanding(StreamId id);
  std::vector<cpu::Ticket> outstanding(EventId id);
  /// One that the legacy stream would have to wait for; else null.
  std::shared_ptr<Capture> blocking_capture();
  void forbid_implicit_wait();

  WorkQueue& m_work_queue;
  GraphTable& m_graphs;
  Stream m_legacy;
  std::uint64_t m_queue_after_all = m_work_queue.new_queue();
  HandleTable<StreamId, Stream, Error::invalid_handle> m_streams;
  HandleTable<EventId, Event, Error::invalid_handle> m_events;
  /// By queue, the last work of each blocking stream that the legacy stream has not yet waited for.
  std::map<std::uint64_t, cpu::Ticket> m_ahead_of_legacy;
  std::vector<cpu::Ticket> m_of_destroyed;  ///< The last work of streams that are gone, until it has ended.
  std::list<std::shared_ptr<Capture>> m_captures;
};

}  // namespace heisen::context
