#include "report/terminal_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "findings/culprit.hpp"
#include "support/os/text.hpp"

namespace heisen::report {
namespace {

constexpr std::array<std::string_view, 6> tone_codes = {"", "1", "2", "32", "33", "1;31"};

std::size_t width_of(const Cell& cell) {
  const std::string shown = os::printable(cell.text);
  return std::count_if(shown.begin(), shown.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

/// Short where it can be, and still something that an editor can open.
std::string path_from_here(const std::string& file) {
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + '/';
  return here.size() > 1 && file.starts_with(here) ? file.substr(here.size()) : file;
}

constexpr std::size_t most_callers_shown = 4, most_followers_shown = 8;

}  // namespace

void TerminalText::line(const Row& cells) {
  for (const Cell& cell : cells) {
    const std::string shown = os::printable(cell.text);
    const bool painted = m_colour && cell.tone != Tone::plain && !shown.empty();
    m_text +=
        painted ? fmt::format("\x1b[{}m{}\x1b[0m", tone_codes[static_cast<int>(cell.tone)], shown) : shown;
  }
  while (m_text.ends_with(' ')) m_text.pop_back();
  m_text += '\n';
}

void TerminalText::table(std::string_view indent, const std::vector<Row>& rows) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const Row& row : rows) {
    Row padded{{std::string(indent)}};
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      padded.push_back(row[i]);
      padded.push_back({std::string(widths[i] - width_of(row[i]) + 2, ' ')});
    }
    line(padded);
  }
}

Cell TerminalText::source_cell(const StackFrame& frame, Tone tone) const {
  return {std::string(os::trim(findings::quoted_text(m_sources, frame.file, frame.line))), tone};
}

void TerminalText::locations(const Finding& finding) {
  std::vector<Row> rows;
  for (const Location& location : finding.locations) {
    const StackFrame acting = findings::acting_line(location, m_sources);
    const auto tone_at = [&](const std::string& file, std::uint32_t line) {
      return file == acting.file && line == acting.line ? Tone::strong : Tone::plain;
    };
    // The stream gets a row of its own, or the source would stand far to the right.
    Location doer = location;
    doer.stream.clear();
    rows.push_back({{location.role},
                    {actor_text(doer)},
                    {line_text(location)},
                    {location.text, tone_at(location.file, location.line)}});
    if (!location.stream.empty()) rows.push_back({{}, {"  on " + location.stream}});
    const std::vector<StackFrame>& stack = location.stack;
    if (stack.size() > 1 && &location != finding.locations.data() && stack == (&location - 1)->stack) {
      rows.push_back({{}, {"  with the same callers", Tone::faint}});
      continue;
    }
    const std::size_t shown = stack.size() > most_callers_shown + 1 ? most_callers_shown : stack.size();
    for (const StackFrame& caller : std::span(stack).first(shown)) {
      rows.push_back({{},
                      {"  " + caller_text(caller), Tone::faint},
                      {line_text(caller)},
                      source_cell(caller, tone_at(caller.file, caller.line))});
    }
    if (shown < stack.size())
      rows.push_back({{}, {fmt::format("  and {} more callers", stack.size() - shown), Tone::faint}});
  }
  table("    ", rows);
}

void TerminalText::folded(const std::vector<const Finding*>& followers) {
  line({{"  " + followers_text(followers.size()) + ':', Tone::faint}});
  std::vector<Row> rows;
  for (const Finding* follower :
       std::span(followers).first(std::min(followers.size(), most_followers_shown))) {
    const Location first = follower->locations.empty() ? Location{} : follower->locations.front();
    const StackFrame acting = findings::acting_line(first, m_sources);
    std::string role = first.role;
    if (is_race(follower->kind) && follower->locations.size() > 1)
      role += " against " + line_text(findings::acting_line(follower->locations[1], m_sources));
    rows.push_back({{std::string(to_string(follower->kind))},
                    {role},
                    {line_text(acting)},
                    source_cell(acting, Tone::plain)});
  }
  table("    ", rows);
  if (rows.size() < followers.size())
    line({{"    and the rest, which are in the reports of --html and --json", Tone::faint}});
}

void TerminalText::finding(const Finding& finding, const std::vector<const Finding*>& followers) {
  const StackFrame culprit = findings::culprit_of(finding, m_sources);
  line({{culprit.file.empty() ? "" : fmt::format("{}:{}: ", path_from_here(culprit.file), culprit.line),
         Tone::strong},
        {fmt::format("{}: ", to_string(finding.severity)), tone_of(finding.severity)},
        {headline_of(finding), Tone::strong}});
  locations(finding);

  std::string advice = finding.advice;
  if (finding.count > 1) advice += fmt::format(" ({} more like it)", os::with_commas(finding.count - 1));
  if (!advice.empty()) line({{"  "}, {std::string(os::trim(advice))}});
  if (!followers.empty()) folded(followers);
  if (const auto& remedy = finding.remedy)
    line({{"  fix: ", remedy->verified ? Tone::good : Tone::doubtful}, {remedy->text}});
  if (!finding.again.empty()) line({{"  again: ", Tone::faint}, {finding.again}});
}

void TerminalText::evidence(const Evidence& evidence) {
  for (std::size_t i = 0; i < evidence.findings.size(); ++i) {
    if (is_folded(evidence.findings, i)) continue;
    finding(evidence.findings[i], followers_of(evidence.findings, i));
    line();
  }
  remarks({"error: ", Tone::bad}, evidence.errors);
  remarks({"not checked: ", Tone::doubtful}, evidence.gaps);
  remarks({"note: ", Tone::faint}, evidence.notes);
}

void TerminalText::remarks(const Cell& label, const std::vector<std::string>& remarks) {
  for (const std::string& remark : remarks) {
    Cell lead = label;
    for (const std::string_view part : os::lines_of(remark)) {
      line({lead, {std::string(part)}});
      lead = {"    "};
    }
  }
}

}  // namespace heisen::report
