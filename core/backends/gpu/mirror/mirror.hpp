// The mirror: exact checks of a program that runs on a GPU.
//
// Algorithm. Before a chosen launch (sampler.hpp), once the work ahead of it has ended, some of its blocks
// (blocks.hpp) run on the CPU executor with every detector on. They read the device's memory and write a
// private copy (memory.hpp). CUDA lets any block run before the others have begun, so this is the start of an
// execution that it permits, and what is found in it is true. That fails only where blocks wait for each
// other. Those are tried as a prefix of the grid, then whole, and are otherwise not mirrored (waits.hpp,
// launcher.hpp). All the program's other calls only take their place in an order (order.hpp), by which the
// race detector judges mirrored accesses and copies against each other.
//
// Deviations from the CPU back end. A fault that would end a real launch is reported only if it does
// (warden.hpp). Memory is undefined only while no unmirrored work may have written it (unwritten.hpp).
//
// Blind spots. Blocks and launches that are not chosen, the host's own accesses, and races with libraries'
// kernels. docs/mirror.md has the list for users.
//
// One thread at a time may call it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/common/launch_limits.hpp"
#include "backends/gpu/mirror/graph.hpp"
#include "backends/gpu/mirror/source.hpp"
#include "backends/gpu/mirror/stream.hpp"
#include "backends/gpu/mirror/tensor_maps.hpp"

namespace heisen::mirror {

/// A call that has been accepted. Its stack is taken only if a finding may come to name it.
struct Call {
  const char* name = "";
  Stream stream{};
  bool is_blocking = false;  ///< It is not one of the asynchronous forms.
};

class Mirror {
 public:
  Mirror(RealDevice& device, const protocol::BackendSettings& settings);
  ~Mirror();
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  /// For when a context has gone. All subjects and graphs end with it.
  void reset();

  void decode(const Source& source, Subject& subject);
  TensorMaps& tensor_maps();

  // A launch is described, may be chosen, and is then either mirrored or passed.

  /// It has no kernel when the executor could not take its shape.
  cpu::Launch describe(const Subject& subject, common::LaunchShape shape, bool may_start_early,
                       void* const* arguments) const;
  /// `place` tells apart the lines and streams that launch it.
  std::optional<Allowance> choose(Subject& subject, const cpu::Launch& launch, std::uint64_t place);
  /// The work ahead of it must have ended. If the subject draws, so must all other.
  Outcome mirror(const Request& request, const Allowance& allowance, Stream stream);
  void pass(const Subject& subject, Stream stream);
  /// The device has refused what was last mirrored.
  void retract();

  /// Likewise. Empty when no node is chosen.
  Choices choose(Graph& graph);
  std::vector<Outcome> mirror(Graph& graph, const Choices& choices, Stream stream);
  void pass(Graph& graph, Stream stream);

  /// Whether work in flight may be waiting for the program's next call. The device must then be seen to be
  /// idle before anything is mirrored.
  bool may_be_stuck() const;
  void device_was_idle();
  /// Whether the host has waited for all the work.
  bool is_all_awaited() const;

  // The program's other calls: transfers.cpp.

  /// `band` bytes on either side are its guard. A stream-ordered allocation has a stream.
  void allocate(const Range& range, std::size_t band, std::optional<std::uint8_t> poison,
                cpu::MemoryKind kind, const cpu::HostCall& call, std::optional<Stream> stream);
  void free(Address address, const Call& call);
  void copy(Address to, Address from, std::size_t bytes, const Call& call);
  void fill(const Range& range, const Call& call);
  /// Work that may write anything.
  void pass(const Call& call);
  /// The same, if it may also wait for the host or other streams, or signal them.
  void pass_signal(Stream stream);
  /// Something outside the process may write its memory from now on.
  void share_memory();
  /// What these calls have shown since the last time.
  std::vector<Diagnosis> take_findings();

  void record(Event event, Stream stream);
  void wait(Stream stream, Event event);
  void forget(Event event);
  void host_waited(Stream stream);
  void host_waited(Event event);
  void host_waited_for_all();

 private:
  struct Parts;

  RealDevice& m_device;
  protocol::BackendSettings m_settings;
  Sampler m_sampler;
  TensorMaps m_maps;
  std::unique_ptr<Parts> m_parts;
};

}  // namespace heisen::mirror
