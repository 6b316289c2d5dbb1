#include "findings/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "findings/changes.hpp"

namespace heisen::findings {
namespace {

/// Indexed by Act. Stored results hold these, so none may change.
constexpr auto act_names = std::to_array<std::string_view>(
    {"",           "read",        "write",        "atomic",       "update",
     "async read", "async write", "unseen write", "use",          "shuffle",
     "poll",       "wait",        "barrier",      "last barrier", "warp operation",
     "fault",      "launch",      "copy",         "memset",       "callback",
     "allocation", "free",        "first free",   "oracle",       "variant",
     "flag set",   "flag seen"});
static_assert(act_names.size() == static_cast<std::size_t>(Act::flag_seen) + 1);

constexpr std::string_view the_oracle = "the oracle";

/// "40", or coordinates where the launch has more than one dimension.
std::string name_position(const std::array<std::uint32_t, 3>& position,
                          const std::array<std::uint32_t, 3>& extent) {
  if (extent[2] > 1) return fmt::format("({},{},{})", position[0], position[1], position[2]);
  return extent[1] > 1 ? fmt::format("({},{})", position[0], position[1]) : std::to_string(position[0]);
}

std::string name_actor(const Spot& spot) {
  const ThreadPlace place = spot.place.value_or(ThreadPlace{});
  switch (spot.actor) {
    case Actor::thread:
      return fmt::format("block {}, thread {}", name_position(place.block, spot.grid),
                         name_position(place.thread, spot.block));
    case Actor::call: return spot.call;
    case Actor::host: return "the host";
    case Actor::device_code: return "device code";
    case Actor::oracle: return std::string(the_oracle);
    case Actor::another_lane: return "another lane";
    case Actor::another_thread: return "another thread";
    case Actor::anything_else: return "another thread, stream or the host";
    case Actor::unknown: break;
  }
  return "";
}

}  // namespace

std::string_view word(Act act) { return act_names.at(static_cast<std::size_t>(act)); }

Location word(const Spot& spot) {
  return {.file = spot.file,
          .line = spot.line,
          .role = std::string(word(spot.act)),
          .actor = name_actor(spot),
          .kernel = spot.kernel,
          .place = spot.place,
          .stack = spot.stack,
          .shape = spot.place ? std::optional(GridShape{spot.grid, spot.block}) : std::nullopt,
          .stream = spot.stream};
}

Finding word(const Diagnosis& diagnosis) {
  Finding finding{.kind = diagnosis.kind,
                  .severity = diagnosis.severity,
                  .message = diagnosis.message,
                  .count = diagnosis.count};
  for (const Advice advice : diagnosis.advice)
    finding.advice.append(finding.advice.empty() ? "" : " ")
        .append(std::visit([](auto one) { return word(one); }, advice));
  for (const Spot& spot : diagnosis.locations) finding.locations.push_back(word(spot));
  if (diagnosis.mend && !diagnosis.mend->edits.empty()) finding.remedy = word(*diagnosis.mend);
  return finding;
}

Act act_of(const Location& location) {
  const auto* found = std::ranges::find(act_names, location.role);
  return found == act_names.end() ? Act::none : static_cast<Act>(found - act_names.begin());
}

bool is_by_oracle(const Location& location) { return location.actor == the_oracle; }

}  // namespace heisen::findings
