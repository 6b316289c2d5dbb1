#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "command_line.hpp"
#include "completion.hpp"
#include "heisen/invocation.hpp"
#include "heisen/report.hpp"
#include "held_output.hpp"
#include "kind_pages.hpp"
#include "new_project.hpp"
#include "progress_bar.hpp"
#include "report_files.hpp"
#include "shards.hpp"
#include "support/os/files.hpp"
#include "support/os/terminal.hpp"
#include "support/os/text.hpp"

namespace heisen::runner {
namespace {

constexpr int usage_exit_code = 2;

std::atomic<bool> interrupted = false;

void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup has turned off stays off.
    if (std::signal(number, [](int) { interrupted = true; }) == SIG_IGN && number == SIGHUP)
      std::signal(number, SIG_IGN);
  }
  std::signal(SIGCHLD, SIG_DFL);  // Ignored, it would lose every exit status.
}

bool wants_colour(int descriptor) {
  const char* refused = std::getenv("NO_COLOR");
  return os::is_capable_terminal(descriptor) && (refused == nullptr || *refused == '\0');
}

void complain(std::string_view text) {
  std::string_view lead = "scenario-runner: ";
  for (const std::string_view line : os::lines_of(text)) {
    os::write_all(STDERR_FILENO, fmt::format("{}{}\n", std::exchange(lead, "  "), os::printable(line)));
  }
}

/// Says whether that worked.
bool deliver(const std::string& path, const std::string& text) {
  try {
    write_report(path, text);
    return true;
  } catch (const std::exception& error) {
    complain(error.what());
    return false;
  }
}

/// A list has whole scenarios and no results, so these flags would be ignored.
void require_listable(const CommandLine& line) {
  const auto refuse_if = [](bool given, const std::string& flag) {
    if (given) throw UsageError("--list does not take " + flag);
  };
  refuse_if(!line.run.variants.empty(), "--variant");
  refuse_if(!line.run.settings.empty(), "--set");
  refuse_if(line.run.shard != Shard{}, "--shard");
  for (const ReportFile& report : line.reports) refuse_if(report.render != json_report, report.flag);
}

int describe(const CommandLine& line, bool stdout_taken) {
  const Catalogue catalogue = list_scenarios(line.run);
  bool sound = catalogue.errors.empty();
  for (const ReportFile& report : line.reports) sound &= deliver(report.path, json_list(catalogue));
  const auto render = line.action == CommandLine::Action::list ? terminal_list : terminal_manual;
  if (!stdout_taken) sound &= deliver("-", render(catalogue, wants_colour(STDOUT_FILENO)));
  for (const std::string& error : catalogue.errors) complain(error);
  return exit_code(!sound ? Verdict::error : interrupted ? Verdict::inconclusive : Verdict::clean);
}

struct Product {
  Result result;
  int exit_status = 0;
};

/// `options` get what no flag stands for.
template <class SomeOptions>
Product invoke(SomeOptions options, const CommandLine& line) {
  options.runner = line.common().runner;
  options.stop = &interrupted;
  Invocation invocation(options);
  for (const auto& [flag, value] : line.library_flags) invocation.set(flag, value);
  return {invocation.perform(), invocation.exit_status()};
}

/// Such a run gets an overview.
bool names_nothing(const CommandLine& line) {
  const RunOptions& run = line.run;
  return line.action == CommandLine::Action::run && run.scenarios.empty() && run.plugin_files.empty() &&
         run.variants.empty() && run.tags.empty() && run.settings.empty();
}

Product run_with_progress(const CommandLine& line) {
  std::optional<HeldOutput> held;
  ProgressBar bar;
  if (names_nothing(line)) held.emplace();
  RunOptions options;
  options.scenarios = line.run.scenarios;
  options.on_progress = [&bar](const Progress& progress) { bar.update(progress); };
  try {
    return invoke(options, line);
  } catch (const UsageError& error) {
    throw UsageError(error.what() + other_readings(options.scenarios));
  }
}

