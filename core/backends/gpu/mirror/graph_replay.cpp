#include "backends/gpu/mirror/graph_replay.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::mirror {
namespace {

constexpr std::size_t most_bytes_moved = 8 << 20, most_pages_kept = 16'384;

class Replay {
 public:
  Replay(Replica& replica, Launcher& launcher) : m_replica(replica), m_launcher(launcher) {}

  /// Each says whether the private copy now holds what the node would leave. `is_exact` says so of its
  /// ancestors.
  bool run(const Graph::Node& node, const std::optional<Allowance>& allowance, Stream branch,
           const cpu::HostCall& call, bool is_exact, Outcome& outcome) {
    if (m_replica.memory.pages_used() > most_pages_kept) {
      m_replica.memory.close();
      m_is_spoilt = true;
    }
    is_exact &= !m_is_spoilt;
    if (const auto* request = std::get_if<Request>(&node.work))
      return launch(*request, allowance, branch, call, is_exact, outcome);
    const bool is_done = transfer(node, branch, call, is_exact);
    outcome.findings = m_replica.take_findings();
    return is_exact && is_done;
  }

 private:
  bool launch(Request request, const std::optional<Allowance>& allowance, Stream branch,
              const cpu::HostCall& call, bool is_exact, Outcome& outcome) {
    if (!allowance || (!is_exact && request.subject->traits.is_steered_by_data)) {
      if (allowance) outcome.because = "its path depends on what earlier nodes of its graph write";
      m_launcher.pass(*request.subject, branch);
      return false;
    }
    request.call = call;
    outcome = m_launcher.mirror(request, *allowance, branch, std::exchange(m_is_fresh, false));
    // Writes that stopped half way, or that no real run makes, may lie where other branches look.
    m_is_spoilt |= outcome.reach == Outcome::Reach::none;
    return is_exact && outcome.reach == Outcome::Reach::whole;
  }

  bool transfer(const Graph::Node& node, Stream branch, const cpu::HostCall& call, bool moves_bytes) {
    Memory& memory = m_replica.memory;
    if (std::holds_alternative<Graph::Nothing>(node.work)) return true;
    m_is_fresh = false;
    if (const auto* copy = std::get_if<Graph::Copy>(&node.work)) {
      m_replica.transfer(branch, cpu::Copy{copy->to, copy->from, copy->bytes}, call);
      Unwritten::define(m_replica.span_of(copy->to, copy->bytes));
      const std::byte* from = moves_bytes ? bytes_of({copy->from, copy->bytes}) : nullptr;
      std::byte* to = from != nullptr ? bytes_of({copy->to, copy->bytes}) : nullptr;
      if (to != nullptr) std::memmove(to, from, copy->bytes);
      return to != nullptr;
    }
    if (const auto* fill = std::get_if<Graph::Fill>(&node.work)) {
      m_replica.transfer(branch, cpu::Fill{fill->to.start, fill->to.bytes}, call);
      Unwritten::define(m_replica.span_of(fill->to.start, fill->to.bytes));
      std::byte* to = moves_bytes ? bytes_of(fill->to) : nullptr;
      for (std::size_t done = 0; to != nullptr && done < fill->to.bytes; done += fill->element_bytes)
        std::memcpy(to + done, &fill->pattern, fill->element_bytes);
      return to != nullptr;
    }
    if (const auto* allocate = std::get_if<Graph::Allocate>(&node.work);
        allocate && allocate->range.bytes != 0) {
      memory.add(allocate->range, 0, Piece::Source::graph, call);
      m_replica.transfer(branch, cpu::Acquire{allocate->range.start}, call);
      return true;
    }
    if (const auto* free = std::get_if<Graph::Free>(&node.work)) {
      Piece* piece = memory.find(free->address);
      if (piece == nullptr || piece->source != Piece::Source::graph || piece->freed) return true;
      m_replica.transfer(branch, cpu::Release{piece->base}, call);
      memory.free(*piece, call);
      return true;
    }
    m_replica.unwritten.define_all();
    return false;
  }

  /// In the private copy; null when they cannot be had.
  std::byte* bytes_of(const Range& range) {
    Memory& memory = m_replica.memory;
    if (range.bytes == 0 || range.bytes > most_bytes_moved) return nullptr;
    memory.page_limit = memory.pages_used() + most_pages_kept;
    memory.tensor_maps = nullptr;
    try {
      cpu::Allocation* piece = memory.owner(range.start);
      if (piece == nullptr || piece->freed || range.start < piece->base ||
          range.end() > piece->base + piece->bytes)
        return nullptr;
      piece->touch(range.start - piece->base, range.bytes);
      return piece->data + (range.start - piece->base);
    } catch (const Inexact&) {
      return nullptr;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  Replica& m_replica;
  Launcher& m_launcher;
  bool m_is_fresh = true, m_is_spoilt = false;
};

}  // namespace

std::vector<Outcome> replay_graph(Replica& replica, Launcher& launcher, const Graph& graph,
                                  const Choices& choices, Stream stream, const cpu::HostCall& call) {
  struct Done {
    cpu::Ticket ticket{};
    Stream branch{};
    bool is_exact = false, is_continued = false;
  };
  const cpu::Ticket start = replica.order.mark(stream, {graph.last_replay});
  Replay replay(replica, launcher);
  std::vector<Done> done(graph.nodes.size());
  std::vector<Outcome> outcomes(graph.nodes.size());
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Graph::Node& node = graph.nodes[index];
    Stream branch = replica.order.new_branch();
    std::vector<cpu::Ticket> after{start};
    bool is_exact = true, has_branch = false;
    for (const std::size_t earlier : node.after) {
      after.push_back(done[earlier].ticket);
      is_exact &= done[earlier].is_exact;
      if (has_branch || done[earlier].is_continued) continue;
      branch = done[earlier].branch;
      has_branch = done[earlier].is_continued = true;
    }
    replica.order.mark(branch, std::move(after));
    is_exact = replay.run(node, choices[index], branch, node.call.stack.depth != 0 ? node.call : call,
                          is_exact, outcomes[index]);
    done[index] = {replica.order.mark(branch), branch, is_exact};
  }
  std::vector<cpu::Ticket> ends;
  for (const Done& node : done) {
    if (node.is_continued) continue;
    ends.push_back(node.ticket);
    replica.order.join(node.branch, stream);
  }
  replica.order.mark(stream, std::move(ends));
  replica.unwritten.define_all();
  replica.memory.close();
  return outcomes;
}

}  // namespace heisen::mirror
