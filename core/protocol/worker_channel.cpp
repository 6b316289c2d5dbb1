#include "protocol/worker_channel.hpp"

#include <sys/socket.h>

#include <array>

#include "protocol/messages_json.hpp"
#include "protocol/result_json.hpp"

namespace heisen::protocol {

static void transfer(const json::Node& node, Job& job) {
  node.field("plugin", job.plugin);
  node.field("variant", job.variant);
  node.field("parameters", job.parameters);
  node.field("settings", job.settings);
  node.field("first_trial", job.first_trial);
  node.field("trials", job.trials);
  node.field("mixes_memory", job.mixes_memory);
}

static void transfer(const json::Node& node, Request& request) {
  node.field("describe", request.describe);
  node.field("job", request.job);
}

static void transfer(const json::Node& node, Piece& piece) {
  transfer_counts(node, piece);
  node.field("points", piece.points);
}

static void transfer(const json::Node& node, Reply& reply) {
  node.field("backend", reply.backend);
  node.field("scenario", reply.scenario);
  node.field("piece", reply.piece);
  node.field("error", reply.error);
  node.field("last", reply.last);
}

void Channel::send(const Request& request) { send_line(json::write(request)); }
void Channel::send(const Reply& reply) { send_line(json::write(reply)); }

std::optional<Request> Channel::receive_request() {
  const auto line = next_line(0);
  return line ? std::optional(json::read<Request>(*line)) : std::nullopt;
}

std::optional<Reply> Channel::poll_reply() {
  const auto line = next_line(MSG_DONTWAIT);
  return line ? std::optional(json::read<Reply>(*line)) : std::nullopt;
}

void Channel::send_line(std::string line) {
  line += '\n';
  for (std::string_view left = line; !left.empty();) {
    const ssize_t sent = ::send(m_socket.get(), left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) left.remove_prefix(sent);
  }
}

std::optional<std::string> Channel::next_line(int flags) {
  std::size_t end = 0;
  while ((end = m_received.find('\n')) == std::string::npos) {
    std::array<char, 16384> block;
    const ssize_t got = recv(m_socket.get(), block.data(), block.size(), flags);
    if (got > 0) m_received.append(block.data(), got);
    if (got > 0 || (got < 0 && errno == EINTR)) continue;
    m_closed = got == 0 || errno != EAGAIN;
    return std::nullopt;
  }
  std::string line = m_received.substr(0, end);
  m_received.erase(0, end + 1);
  return line;
}

}  // namespace heisen::protocol
