#include "backends/cpu/detectors/remedies/proposals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/detectors/remedies/seams.hpp"
#include "backends/cpu/detectors/remedies/updates.hpp"
#include "findings/advice/faults.hpp"
#include "findings/advice/races.hpp"
#include "ptx/source_map.hpp"

namespace heisen::detectors {
namespace {

constexpr std::size_t most_seams = 8, most_seams_in_pairs = 5, most_flags = 3;

std::string ptx_of(Change change, std::size_t number) {
  switch (change) {
    case Change::warp_barrier: return "bar.warp.sync -1;";
    // One line may become several of these. So it is not .aligned, and a number keeps it from meeting another
    // line's.
    case Change::block_barrier: return fmt::format("barrier.sync {};", 14 - number);
    case Change::cluster_barrier: return "barrier.cluster.arrive; barrier.cluster.wait;";
    case Change::block_fence: return "membar.cta;";
    case Change::device_fence: return "membar.gl;";
    case Change::proxy_fence: return "fence.proxy.async;";
    case Change::wait_for_copies: return "cp.async.wait_all;";
    case Change::wait_for_bulk_sources: return "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;";
    case Change::wait_for_bulk_stores: return "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
    case Change::wait_for_products: return "wgmma.wait_group.sync.aligned 0;";
    case Change::wait_for_grid: return "griddepcontrol.wait;";
    default: return "";
  }
}

Seams first_of(Seams seams, std::size_t most) {
  seams.resize(std::min(seams.size(), most));
  return seams;
}

/// The instructions of a function that come from the line, or from what it calls inline.
std::vector<std::size_t> instructions_at(const StackFrame& line, const ptx::Module& module,
                                         const ptx::Function& function) {
  const ptx::SourceMap source(module, function);
  std::vector<std::size_t> result;
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    const auto is_there = [&](const ptx::Position& position) {
      const auto file = module.files.find(position.file);
      return position.line == line.line && file != module.files.end() && file->second == line.file;
    };
    if (std::holds_alternative<ptx::Instruction>(function.body[index]) &&
        std::ranges::any_of(source.frames(index), is_there))
      result.push_back(index);
  }
  return result;
}

/// Of a statement in the same function as the site. Empty if it has none.
StackFrame line_beside(const cpu::Site& site, std::size_t statement) {
  cpu::Op op = *site.op;
  op.statement = statement;
  const std::vector<StackFrame> frames = own_frames({&op, site.path});
  return frames.empty() ? StackFrame{} : frames.back();
}

class Proposer {
 public:
  Proposer(std::span<const Sighting> sightings, const Clues& clues, const cpu::Launch& launch)
      : m_sightings(sightings),
        m_key(sightings.front().key),
        m_finding(sightings.front().finding),
        m_clues(clues),
        m_launch(launch) {}

  std::vector<Proposal> all() && {
    if (advises(m_finding, FaultAdvice::cluster_barrier_before_exit)) {
      try_each(Change::cluster_barrier, beside(m_key.first, EditPlace::after));
    } else if (advises(m_finding, FaultAdvice::cluster_barrier_before_visit)) {
      try_each(Change::cluster_barrier, beside(m_key.first, EditPlace::before));
    } else if (advises(m_finding, RaceAdvice::wait_for_grid_ahead)) {
      try_each(Change::wait_for_grid, beside(m_key.second, EditPlace::before));
    } else if (m_clues.needs_stale_reads) {
      propose_fences_after_stores();
    } else if (advises(m_finding, FaultAdvice::fence_proxy_before_copy)) {
      propose_proxy_fences();
    } else if (m_key.first.op->is_asynchronous()) {
      propose_waits();
    } else if (advises(m_finding, RaceAdvice::widen_atomic_scope)) {
      propose_wider_scope();
    } else {
      propose_for_plain_race();
    }
    return std::move(m_proposals);
  }

 private:
  using Lines = std::vector<std::pair<Change, Seam>>;

  static Seams beside(const cpu::Site& site, EditPlace side) {
    return first_of(seams_beside(own_frames(site), side), most_seams);
  }

  Seams between() const {
    Seams seams;
    for (const Sighting& one : m_sightings) append(seams, seams_between(one.key.first, one.key.second));
    return first_of(std::move(seams), most_seams);
  }

  void add(const Lines& lines, const std::optional<Signal>& signal = {}) {
    Proposal proposal{.signal = signal};
    std::vector<Insertion> insertions;
    for (const auto& [change, seam] : lines) {
      Edit edit{change, seam.side, seam.outline->file, seam.line()};
      if (seam.bare_loop != nullptr) edit.other = {edit.file, seam.bare_loop->first_line};
      if (seam.statement->is_python) {
        // Triton's kernels fix their own size, and have no such calls.
        if (change > Change::device_fence || m_launch.kernel->info.required_block[0] != 0) return;
        edit.change =
            static_cast<Change>(static_cast<int>(change) + static_cast<int>(Change::numba_warp_barrier));
      }
      proposal.edits.push_back(std::move(edit));
      if (change <= Change::block_barrier || change == Change::cluster_barrier)
        proposal.barriers.push_back(seam);
      insertions.push_back({seam, ptx_of(change, insertions.size())});
    }
    add(std::move(proposal), std::move(insertions));
  }

