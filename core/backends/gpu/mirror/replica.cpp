#include "backends/gpu/mirror/replica.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/all_detectors.hpp"
#include "backends/cpu/detectors/remedies/remedies.hpp"
#include "backends/cpu/detectors/remedies/stream_order.hpp"
#include "backends/cpu/detectors/wording.hpp"
#include "backends/cpu/device/isa/float_environment.hpp"
#include "backends/cpu/device/schedule/dispatcher.hpp"
#include "backends/gpu/mirror/warden.hpp"

namespace heisen::mirror {
namespace {

using Ending = Execution::Ending;

/// Whether no thread can do anything but poll.
bool is_idle(const cpu::Grid& grid) {
  for (const cpu::Block& block : grid.blocks) {
    if (block.live_warps == 0) continue;
    for (const cpu::Warp& warp : block.warps)
      for (const cpu::Strand& strand : warp.ready)
        if ((strand.lanes & ~warp.polls.polling()) != 0) return false;
  }
  return true;
}

Ending drive(cpu::Dispatcher& dispatcher, const Warden& warden, const bool& has_ended, std::uint64_t& steps) {
  constexpr std::uint64_t turns_between_looks = 64, rounds_of_a_stall = 4;
  std::uint64_t idle_turns = 0, waits_ended = 0;
  for (std::uint64_t turn = 1; !has_ended; ++turn) {
    const std::optional<std::uint64_t> executed = dispatcher.take_turn();
    steps += executed.value_or(0);
    if (!executed && warden.waits().has_had_any()) return Ending::waits;
    if (!executed && !dispatcher.let_time_pass()) {
      // The other blocks are not kept from starting on the device.
      warden.grid()->block_count = warden.grid()->blocks_started;
      dispatcher.report_deadlock();
      return Ending::faulted;
    }
    if (turn % turns_between_looks != 0 || warden.grid() == nullptr) continue;
    if (warden.is_spent()) return warden.waits().any() && !warden.is_whole() ? Ending::waits : Ending::spent;

    // It is a stall once every poller has had its turns to see a change.
    const cpu::Grid& grid = *warden.grid();
    const bool is_unchanged =
        std::exchange(waits_ended, warden.waits().waits_ended()) == warden.waits().waits_ended();
    idle_turns = is_unchanged && warden.waits().any() && is_idle(grid) ? idle_turns + turns_between_looks : 0;
    if (idle_turns > rounds_of_a_stall * (grid.blocks.size() * grid.warps_per_block + turns_between_looks))
      return Ending::waits;
  }
  return Ending::finished;
}

std::optional<Execution::Poll> first_poll(const Waits& waits) {
  const auto first = waits.first();
  if (!first) return std::nullopt;
  const auto& [warp, wait] = *first;
  return Execution::Poll{detectors::locate_thread(wait.site, warp->block->grid->task,
                                                  detectors::place_of(*warp, wait.lane), Act::poll),
                         wait.address, wait.site.op->access_bytes()};
}

}  // namespace

struct Replica::Machinery {
  Machinery(Memory& memory, const protocol::BackendSettings& settings)
      : global(&memory), seeds(settings.seed) {
    inquiry.settings = {.seed = settings.seed, .policy = settings.policy, .remedies = settings.remedies};
  }

