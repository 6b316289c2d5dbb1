// Delays: a chosen thread sleeps before the accesses of chosen points. A sleep only postpones a
// thread, which the hardware may do at any instruction, so every resulting execution is a legal one.
//
// Nothing can starve: each sleep is 1/16 shorter than the one before, so a thread loses at most 32
// times the plan's length, and a block that has run for `patience_cycles` stops sleeping altogether.
//
// A trigger is different: the sleep follows it, and is long enough for the dependent launch to start.
#include <algorithm>

#include "backends/gpu/passes/launch_words.hpp"
#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

constexpr std::uint32_t patience_cycles = 200'000'000;
/// All of a thread's sleeps together are as long as this many of its first.
constexpr unsigned sleeps_in_all = 32;

/// A line's reads and its writes are separate points: holding back the write of `x += 1` loses
/// updates, while holding back its read hides the loss.
protocol::PointId point_of(const Site& site, const Routine& routine, std::size_t at) {
  const SiteLine source = site.user_line();
  if (source.file.empty()) return protocol::stable_hash(routine.function().name, at);
  const std::string file_name = source.file.substr(source.file.rfind('/') + 1);
  return protocol::stable_hash(file_name, 2 * source.line + (site.writes() ? 1 : 0));
}

/// nanosleep may wake at the next tick of a coarse timer, so only a second one sleeps its time.
void sleep_at_point(Twin& twin, Routine& routine, Code& code, std::size_t at, std::size_t site,
                    unsigned sleeps = 2) {
  std::vector<protocol::PointId>& points = twin.result.points;
  const protocol::PointId point = point_of(twin.result.sites[site], routine, at);
  const std::size_t index = std::ranges::find(points, point) - points.begin();
  if (index == points.size()) {
    points.push_back(point);
    twin.result.point_sites.push_back(site);
  }
  const std::size_t bit = index % LaunchWords::point_bits;
  code.add(
      "and.b32 %hl_t0, %hl_points{}, {}; setp.ne.u32 %hl_p, %hl_t0, 0; setp.ne.and.u32 %hl_p, %hl_sleep, 0, "
      "%hl_p;",
      bit / 32, 1U << (bit % 32));
  const Gate gate(routine, code, "%hl_p");
  for (unsigned sleep = 0; sleep < sleeps; ++sleep) code.add("nanosleep.u32 %hl_sleep;");
  // Two sleeps take 1/16 off the next one, and more take off as much more.
  code.add(R"(
    mul.hi.u32 %hl_sleep, %hl_sleep, {};
    mov.u32 %hl_t0, %clock;
    sub.u32 %hl_t0, %hl_t0, %hl_started;
    setp.gt.u32 %hl_p, %hl_t0, {};
    @%hl_p mov.u32 %hl_sleep, 0;)",
           (sleeps_in_all - sleeps) * (0x100000000 / sleeps_in_all), patience_cycles);
}

}  // namespace

void add_delays(Twin& twin, const Analysis& found) {
  Routine& routine = found.routine;
  for (const Access& access : found.accesses)
    sleep_at_point(twin, routine, routine.before(access.at), access.at, access.site);
  for (const Place& place : found.places) {
    if (place.role == Place::Role::trigger) {
      sleep_at_point(twin, routine, routine.after(place.at), place.at, place.site, sleeps_in_all - 2);
    } else {
      sleep_at_point(twin, routine, routine.before(place.at), place.at, place.site);
    }
  }
}

}  // namespace heisen::gpu