  void add(Proposal proposal, std::vector<Insertion> insertions) {
    if (std::ranges::count(m_proposals, proposal.edits, &Proposal::edits) != 0) return;
    proposal.make = [insertions = std::move(insertions)](const ptx::Module& module, ptx::Function& function) {
      return insert(insertions, module, function);
    };
    m_proposals.push_back(std::move(proposal));
  }

  void try_each(Change change, const Seams& seams) {
    for (const Seam& seam : seams) add({{change, seam}});
  }

  /// Two lines that race in a loop often need one barrier in each direction.
  void propose_barriers(Change change) {
    try_each(change, between());
    Seams seams = first_of(seams_between(m_key.first, m_key.second), 2);
    append(seams, first_of(seams_between(m_key.second, m_key.first), 2));
    append(seams, between());
    seams = first_of(std::move(seams), most_seams_in_pairs);
    for (std::size_t second = 1; second < seams.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const auto [upper, lower] =
            std::minmax(seams[first], seams[second], [](const Seam& one, const Seam& other) {
              return std::pair(one.line(), one.side) < std::pair(other.line(), other.side);
            });
        add({{change, upper}, {change, lower}});
      }
    }
  }

  /// One fence is enough where a poll ends, and not in each of its rounds.
  static Seams after_seeing(const cpu::Site& read) {
    Seams seams = first_of(beside(read, EditPlace::after), 3);
    const auto loop = std::ranges::find_if(
        seams, [](const Seam& seam) { return seam.statement->form == Statement::Form::loop; });
    if (read.op->reads_flag && loop != seams.end()) std::rotate(seams.begin(), loop, loop + 1);
    return first_of(std::move(seams), 2);
  }

  bool takes_part(const cpu::Site& access) const {
    return std::ranges::any_of(std::array{m_key.first, m_key.second}, [&](const cpu::Site& side) {
      return side.op->order != cpu::Order::weak && own_frames(side) == own_frames(access);
    });
  }

  void propose_fences(Change change) {
    // A lock is also seen by those who fail to take it, but it is the release that hands over.
    std::vector<Signal> signals = m_clues.signals;
    // The racing accesses cannot be their own flag.
    std::erase_if(signals,
                  [&](const Signal& signal) { return takes_part(signal.set) || takes_part(signal.seen); });
    std::stable_partition(signals.begin(), signals.end(),
                          [](const Signal& signal) { return signal.set != signal.seen; });
    signals.resize(std::min(signals.size(), most_flags));
    for (const bool both_sides : {false, true}) {
      for (const Signal& signal : signals) {
        Seams releases = first_of(beside(signal.set, EditPlace::before), 1),
              acquires = after_seeing(signal.seen);
        append(releases, first_of(beside(m_key.first, EditPlace::after), 1));
        append(acquires, first_of(beside(m_key.second, EditPlace::before), 1));
        for (const Seam& release : releases) {
          if (!both_sides && (m_clues.has_fence || cpu::acquires(signal.seen.op->order)))
            add({{change, release}}, signal);
          for (const Seam& acquire : acquires) {
            if (both_sides) add({{change, release}, {change, acquire}}, signal);
            if (!both_sides && (m_clues.has_fence || cpu::releases(signal.set.op->order)))
              add({{change, acquire}}, signal);
          }
        }
      }
    }
    if (change == Change::device_fence && !signals.empty()) propose_barriers_at_flag(signals.front());
  }

  /// One thread's flag speaks for its whole block only if a barrier lies between them.
  void propose_barriers_at_flag(const Signal& signal) {
    const auto outside_branches = [](const Seams& seams) {
      const auto found = std::ranges::find(seams, false, &Seam::is_in_branch);
      return found != seams.end() ? Seams{*found} : Seams{};
    };
    const Seams releases = beside(signal.set, EditPlace::before), acquires = after_seeing(signal.seen);
    if (releases.empty() || acquires.empty()) return;
    const Lines fences{{Change::device_fence, releases[0]}, {Change::device_fence, acquires[0]}};
    for (const Lines& with : {Lines{}, fences}) {
      for (const Seam& seam : outside_branches(releases)) {
        Lines lines = with;
        lines.emplace(lines.begin(), Change::block_barrier, seam);
        add(lines, signal);
      }
      for (const Seam& seam : outside_branches(beside(signal.seen, EditPlace::after))) {
        Lines lines = with;
        lines.emplace_back(Change::block_barrier, seam);
        add(lines, signal);
      }
    }
  }

