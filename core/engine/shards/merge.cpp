// Adds shards up in the order in which one process would have met their trials, and judges the sum.
#include <algorithm>

#include "engine/shards/parts.hpp"
#include "findings/follows.hpp"
#include "findings/program_verdict.hpp"
#include "findings/scenario_verdict.hpp"
#include "findings/sources.hpp"
#include "heisen/report.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

using shards::Part;

/// Each shard words its own first difference. The earliest stands for all, and comes last.
void join_output_findings(Result& total) {
  std::optional<Finding> joined;
  for (const Finding& finding : total.findings) {
    if (finding.kind != Kind::output_varies) continue;
    if (joined) joined->count += finding.count;
    if (!joined) joined = finding;
  }
  std::erase_if(total.findings, [](const Finding& finding) { return finding.kind == Kind::output_varies; });
  if (joined) total.findings.push_back(*joined);
}

/// A fault or a spent budget ends a variant for the later shards too. An interruption does not.
void add_variant(VariantResult& total, const VariantResult& next, bool after_interruption) {
  if (after_interruption) total.cut_short = false;
  if (total.plan != next.plan && next.provoked) total.plan.clear();  // The notes name each shard's.
  findings::append(total, next);
}

Result sum_of(const std::vector<Part>& parts) {
  Result total = parts.front().result;
  total.shard.reset();
  std::vector<std::string> devices{total.device};
  bool interrupted = parts.front().record.interrupted;
  for (const Part& part : std::span(parts).subspan(1)) {
    const Result& next = part.result;
    findings::merge(total, next);
    findings::merge_sources(total.sources, next.sources);
    total.runs.insert(total.runs.end(), next.runs.begin(), next.runs.end());
    if (std::ranges::count(devices, next.device) == 0) devices.push_back(next.device);
    for (std::size_t s = 0; s < total.scenarios.size(); ++s) {
      for (std::size_t v = 0; v < total.scenarios[s].variants.size(); ++v)
        add_variant(total.scenarios[s].variants[v], next.scenarios[s].variants.at(v), interrupted);
    }
    interrupted |= part.record.interrupted;
  }
  total.device = os::join(devices, ", ");
  findings::keeping_links(total.findings, [&] { join_output_findings(total); });
  return total;
}

}  // namespace

Result merge_reports(const std::vector<std::string>& files) {
  if (files.empty()) throw UsageError("merge needs the JSON reports of a job's shards");
  Evidence problems;
  const std::vector<Part> parts = shards::gather_parts(files, problems);
  Result total = parts.empty() ? Result{} : parts.front().result.shard ? sum_of(parts) : parts.front().result;
  findings::merge(total, problems);
  if (!parts.empty() && parts.front().result.shard) {
    findings::Criteria criteria = parts.front().record.criteria;
    for (const Part& part : parts) criteria.unfit |= part.record.criteria.unfit;
    if (total.command.empty()) {
      findings::judge(total, criteria);
    } else {
      findings::conclude(total, criteria);
    }
  }
  if (!problems.errors.empty()) total.verdict = Verdict::error;
  return total;
}

}  // namespace heisen