Product produce(const CommandLine& line, bool stdout_taken) {
  if (line.action == CommandLine::Action::run) return run_with_progress(line);
  if (line.action == CommandLine::Action::merge) {
    const Result merged = merge_reports(line.shard_files);
    return {merged, exit_code(merged.verdict)};
  }
  CheckOptions options;
  options.command = line.check.command;
  options.output_to_stderr = stdout_taken;
  return invoke(options, line);
}

int print(const std::string& text) { return deliver("-", text) ? 0 : exit_code(Verdict::error); }

/// A name may be both a kind's and a scenario's, and then both are shown.
int show(CommandLine line, bool stdout_taken) {
  std::vector<std::string>& names = line.run.scenarios;
  std::string pages;
  RunOptions all = line.run;
  all.scenarios.clear();
  std::optional<Catalogue> catalogue;
  for (const auto& [kind, text] : kind_pages) {
    if (std::ranges::count(names, kind) == 0) continue;
    pages.append("\n").append(text);
    if (!catalogue) catalogue = list_scenarios(all);
    if (std::ranges::count(catalogue->scenarios, kind, &ScenarioInfo::name) == 0) std::erase(names, kind);
  }
  if (names.empty()) return print(pages.substr(1));
  const int status = describe(line, stdout_taken);
  return pages.empty() || stdout_taken ? status : std::max(status, print(pages));
}

int perform(CommandLine line) {
  const std::vector<std::string> names = line.run.scenarios;
  if (line.action == CommandLine::Action::show && names.empty())
    throw UsageError("show needs the name of a scenario, or a kind of finding");
  if (line.action == CommandLine::Action::create) {
    if (names.size() != 1) throw UsageError("new needs one name, such as my-bug");
    line.run.scenarios.clear();
    return print(write_new_project(names.front(), line.run));
  }
  if (line.action == CommandLine::Action::list) require_listable(line);
  const bool checking = line.action == CommandLine::Action::check;
  ShardFiles shard_files(line.reports, line.common().shard);
  require_room_for_reports(line);
  const bool stdout_taken = std::ranges::any_of(
      line.reports, [](const ReportFile& report) { return descriptor_named(report.path) == STDOUT_FILENO; });
  line.run.stop = &interrupted;
  stop_on_signals();

  if (line.action == CommandLine::Action::list) return describe(line, stdout_taken);
  if (line.action == CommandLine::Action::show) return show(line, stdout_taken);
  // A reader that has gone must not cost the reports. Unlike SIG_IGN, a handler is not passed on to programs.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
  const auto [result, exit_status] = produce(line, stdout_taken);

  bool delivered = true;
  for (const ReportFile& report : line.reports) delivered &= deliver(report.path, report.render(result));
  const int screen = checking || stdout_taken ? STDERR_FILENO : STDOUT_FILENO;
  const auto render = names_nothing(line) ? terminal_overview : terminal_report;
  if (!os::write_all(screen, render(result, wants_colour(screen))) && errno != EPIPE) {
    complain(fmt::format("cannot write the report: {}", std::strerror(errno)));
    delivered &= !line.reports.empty();
  }
  const int code = delivered ? exit_status : exit_code(Verdict::error);
  if (code != 0 && line.launched_as_rank) shard_files.wait_for_others(interrupted);
  return code;
}

}  // namespace
}  // namespace heisen::runner

int main(int count, char** words) {
  using namespace heisen;
  try {
    if (count > 1 && std::strcmp(words[1], "--complete") == 0)
      return runner::print(runner::completions({words + 2, words + count}));
    auto line = runner::parse_command_line({words, words + count});
    return line ? runner::perform(std::move(*line)) : 0;
  } catch (const UsageError& error) {
    runner::complain(error.what());
    return runner::usage_exit_code;
  } catch (const std::exception& error) {
    runner::complain(error.what());
    return exit_code(Verdict::error);
  }
}
