#include "findings/causes.hpp"

#include <algorithm>

namespace heisen::findings {
namespace {

bool is_race(const Diagnosis& finding) {
  return finding.kind == Kind::global_race || finding.kind == Kind::shared_race ||
         finding.kind == Kind::stream_race;
}

bool has_access_at(const Diagnosis& race, const Spot& place) {
  return std::any_of(race.locations.begin(), race.locations.begin() + 2, [&](const Spot& access) {
    return access.line == place.line && access.file == place.file && access.kernel == place.kernel;
  });
}

}  // namespace

void put_causes_first(std::vector<Diagnosis>& findings) {
  for (auto effect = findings.begin(); effect != findings.end(); ++effect) {
    if (effect->kind != Kind::uninitialized_read || effect->locations.empty()) continue;
    const auto cause = std::find_if(effect, findings.end(), [&](const Diagnosis& other) {
      return is_race(other) && has_access_at(other, effect->locations.front());
    });
    if (cause != findings.end()) std::rotate(effect, cause, cause + 1);
  }
}

void drop_half_seen_races(std::vector<Diagnosis>& findings) {
  // Only the mirror knows which threads both were.
  const auto is_half_seen = [](const Diagnosis& race) {
    const Actor other = race.locations[1].actor;
    return other == Actor::another_lane || other == Actor::another_thread || other == Actor::anything_else;
  };
  const std::vector<Diagnosis> all = findings;
  std::erase_if(findings, [&](const Diagnosis& half) {
    return is_race(half) && is_half_seen(half) && std::ranges::any_of(all, [&](const Diagnosis& whole) {
             return is_race(whole) && !is_half_seen(whole) && has_access_at(whole, half.locations[0]) &&
                    (whole.severity == Severity::error || half.severity == Severity::warning);
           });
  });
}

void drop_outranked_warnings(std::vector<Diagnosis>& findings) {
  const std::vector<Diagnosis> all = findings;
  std::erase_if(findings, [&](const Diagnosis& warning) {
    return warning.severity == Severity::warning && is_race(warning) &&
           std::ranges::any_of(all, [&](const Diagnosis& error) {
             return error.severity == Severity::error && error.kind == warning.kind &&
                    has_access_at(error, warning.locations[0]) && has_access_at(error, warning.locations[1]);
           });
  });
}

}  // namespace heisen::findings
