// Written for version 0.1, and never edited. It is built with today's headers and library.
// It calls every function that 0.1 declared. Usage: client PLUGIN PROGRAM RULES
#include <fstream>
#include <heisen/check.hpp>
#include <heisen/report.hpp>
#include <heisen/run.hpp>
#include <iostream>

namespace {

void run_plugin(const char* plugin) {
  heisen::RunOptions options;
  options.backend = heisen::Backend::cpu;
  options.plugin_files = {plugin};
  options.settings = {{"threads", {8}}};
  options.trials = 2;
  options.first_trial = 5;
  std::uint64_t done = 0;
  options.on_progress = [&](const heisen::Progress& progress) { done = progress.trials_done; };

  const heisen::Catalogue catalogue = heisen::list_scenarios(options);
  std::cout << catalogue.scenarios.at(0).parameters.at(1).name << ' '
            << !(heisen::terminal_list(catalogue, false).empty() || heisen::json_list(catalogue).empty() ||
                 heisen::terminal_manual(catalogue, false).empty())
            << '\n';
  const heisen::Result result = heisen::run_scenarios(options);
  const heisen::VariantResult& buggy = result.scenarios.at(0).variants.at(0);
  std::cout << done << ' ' << to_string(buggy.role) << ' ' << to_string(buggy.outcome) << ' '
            << to_string(buggy.path) << ' ' << buggy.first_mismatch.value().trial << ' '
            << heisen::failure_bound(buggy.rate()) << ' ' << heisen::failure_interval(buggy.rate()).high
            << '\n';

  options.variants = {"absent"};
  try {
    heisen::run_scenarios(options);
  } catch (const heisen::UsageError&) {
    std::cout << "refused\n";
  }
}

void check(const char* program, const char* rules) {
  heisen::CheckOptions options;
  options.backend = heisen::Backend::cpu;
  options.command = {program, "racy"};
  options.output_to_stderr = true;
  const heisen::Result racy = heisen::check_program(options);
  const heisen::Finding& race = racy.findings.at(0);
  const heisen::SourceLine& quoted = racy.sources.at(0).lines.at(0);
  std::cout << to_string(race.kind) << ' ' << to_string(race.severity) << ' ' << race.locations.at(0).line
            << ' ' << quoted.line << ' ' << heisen::exit_code(racy.verdict) << '\n';

  std::ofstream("racy.json") << heisen::json_report(racy);
  std::cout << (heisen::read_json_report(heisen::json_report(racy)) == racy)
            << (heisen::merge_reports({"racy.json"}) == racy);
  for (const std::string& report : {heisen::terminal_report(racy, false), heisen::junit_report(racy),
                                    heisen::sarif_report(racy), heisen::html_report(racy)})
    std::cout << (report.find("count_plain") != std::string::npos);

  options.suppression_files = {rules};
  const heisen::Result hidden = heisen::check_program(options);
  std::cout << '\n' << to_string(hidden.verdict) << ' ' << hidden.suppressed << '\n';
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  run_plugin(words[1]);
  check(words[2], words[3]);
}
