#include "backends/gpu/interpose/mirroring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace heisen::gpu {
namespace {

using namespace std::chrono_literals;

/// Work that may be waiting for the program's next call may also give up, so it gets little time to end.
constexpr auto patience_if_stuck = 100ms, patience_after_failure = 2ms;

}  // namespace

Mirroring::Mirroring(common::Journal& journal, Program& program, Allocations& allocations, Provoker& provoker,
                     const protocol::BackendSettings& settings)
    : m_journal(journal),
      m_provoker(provoker),
      m_device(allocations),
      m_mirror(m_device, settings),
      m_subjects(m_mirror, program, settings),
      m_reader(m_subjects, program, provoker),
      m_patience(settings.mirror == protocol::Mirroring::all ? 20s : 3s) {}

std::optional<std::string> Mirroring::settle(SessionLock& lock, CUstream stream, bool needs_idle_device) {
  if (m_mirror.is_all_awaited()) m_has_waited_in_vain = false;
  const bool may_be_stuck = m_mirror.may_be_stuck(), is_for_all = may_be_stuck || needs_idle_device;
  if (is_for_all && m_captures != 0) return "another stream was in capture";
  const std::uint64_t contexts_ended = m_contexts_ended;
  const CUresult result = MirroredDevice::wait(lock, is_for_all ? std::nullopt : std::optional(stream),
                                               m_has_waited_in_vain ? patience_after_failure
                                               : may_be_stuck       ? patience_if_stuck
                                                                    : m_patience);
  m_has_waited_in_vain = result == CUDA_ERROR_NOT_READY;
  if (contexts_ended != m_contexts_ended) throw std::runtime_error("a context ended during a launch");
  if (m_has_waited_in_vain) return "earlier work had not ended";
  if (result != CUDA_SUCCESS) return "the device gave " + error_name(result);
  if (is_for_all) m_mirror.device_was_idle();
  return std::nullopt;
}

Mirroring::Pending Mirroring::before_launch(SessionLock& lock, const std::shared_ptr<Kernel>& kernel,
                                            const Launch& launch, bool is_checked) {
  if (current_context() == nullptr) return {};
  const OwnCalls own_calls;
  CUstream stream = launch.config.hStream;
  Subjects::Entry& subject = m_subjects.of(kernel);
  if (is_capturing(stream)) return {};

  if (!is_checked) {
    m_mirror.pass(subject, identify(stream));
    return {};
  }

  Pending pending{{{subject.name, {.because = subject.traits.obstacle}}}};
  mirror::Outcome& outcome = pending.items.front().outcome;
  mirror::Request request = m_subjects.describe(subject, launch);
  if (request.launch.kernel != nullptr) {
    const std::uint64_t place =
        protocol::mix(cpu::address_of(launch.caller.chevrons), cpu::address_of(stream));
    const std::optional<mirror::Allowance> allowance = m_mirror.choose(subject, request.launch, place);
    if (subject.share.has_lacked_time && subject.share.mirrors == 0)
      outcome.because = "the mirror had used up its time";
    if (allowance) {
      outcome.because = settle(lock, stream, subject.traits.draws).value_or("");
      pending.was_mirrored = outcome.because.empty();
    }
    if (pending.was_mirrored) {
      request.call = {"launch", launch.caller.stack()};
      request.resident_blocks = Subjects::resident_blocks(subject, request.launch);
      outcome = m_mirror.mirror(request, *allowance, identify(stream));
      // Until it has ended, a wait would only keep it waiting.
      m_has_waited_in_vain = subject.traits.listens && !subject.ends_alone;
      return pending;
    }
    if (allowance) mirror::Sampler::charge_for_nothing(subject.share);
  }
  m_mirror.pass(subject, identify(stream));
  return pending;
}

Mirroring::Pending Mirroring::before_launch(SessionLock& lock, CUgraphExec executable, CUstream stream) {
  if (current_context() == nullptr) return {};
  const OwnCalls own_calls;
  if (is_capturing(stream)) return {};
  std::shared_ptr<ReadGraph>& known = m_graphs[executable];
  if (!known) (known = std::make_shared<ReadGraph>())->has_hidden_order = true;
  const std::shared_ptr<ReadGraph> graph = known;

  const bool is_as_read = !graph->was_changed && graph->context == current_context();
  const mirror::Choices choices = is_as_read ? m_mirror.choose(*graph) : mirror::Choices{};
  const auto draws = [](const mirror::Graph::Node& node) {
    const auto* request = std::get_if<mirror::Request>(&node.work);
    return request != nullptr && request->subject->traits.draws;
  };
  std::string because = is_as_read ? "" : "its graph was changed after it was instantiated";
  if (!choices.empty()) because = settle(lock, stream, std::ranges::any_of(graph->nodes, draws)).value_or("");

  Pending pending{.was_mirrored = !choices.empty() && because.empty()};
  std::vector<mirror::Outcome> outcomes;
  if (pending.was_mirrored) {
    outcomes = m_mirror.mirror(*graph, choices, identify(stream));
  } else {
    m_mirror.pass(*graph, identify(stream));
  }
  for (std::size_t index = 0; index < graph->nodes.size(); ++index) {
    const auto* request = std::get_if<mirror::Request>(&graph->nodes[index].work);
    if (request == nullptr && pending.was_mirrored) report(std::move(outcomes[index].findings));
    if (request == nullptr) continue;
    mirror::Outcome outcome = pending.was_mirrored ? std::move(outcomes[index]) : mirror::Outcome{};
    const mirror::Subject& subject = *request->subject;
    if (outcome.because.empty())
      outcome.because = subject.kernel != nullptr ? because : subject.traits.obstacle;
    const bool is_named = !outcome.because.empty();
    pending.items.push_back({is_named ? subject.name : "", std::move(outcome), graph->is_watched[index]});
  }
  return pending;
}

