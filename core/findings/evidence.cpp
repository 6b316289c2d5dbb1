#include "findings/evidence.hpp"

#include <algorithm>

#include "findings/finding_log.hpp"
#include "findings/follows.hpp"
#include "findings/named_lines.hpp"
#include "findings/source_names.hpp"
#include "findings/wording.hpp"

namespace heisen::findings {
namespace {

void add_new(std::vector<std::string>& total, const std::vector<std::string>& more) {
  for (const std::string& text : more) {
    if (std::find(total.begin(), total.end(), text) == total.end()) total.push_back(text);
  }
}

/// A GPU may catch a race without seeing its other side, which no flag would give a line.
bool lacks_line_information(const Location& location) {
  return location.file.empty() && act_of(location) != Act::unseen_write && !is_by_oracle(location);
}

}  // namespace

void merge(Evidence& total, const Evidence& more) {
  if (!more.findings.empty()) {
    FindingLog log;
    log.add_all(std::move(total.findings));
    log.add_all(more.findings);
    total.findings = log.all();
  }
  total.suppressed += more.suppressed;
  add_new(total.gaps, more.gaps);
  add_new(total.errors, more.errors);
  add_new(total.notes, more.notes);
}

void add_gap(Evidence& evidence, const Gap& gap) { add_new(evidence.gaps, {word(gap)}); }

void find_sources(Evidence& evidence, const std::string& binary) {
  for (Finding& finding : evidence.findings) {
    for_each_named_line(finding, [&](std::string& file, std::uint32_t) { file = find_source(file, binary); });
  }
}

void sift(Evidence& evidence, const Criteria& criteria) {
  keeping_links(evidence.findings, [&] {
    evidence.suppressed += std::erase_if(
        evidence.findings, [&](const Finding& finding) { return criteria.suppressions.hides(finding); });
    // A symptom may be seen before its cause is caught, as on a GPU, or in an earlier run.
    std::stable_partition(evidence.findings.begin(), evidence.findings.end(), [](const Finding& finding) {
      return finding.kind != Kind::wrong_result && finding.kind != Kind::output_varies;
    });
  });
  link_by_remedy(evidence.findings);
  for (Finding& finding : evidence.findings) {
    if (criteria.suppressions.names_context_of(finding)) {
      add_new(evidence.notes,
              {"a suppression rule names only the launch, allocation, flag or last barrier of a "
               "finding, which is just one example of them. To hide it, name its own line"});
    }
    if (criteria.strict) finding.severity = Severity::error;
    if (std::ranges::none_of(finding.locations, lacks_line_information)) continue;
    add_new(evidence.notes, {"some places have no source line: code of your own gets them from -lineinfo for "
                             "kernels, and -g for the host"});
  }
}

std::vector<Evidence*> all_evidence(Result& result) {
  std::vector<Evidence*> all{&result};
  for (ScenarioResult& scenario : result.scenarios) {
    for (VariantResult& variant : scenario.variants) all.push_back(&variant);
  }
  return all;
}

bool has_error_finding(const Evidence& evidence) {
  return std::any_of(evidence.findings.begin(), evidence.findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::error; });
}

bool has_error_finding(const Evidence& evidence, Kind kind) {
  return std::any_of(evidence.findings.begin(), evidence.findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::error && finding.kind == kind;
  });
}

}  // namespace heisen::findings
