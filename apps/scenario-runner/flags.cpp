#include "flags.hpp"

#include "heisen/report.hpp"

namespace heisen::runner {
namespace {

Flag library_flag(const flags::Flag& flag) {
  return {flag, [&flag](CommandLine& line, const std::string& value) {
            flag.binding.take(line, flag.name, value);
            line.library_flags.emplace_back(flag.name, value);
          }};
}

Flag report_flag(const char* name, std::string (*render)(const Result&), const char* help) {
  return {{name, "FILE", for_run | for_check | for_merge, help},
          [=](CommandLine& line, const std::string& path) {
            line.reports.push_back({name, path, render});
          }};
}

std::vector<Flag> gather_flags() {
  std::vector<Flag> all{
      {{"--list", nullptr, for_run, "List the scenarios instead of running them"},
       [](CommandLine& line, const std::string&) { line.action = CommandLine::Action::list; }}};
  for (const flags::Flag& flag : flags::all()) all.push_back(library_flag(flag));
  all.insert(
      all.end(),
      {report_flag("--json", json_report, "Write a JSON report; - is standard output, and {shard} becomes I"),
       report_flag("--junit", junit_report, "Write a JUnit XML report, for CI"),
       report_flag("--sarif", sarif_report, "Write a SARIF 2.1.0 report, for pull requests and editors"),
       report_flag("--html", html_report, "Write a self-contained page with rates, source and pictures"),
       report_flag("--write-suppressions", suppression_rules,
                   "Write rules for --suppress that hide what was found")});
  return all;
}

}  // namespace

const std::vector<Flag>& all_flags() {
  static const std::vector<Flag> all = gather_flags();
  return all;
}

}  // namespace heisen::runner
