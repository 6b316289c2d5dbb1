#include "findings/follows.hpp"

#include <algorithm>
#include <map>

#include "findings/wording.hpp"

namespace heisen::findings {
namespace {

const Spot* spot_with(const Diagnosis& diagnosis, Act act) {
  const auto found = std::ranges::find(diagnosis.locations, act, &Spot::act);
  return found == diagnosis.locations.end() ? nullptr : &*found;
}

bool is_same_code(const Spot& one, const Spot& other) {
  return one.file == other.file && one.line == other.line && one.kernel == other.kernel;
}

bool is_same_memory(const Diagnosis& one, const Diagnosis& other) {
  const Spot *first = spot_with(one, Act::allocation), *second = spot_with(other, Act::allocation);
  return (first != nullptr && second != nullptr && *first == *second) ||
         (!one.memory.empty() && one.memory == other.memory);
}

/// A read that loses a race finds nothing written, and so does one after a copy that was refused.
bool leaves_unwritten(const Diagnosis& cause, const Diagnosis& read) {
  if (!is_same_memory(cause, read)) return false;
  const Spot& first = cause.locations.front();
  if (cause.kind == Kind::out_of_bounds) return first.actor == Actor::call && first.act == Act::write;
  if (cause.kind != Kind::global_race && cause.kind != Kind::shared_race && cause.kind != Kind::stream_race)
    return false;
  const Spot& load = read.locations.front();
  return std::any_of(cause.locations.begin(), cause.locations.begin() + 2, [&](const Spot& access) {
    const bool only_writes = access.act == Act::write || access.act == Act::async_write;
    return !only_writes && load.line != 0 && is_same_code(access, load) && access.stack == load.stack;
  });
}

/// A GPU finds a damaged guard band later, and knows only whose it is.
bool damages_band_of(const Diagnosis& cause, const Spot& buffer) {
  const Spot* own = spot_with(cause, Act::allocation);
  return cause.kind == Kind::out_of_bounds && cause.locations.front().act == Act::write && own != nullptr &&
         buffer.line != 0 && is_same_code(*own, buffer) && own->stack == buffer.stack;
}

bool leads_to_fault(const Diagnosis& cause, const Diagnosis& fault) {
  const Spot& access = fault.locations.front();
  if (access.act == Act::allocation) return damages_band_of(cause, access);
  if (cause.kind == Kind::uninitialized_read) {
    const Spot* use = spot_with(cause, Act::use);
    return use != nullptr && use->line != 0 && use->place && is_same_code(*use, access) &&
           use->stack == access.stack && use->place == access.place;
  }
  if (!fault.cause || cause.kind != Kind::out_of_bounds) return false;
  const Spot *launch = spot_with(cause, Act::launch), *own_launch = spot_with(fault, Act::launch);
  return is_same_code(*fault.cause, cause.locations.front()) &&
         (launch == nullptr || own_launch == nullptr || is_same_code(*launch, *own_launch));
}

bool is_cause_of(const Diagnosis& cause, const Diagnosis& effect) {
  if (cause.locations.empty() || effect.locations.empty()) return false;
  switch (effect.kind) {
    case Kind::uninitialized_read: return leaves_unwritten(cause, effect);
    case Kind::out_of_bounds:
    case Kind::misaligned_access:
    case Kind::crash: return leads_to_fault(cause, effect);
    default: return false;
  }
}

/// Compilers reorder loads, and a guard belongs before the first of them in the source.
bool is_earlier_overrun(const Finding& one, const Finding& other) {
  if (one.kind != Kind::out_of_bounds || other.kind != Kind::out_of_bounds) return false;
  const Location &first = one.locations.front(), &second = other.locations.front();
  return first.place && second.place && first.file == second.file && first.stack == second.stack &&
         first.line < second.line;
}

bool have_one_remedy(const Finding& one, const Finding& other) {
  return one.remedy && other.remedy && one.remedy->verified && other.remedy->verified &&
         !one.remedy->edits.empty() && one.remedy->edits.front().line != 0 &&
         std::ranges::is_permutation(one.remedy->edits, other.remedy->edits);
}

/// An error is never folded under a warning.
bool may_follow(const Finding& effect, const Finding& cause) { return effect.severity <= cause.severity; }

}  // namespace

std::vector<Finding> word_and_link(const std::vector<Diagnosis>& diagnoses) {
  std::vector<Finding> findings;
  for (const Diagnosis& diagnosis : diagnoses) {
    Finding finding = word(diagnosis);
    for (std::uint32_t earlier = 0; earlier < findings.size() && !finding.follows; ++earlier) {
      if (may_follow(finding, findings[earlier]) && is_cause_of(diagnoses[earlier], diagnosis))
        finding.follows = findings[earlier].follows.value_or(earlier);
    }
    findings.push_back(std::move(finding));
  }
  for (Finding& finding : findings) {
    if (!finding.follows || !is_earlier_overrun(finding, findings[*finding.follows])) continue;
    Finding& leader = findings[*finding.follows];
    std::swap(finding, leader);
    std::swap(finding.follows, leader.follows);
  }
  return findings;
}

void keeping_links(std::vector<Finding>& findings, const std::function<void()>& change) {
  // Meanwhile, `follows` holds a number that all findings of one cause have.
  for (std::uint32_t index = 0; index < findings.size(); ++index) {
    std::optional<std::uint32_t>& cause = findings[index].follows;
    cause = cause && *cause < index ? findings[*cause].follows : index;
  }
  change();
  std::map<std::optional<std::uint32_t>, std::uint32_t> leaders;
  for (std::uint32_t index = 0; index < findings.size(); ++index) {
    Finding& finding = findings[index];
    std::uint32_t& leader = leaders.try_emplace(finding.follows, index).first->second;
    if (!may_follow(finding, findings[leader])) leader = index;
    finding.follows = leader != index ? std::optional(leader) : std::nullopt;
  }
}

void link_by_remedy(std::vector<Finding>& findings) {
  for (std::uint32_t index = 0; index < findings.size(); ++index) {
    Finding& finding = findings[index];
    for (std::uint32_t earlier = 0; earlier < index && !finding.follows; ++earlier) {
      if (may_follow(finding, findings[earlier]) && have_one_remedy(findings[earlier], finding))
        finding.follows = earlier;
    }
    if (finding.follows && findings[*finding.follows].follows)
      finding.follows = findings[*finding.follows].follows;
  }
}

}  // namespace heisen::findings
