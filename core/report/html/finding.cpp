// A finding in its source. Its locations are numbered, and the numbers recur beside the lines.
#include <algorithm>

#include "findings/culprit.hpp"
#include "findings/sources.hpp"
#include "findings/wording.hpp"
#include "report/html/parts.hpp"
#include "support/os/text.hpp"

namespace heisen::report {
namespace {

constexpr std::size_t most_unfolded = 3;

Markup marker(std::size_t index) { return Markup(R"(<span class="marker side{0}">{0}</span>)", index + 1); }

Markup locations_list(const Finding& finding) {
  Markup items;
  for (std::size_t i = 0; i < finding.locations.size(); ++i) {
    const Location& location = finding.locations[i];
    Markup callers;
    for (const StackFrame& caller : location.stack) {
      callers.add(R"(<span class="caller faint">{} <span class="where">{}</span></span>)",
                  caller_text(caller), line_text(caller));
    }
    items.add(R"(<li>{}<span><b>{}</b> {} <span class="faint where">{}</span>{}</span></li>)", marker(i),
              location.role, actor_text(location), line_text(location), callers);
  }
  return items.empty() ? items : Markup("<ol class=\"locations\">{}</ol>\n", items);
}

/// A line that a listing shows, and why.
struct Landmark {
  std::string file{};
  std::uint32_t line = 0;
  std::optional<std::size_t> location{};  ///< Whose marker it bears.
  bool is_bug = false;                    ///< And not only its setting.
  bool has_context = false;
  std::string text{};  ///< For a result that lacks the source.
};

std::vector<Landmark> landmarks_of(const Finding& finding, const Result& result) {
  std::vector<Landmark> landmarks;
  if (finding.remedy) {
    for (const SourceEdit& edit : finding.remedy->edits)
      landmarks.push_back({.file = edit.file, .line = edit.line, .has_context = true});
  }
  for (std::size_t i = 0; i < finding.locations.size(); ++i) {
    const Location& location = finding.locations[i];
    const Act act = findings::act_of(location);
    const bool is_bug = i < 2 && (i == 0 || (act != Act::launch && act != Act::allocation));
    const StackFrame acting = findings::acting_line(location, result.sources);
    const bool is_in_helper = acting.file != location.file || acting.line != location.line;
    if (is_in_helper) landmarks.push_back({acting.file, acting.line, i, is_bug, is_bug});
    landmarks.push_back({location.file, location.line, i, is_bug, is_bug && !is_in_helper, location.text});
  }
  return landmarks;
}

std::vector<QuotedLine> excerpt(const std::vector<Landmark>& landmarks, const SourceFile* source) {
  std::vector<SourceFile> lines;
  for (const Landmark& landmark : landmarks) {
    const std::int64_t reach = landmark.has_context ? findings::context_lines : 0;
    SourceFile near;
    if (source != nullptr) {
      std::ranges::copy_if(source->lines, std::back_inserter(near.lines), [&](const QuotedLine& line) {
        return std::abs(std::int64_t{line.line} - landmark.line) <= reach;
      });
    }
    if (near.lines.empty() && !landmark.text.empty()) near.lines.push_back({landmark.line, landmark.text});
    findings::merge_sources(lines, {near});
  }
  return lines.front().lines;
}

Markup code_of(std::string_view text) {
  // Only a hint to the eye, so a // inside a string need not be told apart exactly.
  std::size_t comment = text.find("//");
  if (comment == std::string_view::npos || std::ranges::count(text.substr(0, comment), '"') % 2 == 1)
    comment = text.size();
  if (comment == text.size()) return Markup("{}", text);
  return Markup(R"({}<span class="faint">{}</span>)", text.substr(0, comment), text.substr(comment));
}

Markup insertions(const Finding& finding, const std::string& file, std::uint32_t line, EditPlace place,
                  const Result& result) {
  Markup rows;
  if (!finding.remedy) return rows;
  for (const SourceEdit& edit : finding.remedy->edits) {
    const std::string text = inserted_line(edit, result.sources);
    if (edit.file == file && edit.line == line && edit.place == place && !text.empty())
      rows.add("<tr class=\"inserted\"><td></td><th>+</th><td><ins><code>{}</code></ins></td></tr>\n", text);
  }
  return rows;
}

Markup listing(const Finding& finding, std::vector<Landmark> landmarks, const std::string& file,
               const Result& result) {
  std::erase_if(landmarks, [&](const Landmark& landmark) { return landmark.file != file; });
  const SourceFile* source = findings::source_of(result, file);
  const std::vector<QuotedLine> lines = excerpt(landmarks, source);
  if (lines.empty()) return {};
  Markup rows;
  for (const QuotedLine& line : lines) {
    if (&line != lines.data() && (&line - 1)->line + 1 != line.line)
      rows.add(R"(<tr class="skip"><td colspan="3"></td></tr>)");
    Markup markers;
    std::string_view weight;
    for (const Landmark& landmark : landmarks) {
      if (landmark.line != line.line || !landmark.location) continue;
      markers += marker(*landmark.location);
      if (landmark.is_bug) weight = "culprit";
    }
    rows += insertions(finding, file, line.line, EditPlace::before, result);
    rows.add("<tr class=\"{}\"><td>{}</td><th>{}</th><td><code>{}</code></td></tr>\n", weight, markers,
             line.line, code_of(line.text));
    rows += insertions(finding, file, line.line, EditPlace::after, result);
  }
  return Markup(
      R"(<div class="listing"><div class="file">{}</div><div class="scroll" tabindex="0"><table>{}</table></div></div>)",
      source != nullptr && !source->repository_path.empty() ? source->repository_path : file, rows);
}

Markup listings(const Finding& finding, const Result& result) {
  Markup all;
  std::vector<std::string> files{""};
  const std::vector<Landmark> landmarks = landmarks_of(finding, result);
  for (const Landmark& landmark : landmarks) {
    if (std::ranges::count(files, landmark.file) > 0) continue;
    files.push_back(landmark.file);
    all += listing(finding, landmarks, landmark.file, result);
  }
  return all;
}

Markup remedy_note(const Finding& finding) {
  if (!finding.remedy) return {};
  const bool verified = finding.remedy->verified;
  return Markup(R"(<p class="remedy {}"><b>{}</b> {}</p>)", class_of(verified ? Tone::good : Tone::doubtful),
                verified ? "Verified fix:" : "Fix:", finding.remedy->text);
}

Markup finding_card(const Finding& finding, const std::vector<const Finding*>& followers, bool unfolded,
                    const Result& result) {
  Markup body(R"(<div class="evidence">{}<div>{}{}</div></div>{}{})",
              threads_picture(finding, result.backend == "cpu", result.sources), locations_list(finding),
              finding.advice.empty() ? Markup() : Markup("<p class=\"advice\">{}</p>", finding.advice),
              remedy_note(finding), listings(finding, result));
  if (!finding.again.empty())
    body.add(R"(<div class="again"><span>Again</span><code>{}</code></div>)", finding.again);
  if (!followers.empty()) {
    Markup cards;
    for (const Finding* follower : followers) cards += finding_card(*follower, {}, false, result);
    body.add(R"(<details class="more"><summary>{}</summary>{}</details>)", followers_text(followers.size()),
             cards);
  }
  return Markup(
      R"(<details class="finding"{}><summary><span>{} <b>{}</b> {} <span class="faint">{}{}</span></span></summary>)"
      "<div class=\"body\">{}</div></details>\n",
      unfolded ? " open" : "", badge(to_string(finding.severity), tone_of(finding.severity)),
      to_string(finding.kind), finding.message,
      finding.locations.empty() ? "" : line_text(findings::culprit_of(finding, result.sources)),
      finding.count > 1 ? fmt::format("{}seen {} times", finding.locations.empty() ? "" : " · ",
                                      os::with_commas(finding.count))
                        : "",
      body);
}

}  // namespace

Markup remarks_list(const Evidence& evidence) {
  Markup items;
  const auto add = [&](std::string_view label, Tone tone, const std::vector<std::string>& remarks) {
    for (const std::string& remark : remarks)
      items.add("<li>{}<span>{}</span></li>\n", badge(label, tone), remark);
  };
  add("error", Tone::bad, evidence.errors);
  add("not checked", Tone::doubtful, evidence.gaps);
  add("note", Tone::plain, evidence.notes);
  return items.empty() ? items : Markup("<ul class=\"remarks\">{}</ul>\n", items);
}

Markup findings_list(const Evidence& evidence, const Result& result) {
  const std::size_t unfolded = &evidence == &result ? most_unfolded : 1;
  Markup cards;
  for (std::size_t i = 0, shown = 0; i < evidence.findings.size(); ++i) {
    if (!is_folded(evidence.findings, i))
      cards +=
          finding_card(evidence.findings[i], followers_of(evidence.findings, i), shown++ < unfolded, result);
  }
  return cards;
}

}  // namespace heisen::report
