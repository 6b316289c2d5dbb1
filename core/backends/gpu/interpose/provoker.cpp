#include "backends/gpu/interpose/provoker.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <utility>

#include "findings/source_names.hpp"

namespace heisen::gpu {

void Provoker::set_plan(protocol::Plan plan) {
  m_plan = std::move(plan);
  for (auto& [key, slot] : m_slots) slot.used = false;
  m_streams.forget_points();
}

void Provoker::begin_trial(std::uint64_t seed) {
  m_seed = seed;
  m_draws = 0;
  for (auto& [key, slot] : m_slots) slot.passes = 0;
  m_streams.begin_trial();
}

std::optional<std::uint8_t> Provoker::next_poison() {
  if (!m_plan.features.has(protocol::Feature::poison)) return std::nullopt;
  return m_plan.poison(next_seed());
}

void Provoker::not_covered(const std::string& what, const std::string& because) {
  m_journal.note(fmt::format("not covered: {}, because {}", what, because));
}

void Provoker::not_watched(const std::string& kernel, const std::string& because) {
  if (!has_mirror_beside) return not_covered(kernel, because);
  m_journal.note(fmt::format("not watched: {}, because {}", kernel, because));
}

Hold Provoker::hold(Act what, const std::string& kernel, const Caller& caller, CUstream stream) {
  if (!m_plan.features.has(protocol::Feature::streams) || current_context() == nullptr) return {};
  try {
    return m_streams.before(what, kernel, caller, stream, m_plan, next_seed());
  } catch (const NotCovered& reason) {
    not_covered("the order of streams", reason.what());
    m_plan.features.set(protocol::Feature::streams, false);
    return {};
  }
}

Provoker::Slot& Provoker::slot_for(const std::shared_ptr<Kernel>& kernel) {
  const auto [entry, is_new] = m_slots.try_emplace({kernel, current_context()});
  Slot& slot = entry->second;
  if (!is_new) return slot;
  try {
    slot.twin = std::make_unique<LoadedTwin>(*kernel);
  } catch (const NoPtx& reason) {
    slot.has_ptx = false;
    // One line stands for a whole library, which may not be the user's to build.
    slot.uncovered =
        kernel->library.empty() ? findings::short_name(kernel->name) : "the kernels of " + kernel->library;
    slot.problem = kernel->library.empty() ? reason.what()
                   : kernel->is_nvidias()  ? "they are NVIDIA's"
                                           : "they have no PTX for this GPU";
  } catch (const std::exception& reason) {
    slot.uncovered = kernel->name.empty() ? kernel->short_name : findings::short_name(kernel->name);
    slot.problem = reason.what();
    slot.has_ptx = kernel->code != nullptr;
  }
  return slot;
}

void Provoker::load_ahead(const std::vector<std::shared_ptr<Kernel>>& kernels) {
  for (const std::shared_ptr<Kernel>& kernel : kernels) {
    const OwnCalls own_calls;
    if (CUfunction loaded = nullptr; kernel->portable != nullptr)
      REAL(cuKernelGetFunction)(&loaded, kernel->portable);
    if (m_plan.changes_kernels()) slot_for(kernel);
  }
}

// The search needs a kernel's points even if the program goes on to reset the device, or to abort.
void Provoker::note_first_use(const Slot& slot) {
  if (!slot.twin && slot.has_ptx) return not_watched(slot.uncovered, slot.problem);
  if (!slot.twin) return not_covered(slot.uncovered, slot.problem);
  for (const protocol::HoldPoint& point : slot.twin->points()) m_journal.add(point);
}

std::optional<TwinLaunch> Provoker::twin_launch(const std::shared_ptr<Kernel>& kernel, const Launch& launch) {
  if (!m_plan.changes_kernels() || current_context() == nullptr) return std::nullopt;
  Slot& slot = slot_for(kernel);
  if (!std::exchange(slot.used, true)) note_first_use(slot);
  if (!slot.twin) return std::nullopt;
  const std::uint64_t seed = next_seed();
  if (is_due(slot.passes++, seed)) return slot.twin->prepare(launch, m_plan, seed);
  protocol::Plan undelayed{.features = m_plan.features, .poison_byte = m_plan.poison_byte};
  undelayed.features.set(protocol::Feature::delays, false);
  return slot.twin->prepare(launch, undelayed, seed);
}

bool Provoker::hide_twin(CUDA_KERNEL_NODE_PARAMS& node) const {
  for (const auto& [key, slot] : m_slots) {
    if (!slot.twin || !slot.twin->is_launched_by(node)) continue;
    node.func = slot.twin->original();
    node.kern = key.first->portable;
    return true;
  }
  return false;
}

void Provoker::read_records(const Allocations& allocations) {
  for (auto& [key, slot] : m_slots) {
    if (!slot.twin || !slot.used) continue;
    for (Diagnosis& finding :
         slot.twin->new_findings(allocations, m_plan.features.has(protocol::Feature::guards))) {
      note_overrun(finding);
      m_journal.add(std::move(finding));
    }
  }
}

void Provoker::note_overrun(const Diagnosis& finding) {
  if (finding.kind == Kind::out_of_bounds && finding.locations.front().act == Act::write &&
      !m_journal.knows(finding))
    m_overruns.push_back(finding);
}

void Provoker::add_band_damage(Diagnosis damage) {
  const bool explained = std::ranges::any_of(m_overruns, [&](const Diagnosis& known) {
    const Spot &one = known.locations.back(), &other = damage.locations.front();
    return known.message == damage.message ||
           (one.act == other.act && one.file == other.file && one.line == other.line);
  });
  if (!explained) m_journal.add(std::move(damage));
}

void Provoker::end_batch() {
  for (const protocol::HoldPoint& point : m_streams.take_points()) m_journal.add(point);
  m_overruns.clear();
  for (auto& [key, slot] : m_slots)
    if (slot.twin && slot.used) slot.twin->clear_records();
}

void Provoker::forget_context(CUcontext context) {
  std::erase_if(m_slots, [&](const auto& entry) { return entry.first.second == context; });
}

}  // namespace heisen::gpu