  /// Each thread raises its own flag and then reads the other's.
  void propose_fences_after_stores() {
    Lines all;
    for (const Signal& signal : m_clues.signals) {
      for (const Seam& seam : first_of(beside(signal.set, EditPlace::after), 1)) {
        if (signal.set.op->code == cpu::Code::atomic &&
            signal.set.op->kind<cpu::AtomicKind>() != cpu::AtomicKind::exchange)
          continue;
        add({{Change::device_fence, seam}}, signal);
        if (std::ranges::count(all, seam, &Lines::value_type::second) == 0)
          all.emplace_back(Change::device_fence, seam);
      }
    }
    if (!m_proposals.empty()) add(all, m_proposals.front().signal);
    for (Proposal& proposal : m_proposals) proposal.orders_store_and_load = true;
  }

  /// False unless each side is an atomic or part of a plain update.
  bool propose_atomics() {
    Proposal proposal;
    for (const cpu::Site& site : {m_key.first, m_key.second}) {
      if (site.op->code == cpu::Code::atomic) continue;
      const std::optional<Update> update = find_update(*site.op->routine->function, site.op->statement);
      if (!update) return false;
      const StackFrame store = line_beside(site, update->store),
                       load = update->loads.empty() ? store : line_beside(site, update->loads.back());
      const Edit edit{update->change, EditPlace::at, store.file, store.line,
                      load == store ? StackFrame{} : load};
      if (store.line != 0 && std::ranges::count(proposal.edits, edit) == 0) proposal.edits.push_back(edit);
    }
    if (proposal.edits.empty()) return false;
    proposal.make = [edits = proposal.edits](const ptx::Module& module, ptx::Function& function) {
      std::vector<std::size_t> stores;
      for (const Edit& edit : edits) {
        for (const std::size_t index : instructions_at({edit.file, edit.line}, module, function)) {
          if (std::get<ptx::Instruction>(function.body[index]).opcode == "st" && find_update(function, index))
            stores.push_back(index);
        }
      }
      return !stores.empty() && make_atomic(function, stores);
    };
    m_proposals.push_back(std::move(proposal));
    return true;
  }

  void propose_wider_scope() {
    Proposal proposal;
    for (const cpu::Site& site : {m_key.first, m_key.second}) {
      const StackFrame line = line_beside(site, site.op->statement);
      const Edit edit{Change::widen_scope, EditPlace::at, line.file, line.line};
      if (line.line != 0 && site.op->scope != cpu::Scope::device &&
          std::ranges::count(proposal.edits, edit) == 0)
        proposal.edits.push_back(edit);
    }
    // With -G the atomic lies in a function of the toolkit, which has no line of the user's.
    proposal.make = [edits = proposal.edits, first = m_key.first.op->routine,
                     second = m_key.second.op->routine](const ptx::Module& module, ptx::Function& function) {
      std::vector<std::size_t> places;
      for (const Edit& edit : edits)
        std::ranges::copy(instructions_at({edit.file, edit.line}, module, function),
                          std::back_inserter(places));
      const bool has_race = function.name == first->function->name || function.name == second->function->name;
      for (std::size_t index = 0;
           has_race && index < function.body.size() && std::ranges::count(module.target, "debug") != 0;
           ++index)
        places.push_back(index);
      for (const std::size_t index : places) {
        auto* instruction = std::get_if<ptx::Instruction>(&function.body[index]);
        if (instruction == nullptr || instruction->opcode.starts_with("bar") ||
            instruction->opcode == "mbarrier")
          continue;
        std::ranges::replace_if(
            instruction->modifiers, [](const std::string& one) { return one == "cta" || one == "cluster"; },
            "gpu");
      }
      return !places.empty();
    };
    if (!proposal.edits.empty()) m_proposals.push_back(std::move(proposal));
  }

  /// Ordering two stores only chooses which is lost, unless one of them merely clears the element.
  bool is_overwritten_on_purpose() const {
    const auto clears = [](const cpu::Site& site) {
      return stores_constant(*site.op->routine->function, site.op->statement);
    };
    return own_frames(m_key.first) != own_frames(m_key.second) &&
           (clears(m_key.first) || clears(m_key.second));
  }

