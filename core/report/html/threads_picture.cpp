// Two threads as two lines down which time runs. All that is drawn is in the finding: who the threads are,
// how many block barriers each had passed, and what each did. A barrier spans both lines only when both
// threads are in one block, which is why it orders nothing between blocks.
#include <algorithm>
#include <array>

#include "findings/culprit.hpp"
#include "findings/wording.hpp"
#include "report/html/parts.hpp"
#include "support/os/text.hpp"

namespace heisen::report {
namespace {

constexpr std::array<int, 2> lane_x{88, 272};
constexpr int middle_x = 180, half_width = 76;
constexpr int barrier_y = 92, event_y = 120, event_height = 42, foot_y = 204;

/// SVG text does not wrap. The list beside the picture has all of it.
std::string clipped(std::string_view text, std::size_t most) {
  std::string shown = os::printable(text);
  std::size_t characters = 0;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if ((shown[i] & 0xc0) != 0x80 && ++characters > most) return shown.substr(0, i) + "…";
  }
  return shown;
}

std::string position_text(const std::array<std::uint32_t, 3>& position) {
  if (position[2] > 0) return fmt::format("({},{},{})", position[0], position[1], position[2]);
  return position[1] > 0 ? fmt::format("({},{})", position[0], position[1]) : std::to_string(position[0]);
}

/// A thread takes two lines: "block 2" and "thread 40".
Markup lane_head(const Location& side, std::size_t lane) {
  const std::string above = side.place ? "block " + position_text(side.place->block) : "";
  const std::string who = side.place ? "thread " + position_text(side.place->thread) : side.actor;
  return Markup(
      R"(<line class="lane" x1="{0}" x2="{0}" y1="58" y2="{1}"/><path class="arrow" d="M{0} {1}l-4-7h8z"/>)"
      R"(<text class="code" x="{0}" y="14">{2}</text><text x="{0}" y="31">{3}</text>)"
      R"(<text class="strong" x="{0}" y="49">{4}</text>)",
      lane_x[lane], foot_y, clipped(side.kernel, 25), clipped(above, 24), clipped(who, 24));
}

std::string last_barrier_text(const Finding& finding, const ThreadPlace& place) {
  if (place.barriers_passed == 0) return "no barrier yet";
  const auto barrier = std::ranges::find_if(finding.locations, [&](const Location& location) {
    return findings::act_of(location) == Act::last_barrier && location.place &&
           location.place->block == place.block && location.place->barriers_passed == place.barriers_passed;
  });
  return fmt::format("barrier {}{}", os::with_commas(place.barriers_passed),
                     barrier == finding.locations.end() ? "" : fmt::format(", line {}", barrier->line));
}

Markup last_barrier(const Finding& finding, const ThreadPlace& place, int from_x, int to_x) {
  return Markup(
      R"(<line class="{0}" x1="{1}" x2="{2}" y1="{3}" y2="{3}"/><text class="over" x="{4}" y="{5}">{6}</text>)",
      place.barriers_passed > 0 ? "barrier" : "start", from_x - half_width, to_x + half_width, barrier_y,
      (from_x + to_x) / 2, barrier_y - 9, last_barrier_text(finding, place));
}

Markup event(const Location& side, std::uint32_t line, std::size_t lane, int top) {
  return Markup(R"(<g class="event side{0}"><rect x="{1}" y="{2}" width="112" height="{3}" rx="7"/>)"
                R"(<text class="strong" x="{4}" y="{5}">{6}</text><text x="{4}" y="{7}">{8}</text></g>)",
                lane + 1, lane_x[lane] - 56, top, event_height, lane_x[lane], top + 18,
                clipped(side.role, 13), top + 34,
                side.file.empty() ? "no line" : fmt::format("line {}", line));
}

std::string_view caption_of(const Finding& finding, bool one_block, bool barriers_counted) {
  const Location& first = finding.locations[0];
  const Location& second = finding.locations[1];
  if (finding.kind == Kind::barrier_divergence) return "Threads of one block wait at different barriers.";
  if (finding.kind == Kind::host_race) return "The host did not wait for the device.";
  if (finding.kind == Kind::stream_race) return "Two streams, with no event or wait between them.";
  if (!barriers_counted || !first.place || !second.place)
    return "Caught in the act. A GPU does not count barriers.";
  if (!one_block) return "Different blocks: a barrier reaches only the threads of its own.";
  return first.place->barriers_passed == second.place->barriers_passed
             ? "No block barrier lies between the accesses."
             : "One block, but the barrier between the accesses does not order them.";
}

}  // namespace

Markup threads_picture(const Finding& finding, bool barriers_counted, std::span<const SourceFile> sources) {
  if (finding.locations.size() < 2) return {};
  const std::span<const Location, 2> sides(finding.locations.data(), 2);
  const bool split_barrier = finding.kind == Kind::barrier_divergence &&
                             findings::act_of(sides[0]) == Act::barrier &&
                             findings::act_of(sides[1]) == Act::barrier;
  if (!is_race(finding.kind) && !split_barrier) return {};
  const bool one_launch = finding.kind != Kind::stream_race && finding.kind != Kind::host_race;
  const bool one_block =
      one_launch && sides[0].place && sides[1].place && sides[0].place->block == sides[1].place->block;
  const bool same_barrier = one_block && sides[0].place->barriers_passed == sides[1].place->barriers_passed;

  Markup marks;
  for (std::size_t lane = 0; lane < 2; ++lane) marks += lane_head(sides[lane], lane);
  for (std::size_t lane = 0; lane < (same_barrier ? 1 : 2) && barriers_counted; ++lane) {
    if (const auto& place = sides[lane].place)
      marks += last_barrier(finding, *place, lane_x[lane], lane_x[same_barrier ? 1 : lane]);
  }
  const int level = event_y + event_height / 2;
  marks.add(
      R"(<line class="conflict" x1="{0}" x2="{1}" y1="{2}" y2="{2}"/>)"
      R"(<circle class="clash" cx="{3}" cy="{2}" r="11"/><text class="clash" x="{3}" y="{4}">{5}</text>)"
      R"(<text class="verdict" x="{3}" y="{6}">{7}</text>)",
      lane_x[0], lane_x[1], level, middle_x, level + 5, split_barrier ? "≠" : "!",
      event_y + event_height + 24, split_barrier ? "not the same barrier" : "in either order");
  for (std::size_t lane = 0; lane < 2; ++lane)
    marks += event(sides[lane], findings::acting_line(sides[lane], sources).line, lane, event_y);
  const std::string_view caption = caption_of(finding, one_block, barriers_counted);
  return Markup(R"(<figure class="threads"><svg viewBox="0 0 360 208" role="img"><title>{0}</title>{1}</svg>)"
                "<figcaption>{0}</figcaption></figure>\n",
                caption, marks);
}

}  // namespace heisen::report