  common::Journal journal;
  detectors::Inquiry inquiry{journal};
  detectors::AllDetectors<Warden, detectors::RemedySeeker, detectors::OrderSeeker> checks{inquiry};
  cpu::GlobalMemory global;
  cpu::Random seeds;
  bool has_gap = false;  ///< In what was last taken from the journal.
};

Replica::Replica(RealDevice& device, const protocol::BackendSettings& settings)
    : memory(device),
      order([this](std::uint64_t oldest_unfinished) {
        m_machinery->checks.host_acknowledged(oldest_unfinished);
      }),
      m_machinery(std::make_unique<Machinery>(memory, settings)) {}

Replica::~Replica() = default;

cpu::GlobalMemory& Replica::global_memory() { return m_machinery->global; }

Execution Replica::execute(Attempt attempt) {
  Machinery& machinery = *m_machinery;
  auto& warden = machinery.checks.get<Warden>();
  const cpu::Extent& extent = attempt.launch.grid;
  warden.begin(memory, attempt.allowance, attempt.is_whole, std::uint64_t{extent[0]} * extent[1] * extent[2]);
  Execution execution{
      .task = order.begin(attempt.stream, std::move(attempt.launch), attempt.call, attempt.after)};

  const cpu::DefaultFloatEnvironment float_settings;
  cpu::Environment environment{&machinery.checks, machinery.global};
  bool has_ended = false;
  cpu::Dispatcher dispatcher(environment,
                             attempt.schedule == Attempt::Schedule::by_policy
                                 ? cpu::by_policy(machinery.inquiry.settings.policy)
                                 : cpu::by_rank(attempt.schedule == Attempt::Schedule::descending),
                             machinery.seeds.next(), [&](cpu::Task&) { has_ended = true; });
  dispatcher.add(*execution.task);
  try {
    execution.ending = drive(dispatcher, warden, has_ended, execution.steps);
  } catch (const cpu::Halted& halted) {
    execution.ending = halted.reason == cpu::Halt::budget_spent ? Ending::spent : Ending::faulted;
  } catch (const GaveUp&) {
    execution.ending = Ending::gave_up;
  } catch (const Inexact& inexact) {
    execution.ending = Ending::inexact;
    execution.because = inexact.because;
  } catch (const std::bad_alloc&) {
    execution.ending = Ending::inexact;
    execution.because = "the host has too little memory for it";
  }

  execution.blocks_started = execution.blocks_ended = warden.blocks_ended();
  if (const cpu::Grid* grid = warden.grid()) {
    execution.blocks_started = grid->blocks_started;
    if (warden.waits().has_any_given_up()) execution.ending = Ending::gave_up;
    if (execution.ending == Ending::waits) execution.poll = first_poll(warden.waits());
    machinery.checks.grid_ended(*grid);
  }
  order.end(*execution.task);
  std::vector<Diagnosis> findings = take_findings();
  std::optional<Diagnosis> suspicion = warden.take_suspicion();
  if (execution.ending == Ending::gave_up) return execution;
  if (machinery.has_gap && execution.ending == Ending::finished) execution.ending = Ending::spent;
  execution.findings = std::move(findings);
  execution.suspicion = std::move(suspicion);
  execution.may_fault = warden.has_faulted();
  return execution;
}

cpu::Span Replica::span_of(Address address, std::size_t bytes) const {
  Piece* piece = memory.find(address);
  if (piece == nullptr || piece->freed || piece->source == Piece::Source::driver) return {nullptr, 0, bytes};
  return {piece, address - piece->base, std::min(bytes, piece->range().end() - address)};
}

void Replica::transfer(Stream stream, const cpu::Work& work, const cpu::HostCall& call) {
  const cpu::Ticket task = order.begin(stream, work, call);
  auto& races = m_machinery->checks.get<detectors::RaceDetector>();
  if (const auto* copy = std::get_if<cpu::Copy>(&work)) {
    const cpu::Span to = span_of(copy->to, copy->width), from = span_of(copy->from, copy->width);
    races.copying(*task, to, from);
    const std::vector<cpu::Span> spoilt = Unwritten::spoilt_parts(from);
    const std::optional<cpu::MemoryKind> target =
        spoilt.empty() ? cpu::MemoryKind::device : memory.kind_at(copy->to);
    for (const cpu::Span& part : spoilt) {
      if (!target || target == cpu::MemoryKind::pinned)
        m_machinery->checks.get<detectors::Definedness>().copying(*task, {nullptr, 0, part.bytes}, part);
    }
  } else if (const auto* fill = std::get_if<cpu::Fill>(&work)) {
    races.filling(*task, span_of(fill->to, fill->width));
  } else if (const auto* acquire = std::get_if<cpu::Acquire>(&work)) {
    races.acquiring(*task, *memory.find(acquire->allocation));
  } else if (const auto* release = std::get_if<cpu::Release>(&work)) {
    races.releasing(*task, *memory.find(release->allocation));
  }
  order.end(*task);
}

std::vector<Diagnosis> Replica::take_findings() {
  Machinery& machinery = *m_machinery;
  machinery.has_gap = false;
  if (!machinery.journal.has_news()) return {};
  machinery.inquiry.sightings.clear();
  protocol::BackendReport report = protocol::read_records(machinery.journal.take());
  machinery.has_gap = !report.gaps.empty();
  // Padding is told from results by the shape of a whole copy, of which only some pages are known here.
  std::erase_if(report.findings, [](const Diagnosis& finding) {
    return finding.kind == Kind::uninitialized_read && finding.severity == Severity::warning;
  });
  return std::move(report.findings);
}

}  // namespace heisen::mirror
