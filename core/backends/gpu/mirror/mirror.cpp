#include "backends/gpu/mirror/mirror.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/routine.hpp"
#include "backends/cpu/device/model.hpp"
#include "backends/gpu/mirror/graph_replay.hpp"
#include "backends/gpu/mirror/parts.hpp"
#include "protocol/plan.hpp"

namespace heisen::mirror {

Mirror::Mirror(RealDevice& device, const protocol::BackendSettings& settings)
    : m_device(device),
      m_settings(settings),
      m_sampler(settings.mirror == protocol::Mirroring::all, settings.step_budget),
      m_parts(std::make_unique<Parts>(*this)) {}

Mirror::~Mirror() = default;

void Mirror::reset() { m_parts = std::make_unique<Parts>(*this); }

void Mirror::decode(const Source& source, Subject& subject) { m_parts->code.decode(source, subject); }

TensorMaps& Mirror::tensor_maps() { return m_maps; }

cpu::Launch Mirror::describe(const Subject& subject, common::LaunchShape shape, bool may_start_early,
                             void* const* arguments) const {
  const cpu::KernelInfo& kernel = subject.kernel->info;
  if (!shape.cluster && kernel.required_cluster[0] != 0) shape.cluster = kernel.required_cluster;
  if (kernel.grid_counts_clusters && common::volume(shape.block) == 1) shape.block = kernel.required_block;
  const cpu::Extent cluster = shape.cluster.value_or(cpu::Extent{1, 1, 1});
  for (std::size_t axis = 0; axis < cluster.size(); ++axis) {
    if (kernel.grid_counts_clusters) shape.grid[axis] *= cluster[axis];
    if (cluster[axis] == 0 || cluster[axis] > cpu::model::cluster_blocks ||
        shape.grid[axis] % cluster[axis] != 0 || shape.block[axis] > cpu::model::block_extent[axis] ||
        shape.grid[axis] > cpu::model::grid_extent[axis])
      return {};
  }
  const std::uint64_t threads = common::volume(shape.block);
  if (common::volume(shape.grid) == 0 || threads == 0 || threads > cpu::model::threads_per_block ||
      common::volume(cluster) > cpu::model::cluster_blocks ||
      shape.dynamic_shared_bytes + kernel.static_shared_bytes > cpu::model::shared_per_block_opt_in)
    return {};
  cpu::Launch launch{.kernel = subject.kernel,
                     .grid = shape.grid,
                     .block = shape.block,
                     .dynamic_shared_bytes = static_cast<std::uint32_t>(shape.dynamic_shared_bytes),
                     .cooperative = shape.cooperative,
                     // Code for older devices has no way to wait, and libraries pass the attribute to it too.
                     .starts_early = may_start_early && kernel.architecture >= cpu::model::architecture,
                     .cluster = cluster,
                     .names_cluster = shape.cluster.has_value()};

  launch.parameters.resize(kernel.parameter_bytes);
  for (const auto& [offset, bytes] : kernel.parameters)
    std::memcpy(launch.parameters.data() + offset, *arguments++, bytes);
  if (launch.kernel->features.bulk_copies) m_maps.translate(launch.parameters, 0);
  return launch;
}

std::optional<Allowance> Mirror::choose(Subject& subject, const cpu::Launch& launch, std::uint64_t place) {
  // Any word of the parameters may be a pointer: to memory that lives, that is freed, or that is not known.
  constexpr std::size_t most_bytes = 256;
  const std::size_t bytes = std::min(launch.parameters.size(), most_bytes);
  for (std::size_t offset = 0; offset + sizeof(Address) <= bytes; offset += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &launch.parameters[offset], sizeof word);
    const Piece* piece = m_parts->replica.memory.find(word);
    place = protocol::mix(place, piece == nullptr ? 0 : piece->freed ? 1 : 2);
  }
  return m_sampler.choose(subject.share, launch, place);
}

Outcome Mirror::mirror(const Request& request, const Allowance& allowance, Stream stream) {
  Outcome outcome = m_parts->launcher.mirror(request, allowance, stream, true);
  m_parts->replica.memory.close();
  m_parts->transfers_left += Parts::transfers_for_a_launch;
  if (m_parts->shares_memory) m_parts->replica.unwritten.define_all();
  return outcome;
}

void Mirror::pass(const Subject& subject, Stream stream) { m_parts->launcher.pass(subject, stream); }

void Mirror::retract() {
  m_parts->replica.memory.forget_accesses();
  m_parts->replica.unwritten.define_all();
}

Choices Mirror::choose(Graph& graph) {
  if (!is_milestone(++graph.replays) && !m_sampler.takes_all()) return {};
  Choices choices(graph.nodes.size());
  bool has_any = false;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const auto* request = std::get_if<Request>(&graph.nodes[index].work);
    if (request == nullptr || request->launch.kernel == nullptr) continue;
    choices[index] = choose(*request->subject, request->launch, 0);
    has_any |= choices[index].has_value();
  }
  return has_any ? choices : Choices{};
}

std::vector<Outcome> Mirror::mirror(Graph& graph, const Choices& choices, Stream stream) {
  if (graph.has_hidden_order) pass_signal(stream);
  std::vector<Outcome> outcomes = replay_graph(m_parts->replica, m_parts->launcher, graph, choices, stream,
                                               {"cuGraphLaunch", findings::HostStack::capture()});
  m_parts->transfers_left += Parts::transfers_for_a_launch;
  pass(graph, stream);
  return outcomes;
}

void Mirror::pass(Graph& graph, Stream stream) {
  Order& order = m_parts->replica.order;
  Subject whole{.ends_alone = true};
  for (const Graph::Node& node : graph.nodes) {
    if (const auto* request = std::get_if<Request>(&node.work)) {
      const Subject& subject = *request->subject;
      whole.traits.listens |= subject.traits.listens;
      whole.traits.signals |= subject.traits.signals;
      whole.ends_alone &= subject.ends_alone || !subject.traits.listens;
    }
  }
  pass(whole, stream);
  if (graph.has_hidden_order) {
    pass_signal(stream);
    order.forget_events();
  }
  // Launches of one graph never overlap.
  graph.last_replay = order.mark(stream, {graph.last_replay});
}

bool Mirror::may_be_stuck() const {
  return m_parts->launcher.may_be_stuck && m_parts->replica.order.is_entangled();
}

bool Mirror::is_all_awaited() const { return m_parts->replica.order.is_all_awaited() && !may_be_stuck(); }

void Mirror::device_was_idle() { m_parts->launcher.may_be_stuck = false; }

}  // namespace heisen::mirror