bool Mirroring::after_launch(SessionLock& lock, Pending& pending, CUstream stream, CUresult result) {
  if (result != CUDA_SUCCESS) {
    if (pending.was_mirrored) m_mirror.retract();
    return false;
  }
  bool may_fault = false;
  for (auto& [kernel, outcome, is_watched] : pending.items) {
    report(std::move(outcome.findings));
    may_fault |= outcome.may_fault;
  }
  bool has_faulted = false;
  if (may_fault) {
    m_journal.flush();
    const OwnCalls own_calls;
    has_faulted = device_fault(MirroredDevice::wait(lock, stream, m_patience)).has_value();
  }

  protocol::Coverage& coverage = m_journal.totals.coverage;
  bool is_explained = false;
  for (auto& [kernel, outcome, is_watched] : pending.items) {
    using enum mirror::Outcome::Reach;
    if (outcome.suspicion && has_faulted && !is_explained) report({*outcome.suspicion});
    if (outcome.suspicion && !has_faulted) {
      outcome.reach = none;
      outcome.because = "it came to a fault that the GPU did not";
    }
    is_explained |= has_faulted && outcome.may_fault;
    ++(outcome.reach == whole  ? coverage.whole
       : outcome.reach == part ? coverage.in_part
       : is_watched            ? coverage.watched
                               : coverage.uncovered);
    if (outcome.reach == part) {
      coverage.blocks_mirrored += outcome.blocks;
      coverage.blocks += outcome.blocks_in_grid;
    }
    if (!outcome.because.empty())
      m_journal.note(fmt::format("not mirrored: a launch of {}, because {}", kernel, outcome.because));
  }
  return is_explained;
}

void Mirroring::note_attributes(const Launch& launch, bool is_checked) {
  CUstream stream = launch.config.hStream;
  if (m_captures != 0 && is_capturing(stream))
    return m_reader.note_captured(stream, {"launch", launch.caller.stack()}, is_checked);
  for (const CUlaunchAttribute& attribute : launch.attributes()) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
      m_mirror.record(attribute.value.programmaticEvent.event, identify(stream));
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
      m_mirror.record(attribute.value.launchCompletionEvent.event, identify(stream));
  }
}

void Mirroring::report(std::vector<Diagnosis> findings) {
  for (Diagnosis& finding : findings) {
    m_provoker.note_overrun(finding);
    m_journal.add(std::move(finding));
  }
}

void Mirroring::enqueued(const char* name, CUstream stream, bool is_blocking,
                         const std::function<void(mirror::Mirror&, const mirror::Call&)>& note) {
  // A wait that is left out would make up races, so an unclear answer counts as no capture.
  if (CUstreamCaptureStatus status{};
      REAL(cuStreamIsCapturing)(stream, &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE) {
    if (*name != '\0') m_reader.note_captured(stream, {name, findings::HostStack::capture()}, true);
    return;
  }
  note(m_mirror, {name, identify(stream), is_blocking});
  report(m_mirror.take_findings());
}

void Mirroring::allocated(const Allocation& allocation, std::optional<std::uint8_t> poison,
                          std::optional<CUstream> stream) {
  const std::optional<mirror::Mapping> mapping = m_device.mapping_at(allocation.address);
  m_mirror.allocate({allocation.address, allocation.bytes}, allocation.band(), poison,
                    mapping ? mapping->kind : cpu::MemoryKind::device, {allocation.call, allocation.made_at},
                    stream ? std::optional(identify(*stream)) : std::nullopt);
}

void Mirroring::instantiated(CUgraphExec executable, CUgraph graph) {
  m_graphs.erase(executable);
  if (current_context() == nullptr) return;
  const OwnCalls own_calls;
  m_graphs[executable] = std::make_shared<ReadGraph>(m_reader.read(graph));
}

void Mirroring::updated(CUgraphExec executable, CUgraph graph) {
  const auto known = m_graphs.find(executable);
  // An update leaves a node disabled.
  if (known == m_graphs.end() || known->second->was_changed) return;
  const std::shared_ptr<ReadGraph> before = known->second;
  instantiated(executable, graph);
  if (!m_graphs.contains(executable)) return;
  m_graphs[executable]->replays = before->replays;
  m_graphs[executable]->last_replay = before->last_replay;
}

void Mirroring::set_kernel(CUgraphExec executable, CUgraphNode node,
                           const CUDA_KERNEL_NODE_PARAMS& parameters) {
  const auto graph = m_graphs.find(executable);
  const OwnCalls own_calls;
  if (graph != m_graphs.end() && !m_reader.set_kernel(*graph->second, node, parameters)) changed(executable);
}

void Mirroring::changed(CUgraphExec executable) {
  if (const auto graph = m_graphs.find(executable); graph != m_graphs.end())
    graph->second->was_changed = graph->second->has_hidden_order = true;
}

void Mirroring::forget_context() {
  ++m_contexts_ended;
  m_graphs.clear();
  m_subjects.all().clear();
  m_mirror.reset();
}

void Mirroring::start_anew() {
  for (auto& [key, subject] : m_subjects.all()) subject.share = {};
}

}  // namespace heisen::gpu
