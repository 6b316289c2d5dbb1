// Results and catalogues as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "heisen/catalogue.hpp"
#include "heisen/result.hpp"

namespace heisen {

/// For people. Control characters in names and source text are spelled out.
std::string terminal_report(const Result& result, bool colour);

/// The same, but a scenario whose variants all did as they should gets only one line.
std::string terminal_overview(const Result& result, bool colour);

/// Rules for --suppress that hide the result's findings, and as little else as a rule can.
std::string suppression_rules(const Result& result);

/// Schema 1.
std::string json_report(const Result& result);

/// The inverse of json_report. Throws std::runtime_error, naming the field at fault.
Result read_json_report(std::string_view text);

/// A test case for each variant, or for a checked program and each of its findings.
std::string junit_report(const Result& result);

/// SARIF 2.1.0.
std::string sarif_report(const Result& result);

/// One page that needs no other file and no script.
std::string html_report(const Result& result);

/// Joins the JSON reports of a job's shards. A file that cannot be read, repeats a shard or belongs to
/// another job is left out and named in the result's errors; a missing shard is named in its gaps.
Result merge_reports(const std::vector<std::string>& files);

/// A line for each scenario.
std::string terminal_list(const Catalogue& catalogue, bool colour);

/// Each scenario's README, variants and parameters.
std::string terminal_manual(const Catalogue& catalogue, bool colour);

std::string json_list(const Catalogue& catalogue);

}  // namespace heisen