  void propose_for_plain_race() {
    const bool is_update = propose_atomics();
    const bool needs_index = is_between_stores(m_key) && !is_overwritten_on_purpose();
    const Change fence = m_key.reach == 2 ? Change::device_fence : Change::block_fence;
    if (is_update || needs_index) {
      // A lock that lacks a fence guards more than this one update.
      const std::size_t atomics = m_proposals.size();
      propose_fences(fence);
      std::rotate(m_proposals.begin(), m_proposals.begin() + static_cast<std::ptrdiff_t>(atomics),
                  m_proposals.end());
      return;
    }
    if (m_key.reach == 0) propose_barriers(Change::warp_barrier);
    if (m_key.reach < 2) propose_barriers(Change::block_barrier);
    propose_fences(fence);
    if (m_key.reach == 2 && m_launch.cluster_blocks() > 1) propose_barriers(Change::cluster_barrier);
  }

  void propose_proxy_fences() {
    try_each(Change::proxy_fence, beside(m_key.first, EditPlace::after));
    try_each(Change::proxy_fence, beside(m_key.second, EditPlace::before));
  }

  void propose_mbarrier_waits() {
    const auto mbarrier = m_clues.mbarriers.find(m_key.first);
    if (mbarrier == m_clues.mbarriers.end() || mbarrier->second.empty()) return;
    const Spot& copy = m_finding.locations.front();
    const std::string code = fmt::format(
        "{{ .reg .pred %heisen_done; heisen_again: mbarrier.try_wait.parity.shared::cta.b64 %heisen_done, "
        "{}, %heisen_parity;"
        " @!%heisen_done bra heisen_again; xor.b32 %heisen_parity, %heisen_parity, 1; }}",
        mbarrier->second);
    for (const Seam& seam : beside(m_key.second, EditPlace::before)) {
      if (seam.statement->is_python) return;
      add({.edits = {{Change::wait_for_mbarrier,
                      seam.side,
                      seam.outline->file,
                      seam.line(),
                      {copy.file, copy.line}}}},
          {{seam, code, ".reg .b32 %heisen_parity; mov.b32 %heisen_parity, 0;"}});
    }
  }

  void propose_waits() {
    if (advises(m_finding, RaceAdvice::wait_for_own_mbarrier)) return propose_mbarrier_waits();
    const Change wait = advises(m_finding, RaceAdvice::wait_for_product)       ? Change::wait_for_products
                        : advises(m_finding, RaceAdvice::wait_for_bulk_source) ? Change::wait_for_bulk_sources
                        : advises(m_finding, RaceAdvice::wait_for_bulk_target) ? Change::wait_for_bulk_stores
                                                                               : Change::wait_for_copies;
    Seams at_use = first_of(beside(m_key.second, EditPlace::before), 4), at_barrier;
    const auto barrier = std::ranges::find(m_finding.locations, Act::last_barrier, &Spot::act);
    if (barrier != m_finding.locations.end())
      at_barrier = first_of(seams_beside({{barrier->file, barrier->line}}, EditPlace::before), 1);
    // A wait in a loop that the use lies outside of would stall each of its rounds.
    const bool is_near = !at_barrier.empty() && std::ranges::any_of(at_use, [&](const Seam& seam) {
      return seam.outline == at_barrier[0].outline &&
             seam.statement->parent == at_barrier[0].statement->parent;
    });
    if (is_near) try_each(wait, at_barrier);
    try_each(wait, at_use);
    for (const Seam& seam : at_use) add({{wait, seam}, {Change::block_barrier, seam}});
    try_each(wait, at_barrier);
  }

  std::span<const Sighting> m_sightings;
  const Sightings::Key& m_key;
  const Diagnosis& m_finding;
  const Clues& m_clues;
  const cpu::Launch& m_launch;
  std::vector<Proposal> m_proposals;
};

}  // namespace

bool advises(const Diagnosis& finding, Advice advice) {
  return std::ranges::count(finding.advice, advice) != 0;
}

bool is_between_stores(const Sightings::Key& key) {
  return key.second.op != nullptr && key.first.op->code == cpu::Code::store &&
         key.second.op->code == cpu::Code::store;
}

bool may_be_mended(const Diagnosis& finding) {
  if (finding.severity != Severity::error || finding.locations.empty() || finding.locations[0].line == 0)
    return false;
  if (finding.kind != Kind::global_race && finding.kind != Kind::shared_race) {
    return advises(finding, RaceAdvice::wait_for_grid_ahead) ||
           advises(finding, FaultAdvice::cluster_barrier_before_exit) ||
           advises(finding, FaultAdvice::cluster_barrier_before_visit);
  }
  // No order helps against a cache that is never refreshed, or between accesses of two sizes.
  return !advises(finding, RaceAdvice::read_only_load_of_written_data) &&
         !advises(finding, RaceAdvice::texture_of_written_data) &&
         !advises(finding, RaceAdvice::use_one_size) && !advises(finding, FaultAdvice::fence_changed_map);
}

std::vector<Proposal> propose(std::span<const Sighting> sightings, const Clues& clues,
                              const cpu::Launch& launch) {
  return Proposer(sightings, clues, launch).all();
}

}  // namespace heisen::detectors
