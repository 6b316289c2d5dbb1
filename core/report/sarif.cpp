// SARIF 2.1.0, within the subset that GitHub's code scanning reads. Fingerprints are left to the uploader,
// which has the whole source to make them from.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "findings/culprit.hpp"
#include "findings/kind_names.hpp"
#include "findings/sources.hpp"
#include "heisen/report.hpp"
#include "report/wording.hpp"
#include "support/json/archive.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

using json::Node;
using namespace report;

void put(const Node& node, const char* name, std::string_view text) { node.derived(name, std::string(text)); }

Node append(const Node& array) { return array.element(array.size()); }

Node new_array(const Node& node, const char* name) {
  Node array = node.member(name);
  array.array(0);
  return array;
}

/// Even plain text has syntax here: {0} is a placeholder and [text](target) a link.
void put_message(const Node& node, const char* name, std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : os::lines_of(text)) lines.push_back(os::printable(line));
  std::string plain = os::join(lines, "\n");
  os::replace_all(plain, "{", "{{");
  os::replace_all(plain, "}", "}}");
  os::replace_all(plain, "](", "\\]\\(");
  put(node.member(name), "text", plain);
}

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const unsigned char c : path) {
    const bool plain =
        c < 0x80 && (std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos);
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string repository_path(const Result& result, const std::string& file) {
  const SourceFile* source = findings::source_of(result, file);
  return source != nullptr ? source->repository_path : "";
}

void put_artifact(const Node& artifact, const std::string& file, const Result& result) {
  if (const std::string path = repository_path(result, file); !path.empty()) {
    put(artifact, "uri", percent_encoded(path));
    put(artifact, "uriBaseId", "%SRCROOT%");
  } else {
    put(artifact, "uri", (file.starts_with('/') ? "file://" : "") + percent_encoded(file));
  }
}

void put_location(const Node& node, const Location& location, const Result& result) {
  if (!location.file.empty()) {
    const Node physical = node.member("physicalLocation");
    put_artifact(physical.member("artifactLocation"), location.file, result);
    if (location.line > 0) physical.member("region").derived("startLine", location.line);
  }
  if (!location.kernel.empty()) {
    const Node logical = append(new_array(node, "logicalLocations"));
    put(logical, "name", os::printable(location.kernel));
    put(logical, "kind", "function");
  }
  if (!location.role.empty())
    put_message(node, "message", os::trim(location.role + ' ' + actor_text(location)));
}

Location as_location(const StackFrame& frame) {
  return {.file = frame.file, .line = frame.line, .kernel = frame.function};
}

/// Only a line in the repository can be shown on a pull request, and an upload is refused if any result has
/// no file at all.
Location primary_location(const Finding& finding, const std::string& binary, const Result& result) {
  const StackFrame culprit = findings::culprit_of(finding, result.sources);
  std::vector<Location> choices{as_location(culprit)};
  for (const Location& location : finding.locations) {
    if (choices.front().role.empty() && location.file == culprit.file && location.line == culprit.line)
      choices.front() = location;
    choices.push_back(location);
    for (const StackFrame& caller : location.stack) choices.push_back(as_location(caller));
  }
  for (const Location& location : choices) {
    if (!repository_path(result, location.file).empty()) return location;
  }
  for (const Location& location : choices) {
    if (!location.file.empty()) return location;
  }
  return {.file = binary};
}

std::string message_of(const Finding& finding) {
  std::string text = headline_of(finding) + '.';
  for (const Location& location : finding.locations) {
    text +=
        fmt::format("\n{} at {}", os::trim(location.role + ' ' + actor_text(location)), line_text(location));
    for (const StackFrame& caller : location.stack)
      text += fmt::format(", {} {}", caller_text(caller), line_text(caller));
  }
  if (!finding.advice.empty()) text += '\n' + finding.advice;
  if (finding.remedy) text += "\nFix: " + finding.remedy->text;
  if (!finding.again.empty()) text += "\nAgain: " + finding.again;
  return text;
}

void put_stacks(const Node& node, const Finding& finding, const Result& result) {
  const auto has_stack = [](const Location& location) { return !location.stack.empty(); };
  if (std::ranges::none_of(finding.locations, has_stack)) return;
  const Node stacks = new_array(node, "stacks");
  for (std::size_t i = 0; i < finding.locations.size(); ++i) {
    const Location& location = finding.locations[i];
    if (!has_stack(location)) continue;
    const Node stack = append(stacks);
    // The number keeps any two apart, as the standard asks.
    put_message(stack, "message", fmt::format("{}: {} {}", i + 1, location.role, actor_text(location)));
    const Node frames = new_array(stack, "frames");
    put_location(append(frames).member("location"), {.file = location.file, .line = location.line}, result);
    for (const StackFrame& caller : location.stack)
      put_location(append(frames).member("location"), as_location(caller), result);
  }
}

/// Only a remedy that is all insertions, since part of one ends nothing.
void put_fix(const Node& node, const Remedy& remedy, const Result& result) {
  std::map<std::string, std::map<std::uint32_t, std::string>> insertions;  // By file and following line.
  for (const SourceEdit& edit : remedy.edits) {
    const std::string line = inserted_line(edit, result.sources);
    if (line.empty()) return;
    insertions[edit.file][edit.line + (edit.place == EditPlace::after ? 1 : 0)] += line + '\n';
  }
  if (insertions.empty()) return;
  const Node fix = append(new_array(node, "fixes"));
  put_message(fix, "description", remedy.text);
  const Node changes = new_array(fix, "artifactChanges");
  for (const auto& [file, lines] : insertions) {
    const Node change = append(changes);
    put_artifact(change.member("artifactLocation"), file, result);
    const Node replacements = new_array(change, "replacements");
    // From the bottom up, so that a tool that applies them one by one moves no line that is still to come.
    for (auto insertion = lines.rbegin(); insertion != lines.rend(); ++insertion) {
      const Node replacement = append(replacements);
      const Node region = replacement.member("deletedRegion");
      for (const char* name : {"startLine", "endLine"}) region.derived(name, insertion->first);
      for (const char* name : {"startColumn", "endColumn"}) region.derived(name, std::uint32_t{1});
      put(replacement.member("insertedContent"), "text", insertion->second);
    }
  }
}

/// What a finding was found in.
struct Subject {
  std::string binary{};
  std::string title{};    ///< Empty for a checked program.
  bool expected = false;  ///< A buggy variant that is meant to have findings.
};

/// `cause` is null unless the finding follows another.
void add_result(const Node& results, const Finding& finding, const Finding* cause, const Subject& subject,
                const Result& result) {
  const Node node = append(results);
  put(node, "ruleId", to_string(finding.kind));
  node.derived("ruleIndex", static_cast<std::uint32_t>(finding.kind));
  put(node, "level", subject.expected ? "note" : to_string(finding.severity));
  std::string message = message_of(finding);
  if (cause != nullptr) {
    message += fmt::format("\nIt has the cause of the {} at {}.", to_string(cause->kind),
                           line_text(findings::culprit_of(*cause, result.sources)));
  }
  if (!subject.title.empty())
    message += "\nIn " + subject.title + (subject.expected ? ", which is meant to be buggy." : ".");
  put_message(node, "message", message);
  put_location(append(new_array(node, "locations")), primary_location(finding, subject.binary, result),
               result);
  const Node related = new_array(node, "relatedLocations");
  for (const Location& location : finding.locations) {
    if (location.file.empty()) continue;
    const Node place = append(related);
    place.derived("id", related.size());
    put_location(place, location, result);
  }
  put_stacks(node, finding, result);
  const bool cause_has_fix = cause != nullptr && cause->remedy;
  if (finding.remedy && !cause_has_fix) put_fix(node, *finding.remedy, result);
  node.derived("occurrenceCount", std::max<std::uint64_t>(finding.count, 1));
  put(node.member("properties"), "again", finding.again);
}

void add_notification(const Node& notifications, std::string_view level, std::string_view text) {
  const Node node = append(notifications);
  put(node, "level", level);
  put_message(node, "message", text);
}

void add_evidence(const Node& results, const Node& notifications, const Evidence& evidence,
                  const Subject& subject, const Result& result) {
  const std::vector<Finding>& all = evidence.findings;
  for (std::size_t i = 0; i < all.size(); ++i)
    add_result(results, all[i], is_folded(all, i) ? &all[all[i].follows.value_or(0)] : nullptr, subject,
               result);
  const std::string lead = subject.title.empty() ? "" : subject.title + ": ";
  for (const std::string& error : evidence.errors) add_notification(notifications, "error", lead + error);
  for (const std::string& gap : evidence.gaps)
    add_notification(notifications, "warning", fmt::format("{}not checked: {}", lead, gap));
  for (const std::string& note : evidence.notes) add_notification(notifications, "note", lead + note);
}

void put_driver(const Node& driver) {
  put(driver, "name", "Heisenlab");
  put(driver, "semanticVersion", HEISEN_VERSION);
  const Node rules = new_array(driver, "rules");
  for (std::uint32_t index = 0; index < findings::kind_names.size(); ++index) {
    const Kind kind{index};
    const Node rule = append(rules);
    put(rule, "id", to_string(kind));
    put_message(rule, "shortDescription", to_string(kind));
    put_message(rule, "fullDescription", meaning_of(kind));
    put_message(rule, "help", fmt::format("{} The command in the result repeats it.", meaning_of(kind)));
  }
}

void put_run(const Node& run, const Result& result) {
  put_driver(run.member("tool").member("driver"));
  const Node invocation = append(new_array(run, "invocations"));
  // GitHub refuses the log of an unsuccessful run, with all its results. An inconclusive run did succeed.
  invocation.derived("executionSuccessful", result.verdict != Verdict::error);
  invocation.derived("exitCode", exit_code(result.verdict));
  new_array(invocation, "toolExecutionNotifications");
  put(run.member("properties"), "verdict", to_string(result.verdict));

  // No member of the run is added after this, since that would move those that are there.
  const Node results = new_array(run, "results");
  const Node notifications = run.member("invocations").element(0).member("toolExecutionNotifications");
  add_evidence(results, notifications, result, {result.command.empty() ? "." : result.command.front()},
               result);
  for (const ScenarioResult& scenario : result.scenarios) {
    for (const VariantResult& variant : scenario.variants) {
      add_evidence(
          results, notifications, variant,
          {scenario.file, title_of(scenario) + ", " + variant.name, variant.outcome == Outcome::reproduced},
          result);
    }
  }
  add_notification(notifications, result.verdict == Verdict::clean ? "note" : "warning",
                   fmt::format("{}: {} ({})", to_string(result.verdict), os::join(totals_of(result), ", "),
                               os::join(circumstances_of(result), ", ")));
}

}  // namespace

std::string sarif_report(const Result& result) {
  const auto fill = [&](const Node& log) {
    put(log, "$schema",
        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
    put(log, "version", "2.1.0");
    put_run(append(new_array(log, "runs")), result);
  };
  return Node::write(fill, true) + '\n';
}

}  // namespace heisen
