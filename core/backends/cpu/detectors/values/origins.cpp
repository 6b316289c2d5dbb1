#include "backends/cpu/detectors/values/origins.hpp"

#include <fmt/format.h>

#include "backends/cpu/detectors/wording.hpp"
#include "findings/advice/faults.hpp"
#include "findings/advice/values.hpp"
#include "findings/benign.hpp"

namespace heisen::detectors {
namespace {

const char* name_use(Use use) {
  constexpr const char* names[] = {"steers a branch",
                                   "forms an address",
                                   "controls an instruction",
                                   "is printed",
                                   "goes into a result that reaches the host",
                                   "is copied to the host",
                                   "is compared by the oracle"};
  return names[static_cast<int>(use)];
}

/// An oracle's kernels are the engine's or CUB's, and their lines would tell the user nothing.
bool is_oracle(const cpu::Task& task) { return task.submission.scrutiny == cpu::Scrutiny::values; }

Advice advice_for(const cpu::Allocation& region) {
  if (region.space == cpu::Space::shared) {
    return ValueAdvice::write_shared_first;
  }
  if (region.space == cpu::Space::local) return ValueAdvice::initialize_locals;
  if (region.kind == cpu::MemoryKind::managed) return ValueAdvice::write_managed_first;
  if (region.name == cpu::Conditional::condition_name) return ValueAdvice::set_condition_first;
  return region.kind == cpu::MemoryKind::heap ? ValueAdvice::initialize_heap
                                              : ValueAdvice::write_global_first;
}

/// Buffers that come from one place in the program count as one, which keeps the table small.
std::uint64_t identity_of(const cpu::Region& region) {
  const cpu::Allocation* allocation = cpu::as_allocation(region);
  if (allocation == nullptr || !allocation->name.empty()) return region.base;
  return cpu::SiteHash()(allocation->made.site) + hash_of(allocation->made.call.stack);
}

std::unique_ptr<cpu::Allocation> outline_of(const cpu::Region& region) {
  auto outline = std::make_unique<cpu::Allocation>();
  outline->space = region.space;
  outline->name = region.name;
  outline->element_bytes = region.element_bytes;
  if (const cpu::Allocation* allocation = cpu::as_allocation(region)) {
    outline->kind = allocation->kind;
    outline->made = allocation->made;
  }
  return outline;
}

}  // namespace

Tag Origins::note(const cpu::Step& step, std::uint64_t memory) {
  const auto [entry, is_new] =
      m_tags.try_emplace({&step.op, step.frame.path, memory}, tag_of(m_origins.size()));
  if (is_new) m_origins.push_back({.site = step.site()});
  Origin& origin = m_origins[origin_of(entry->second)];
  if (origin.launch.get() != &step.grid().task) origin.launch = step.grid().task.shared_from_this();
  origin.block = step.warp.block->number;
  origin.thread = step.warp.index * cpu::warp_size + cpu::first_lane(step.lanes);
  origin.barriers_passed = step.warp.block->barriers_passed;
  return entry->second;
}

Tag Origins::note_load(const cpu::Step& step, const cpu::Span& bytes) {
  const cpu::Region& region = *bytes.region;
  const Tag tag = note(step, identity_of(region));
  Origin& origin = m_origins[origin_of(tag)];
  if (!origin.region) {
    origin.region = outline_of(region);
    origin.harmless = region.space != cpu::Space::global &&
                      findings::is_benign_unwritten_read({origin.site.kernel(), frames_of(origin.site)});
  }
  if (origin.harmless) return 0;
  origin.region->bytes = region.bytes;
  const auto* shadow = region.attachments.find<MemoryShadow>();
  origin.may_be_discarded = shadow != nullptr && shadow->has_discards();
  origin.offset = bytes.offset;
  origin.bytes = bytes.bytes == step.op.access_bytes() ? step.op.element_bytes : bytes.bytes;
  // Padding was never written, but a kernel has no reason to load what it has discarded.
  return origin.may_be_discarded ? with_fate(tag, Fate::computed) : tag;
}

Tag Origins::note_call(cpu::Task& computation, const cpu::Span& bytes) {
  const cpu::HostCall& call = computation.submission.call;
  const auto [entry, is_new] = m_tags.try_emplace(
      {call.name, nullptr, identity_of(*bytes.region) * 31 + hash_of(call.stack)}, tag_of(m_origins.size()));
  if (is_new) m_origins.push_back({.region = outline_of(*bytes.region)});
  Origin& origin = m_origins[origin_of(entry->second)];
  if (origin.launch.get() == &computation) return entry->second;
  origin.launch = computation.shared_from_this();
  origin.region->bytes = bytes.region->bytes;
  origin.offset = bytes.offset;
  origin.bytes = bytes.bytes;
  return entry->second;
}

Tag Origins::note_variable(const cpu::Step& step) {
  const Tag tag = note(step, 1);
  Origin& origin = m_origins[origin_of(tag)];
  if (!origin.region) {
    origin.region = std::make_unique<cpu::Allocation>();
    origin.region->space = cpu::Space::local;
    origin.region->name = "a local variable";
    origin.in_library = true;
    const std::string& kernel = origin.site.kernel();
    origin.harmless = findings::is_library_code({kernel, {}}) ||
                      findings::is_library_code({kernel, frames_of(origin.site)});
  }
  return origin.harmless ? 0 : tag;
}

Tag Origins::note_absent_lane(const cpu::Step& step, unsigned absent) {
  const Tag tag = note(step, 0);
  m_origins[origin_of(tag)].absent_lane = absent;
  return tag;
}

bool Origins::is_library_scratch(Tag tag) {
  Origin& origin = m_origins[origin_of(tag)];
  if (!origin.region || origin.region->space == cpu::Space::global) return false;
  if (!origin.in_library)
    origin.in_library = findings::is_library_code({origin.site.kernel(), frames_of(origin.site)});
  return *origin.in_library;
}

Sightings::Key Origins::key_for(Tag tag, Use use) const {
  if (is_absent_lane(tag)) return {Kind::barrier_divergence, Severity::error, m_origins[origin_of(tag)].site};
  const Origin& origin = m_origins[origin_of(tag)];
  return {Kind::uninitialized_read,
          use == Use::copy_on_host ? Severity::warning : Severity::error,
          origin.site,
          {},
          origin.site.op == nullptr ? origin_of(tag) : 0};
}

void Origins::describe(Tag tag, Use use, const Spot& user, Diagnosis& finding) const {
  const Origin& origin = m_origins[origin_of(tag)];
  if (is_oracle(*origin.launch)) {
    finding.locations = {{.act = Act::read, .actor = Actor::oracle}};
  } else if (origin.site.op == nullptr) {
    finding.locations = {locate_call(origin.launch->submission.call, Act::read)};
    if (use != Use::oracle) finding.locations.push_back(user);
  } else {
    const ThreadPlace place = place_of(std::get<cpu::Launch>(origin.launch->submission.work), origin.block,
                                       origin.thread, origin.barriers_passed);
    finding.locations = {
        locate_thread(origin.site, *origin.launch, place, origin.absent_lane ? Act::shuffle : Act::read)};
    if (use != Use::oracle) finding.locations.push_back(user);
    add_context(finding, locate_launch(*origin.launch));
  }
  if (origin.absent_lane) {
    finding.message = fmt::format("in a shuffle from lane {}, which does not take part; the value {}",
                                  *origin.absent_lane, name_use(use));
    finding.advice = {ValueAdvice::absent_lane_is_undefined};
    if (std::get<cpu::Launch>(origin.launch->submission.work).kernel->features.active_mask)
      finding.advice.emplace_back(FaultAdvice::active_mask_may_be_partial);
    return;
  }
  finding.message =
      fmt::format("of {}, which was {}never written; the value {}",
                  name_element(*origin.region, static_cast<std::int64_t>(origin.offset), origin.bytes),
                  origin.may_be_discarded ? "discarded or " : "", name_use(use));
  finding.advice = {advice_for(*origin.region)};
  add_allocation(finding, *origin.region);
}

void Origins::report(Tag tag, Use use, const cpu::Step& step) {
  if (is_unknown_result(tag)) return use_unknown_result(use, step);
  if (step.grid().scrutiny == cpu::Scrutiny::none) return;
  if (is_oracle(step.grid().task)) use = Use::oracle;
  m_sightings.sight(key_for(tag, use), [&](Diagnosis& finding) {
    describe(tag, use, locate_step(step, Act::use), finding);
    return true;
  });
}

void Origins::report(Tag tag, Use use, const cpu::Task& copy) {
  if (is_unknown_result(tag)) return m_sightings.mislead_host();
  if (is_oracle(copy) && use == Use::result_on_host) use = Use::oracle;
  m_sightings.sight(key_for(tag, use), [&](Diagnosis& finding) {
    const Act act = std::holds_alternative<cpu::Copy>(copy.submission.work) ? Act::copy : Act::use;
    describe(tag, use, locate_call(copy.submission.call, act), finding);
    return true;
  });
}

void Origins::report_unwritten_copy(const cpu::Task& copy, const cpu::Span& first, std::size_t bytes) {
  const cpu::HostCall& call = copy.submission.call;
  m_sightings.sight(
      {Kind::uninitialized_read, Severity::warning, {}, {}, hash_of(call.stack)}, [&](Diagnosis& finding) {
        finding.message = fmt::format("of {} that nothing wrote, copied to the host, from byte {} of {}",
                                      count_of(bytes, "byte"), first.offset, name_region(*first.region));
        finding.advice = {ValueAdvice::unwritten_bytes_copied};
        finding.locations = {locate_call(call, Act::copy)};
        add_allocation(finding, *first.region);
        return true;
      });
}

}  // namespace heisen::detectors
