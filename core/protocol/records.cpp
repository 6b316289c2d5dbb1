#include "protocol/records.hpp"

#include <fmt/format.h>

#include <map>

#include "findings/causes.hpp"
#include "findings/finding_json.hpp"
#include "findings/follows.hpp"
#include "findings/wording.hpp"
#include "protocol/messages_json.hpp"
#include "support/os/text.hpp"

namespace heisen {

/// Both ends of a stream come from one build, so an enumerator can pass as its number.
template <class Enum>
static void transfer_number(const json::Node& node, Enum& value) {
  auto number = static_cast<std::uint8_t>(value);
  transfer(node, number);
  value = static_cast<Enum>(number);
}

template <std::size_t... Family>
static Advice first_of_family(std::size_t family, std::index_sequence<Family...> /*families*/) {
  return std::array{Advice(std::in_place_index<Family>)...}.at(family);
}

static void transfer(const json::Node& node, Advice& advice) {
  std::size_t family = advice.index();
  node.field("family", family);
  if (node.reading())
    advice = first_of_family(family, std::make_index_sequence<std::variant_size_v<Advice>>());
  std::visit([&](auto& one) { transfer_number(node.member("number"), one); }, advice);
}

static void transfer(const json::Node& node, Spot& spot) {
  node.field("file", spot.file);
  node.field("line", spot.line);
  transfer_number(node.member("act"), spot.act);
  transfer_number(node.member("actor"), spot.actor);
  node.field("kernel", spot.kernel);
  node.field("call", spot.call);
  node.field("place", spot.place);
  node.field("grid", spot.grid);
  node.field("block", spot.block);
  node.unless_empty("stack", spot.stack);
  node.unless_empty("stream", spot.stream);
}

static void transfer(const json::Node& node, Edit& edit) {
  transfer_number(node.member("change"), edit.change);
  transfer_number(node.member("place"), edit.place);
  node.field("file", edit.file);
  node.field("line", edit.line);
  node.field("other", edit.other);
}

static void transfer(const json::Node& node, Mend& mend) {
  node.field("edits", mend.edits);
  node.field("verified", mend.verified);
  node.field("schedules", mend.schedules);
  node.field("blocks", mend.blocks);
}

static void transfer(const json::Node& node, Diagnosis& diagnosis) {
  node.field("kind", diagnosis.kind);
  transfer_number(node.member("severity"), diagnosis.severity);
  node.field("message", diagnosis.message);
  node.field("advice", diagnosis.advice);
  node.field("locations", diagnosis.locations);
  node.field("mend", diagnosis.mend);
  node.unless_empty("memory", diagnosis.memory);
  node.field("cause", diagnosis.cause);
}

static void transfer(const json::Node& node, Gap& gap) {
  transfer_number(node.member("reason"), gap.reason);
  node.field("subject", gap.subject);
  node.field("where", gap.where);
}

namespace protocol {

void transfer(const json::Node& node, HoldPoint& point) {
  node.field("id", point.id);
  node.field("on_host", point.on_host);
  node.field("location", point.location);
}

static void transfer(const json::Node& node, Coverage& coverage) {
  node.field("whole", coverage.whole);
  node.field("in_part", coverage.in_part);
  node.field("watched", coverage.watched);
  node.field("uncovered", coverage.uncovered);
  node.field("blocks_mirrored", coverage.blocks_mirrored);
  node.field("blocks", coverage.blocks);
}

static void transfer(const json::Node& node, LaunchProgress& progress) {
  node.field("number", progress.number);
  node.field("kernel", progress.kernel);
  node.field("line", progress.line);
  node.field("blocks_ended", progress.blocks_ended);
  node.field("block_count", progress.block_count);
  node.field("is_over", progress.is_over);
}

static void transfer(const json::Node& node, Totals& totals) {
  node.field("coverage", totals.coverage);
  node.field("launches", totals.launches);
  node.field("steps", totals.steps);
  node.field("work_pending", totals.work_pending);
  node.field("ended_program", totals.ended_program);
  node.field("ran_rewritten", totals.ran_rewritten);
  node.field("filtered_out", totals.filtered_out);
  node.field("latest", totals.latest);
}

static void transfer(const json::Node& node, FindingRecord& news) {
  node.field("number", news.number);
  node.field("diagnosis", news.diagnosis);
  node.field("sightings", news.sightings);
  node.field("withdrawn", news.withdrawn);
}

static void transfer(const json::Node& node, ProcessStart& start) {
  node.field("program", start.program);
  node.field("arguments", start.arguments);
  node.field("environment", start.environment);
  node.field("folder", start.folder);
  node.field("input", start.input);
  node.field("parent", start.parent);
  node.field("channels", start.channels);
}

static void transfer(const json::Node& node, Record& record) {
  node.field("finding", record.finding);
  node.field("gap", record.gap);
  node.field("error", record.error);
  node.field("note", record.note);
  node.field("point", record.point);
  node.field("totals", record.totals);
  node.field("start", record.start);
}

static void take_news(std::map<std::uint32_t, Diagnosis>& found, FindingRecord& news) {
  const auto known = found.find(news.number);
  const std::uint64_t count = news.sightings + (known == found.end() ? 0 : known->second.count);
  if (news.withdrawn) {
    found.erase(news.number);
  } else if (news.diagnosis) {
    (found[news.number] = std::move(*news.diagnosis)).count = count;
  } else if (known != found.end()) {  // A forked child may count what only its parent has described.
    known->second.count = count;
  }
}

std::string word(const LaunchProgress& progress) {
  return fmt::format("launch {}, of {}{}{}, with {} of {} blocks done", os::with_commas(progress.number),
                     progress.kernel, progress.line.empty() ? "" : " at ", progress.line,
                     os::with_commas(progress.blocks_ended), os::with_commas(progress.block_count));
}

std::string encode(const Record& record) { return json::write(record) + '\n'; }

BackendReport read_records(std::string_view stream) {
  BackendReport report;
  std::map<std::uint32_t, Diagnosis> found;
  for (std::size_t end = 0; (end = stream.find('\n')) != std::string_view::npos;
       stream.remove_prefix(end + 1)) {
    auto record = json::read<Record>(stream.substr(0, end));
    if (record.finding) take_news(found, *record.finding);
    if (record.gap) report.gaps.push_back(std::move(*record.gap));
    if (record.error) report.errors.push_back(std::move(*record.error));
    if (record.note) report.notes.push_back(std::move(*record.note));
    if (record.point) report.points.push_back(std::move(*record.point));
    if (record.start) report.start = std::move(*record.start);
    if (record.totals) static_cast<Totals&>(report) = *record.totals;
  }
  if (!stream.empty()) report.gaps.push_back({Gap::Reason::ended_abruptly});
  for (auto& [number, diagnosis] : found) report.findings.push_back(std::move(diagnosis));
  findings::drop_half_seen_races(report.findings);
  findings::drop_outranked_warnings(report.findings);
  findings::put_causes_first(report.findings);
  return report;
}

void Coverage::operator+=(const Coverage& more) {
  whole += more.whole;
  in_part += more.in_part;
  watched += more.watched;
  uncovered += more.uncovered;
  blocks_mirrored += more.blocks_mirrored;
  blocks += more.blocks;
}

std::string word(const Coverage& coverage) {
  const std::uint64_t all = coverage.whole + coverage.in_part + coverage.watched + coverage.uncovered;
  if (all == 0) return "";
  std::string text = "of " + os::counted(all, "launch", "launches") + ": " + os::with_commas(coverage.whole) +
                     " checked exactly";
  if (coverage.in_part != 0) {
    text += ", " + os::with_commas(coverage.in_part) + " exactly in part (" +
            os::with_commas(coverage.blocks_mirrored) + " of " +
            os::counted(coverage.blocks, "block", "blocks") + ")";
  }
  return text + ", " + os::with_commas(coverage.watched) + " only watched, " +
         os::with_commas(coverage.uncovered) + " not covered";
}

Evidence evidence_of(const BackendReport& report) {
  Evidence evidence{
      .findings = findings::word_and_link(report.findings), .errors = report.errors, .notes = report.notes};
  for (const Gap& gap : report.gaps) evidence.gaps.push_back(findings::word(gap));
  return evidence;
}

}  // namespace protocol
}  // namespace heisen
