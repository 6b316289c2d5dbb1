// What the engine and a worker say to each other: one line of JSON a message, over a socket.
#pragma once

#include <optional>
#include <string>

#include "heisen/catalogue.hpp"
#include "protocol/messages.hpp"
#include "protocol/records.hpp"
#include "support/os/files.hpp"

namespace heisen::protocol {

/// The worker's end of the socket.
inline constexpr int worker_descriptor = 3;

/// Some consecutive trials of one variant.
struct Job {
  std::string plugin{};
  std::uint32_t variant = 0;  ///< An index into the scenario's variants.
  std::vector<ParameterValue> parameters{};
  protocol::BackendSettings settings{};
  std::uint64_t first_trial = 0;
  std::uint64_t trials = 0;
  bool mixes_memory = false;  ///< A trial's number says whether it has weak memory, and not the settings.
};

/// With neither field, it asks about the back end.
struct Request {
  std::optional<std::string> describe{};  ///< A plugin.
  std::optional<Job> job{};
};

/// The trials of a job that have ended since its last reply. Only their counts and evidence are set.
struct Piece : VariantResult {
  std::vector<protocol::HoldPoint> points{};
};

struct Reply {
  std::optional<protocol::BackendInfo> backend{};
  std::optional<ScenarioInfo> scenario{};
  std::optional<Piece> piece{};
  std::string error{};  ///< Why the request could not be met.
  bool last = true;     ///< A job is answered by a run of pieces.
};

class Channel {
 public:
  explicit Channel(os::Descriptor socket) : m_socket(std::move(socket)) {}

  /// A message to a peer that has gone is dropped; the next read shows that.
  void send(const Request& request);
  void send(const Reply& reply);

  /// Waits for the next request. Empty once the engine has gone.
  std::optional<Request> receive_request();
  /// A reply that has arrived in full, if there is one.
  std::optional<Reply> poll_reply();

  /// To wait on; negative once the peer has closed its end.
  int descriptor() const { return m_closed ? -1 : m_socket.get(); }

 private:
  void send_line(std::string line);
  std::optional<std::string> next_line(int flags);

  os::Descriptor m_socket;
  std::string m_received;
  bool m_closed = false;
};

}  // namespace heisen::protocol
