#include "engine/programs/program_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "engine/launch/backend.hpp"
#include "engine/launch/installation.hpp"
#include "engine/launch/process_tree.hpp"
#include "engine/launch/reach.hpp"
#include "engine/launch/scout.hpp"
#include "findings/evidence.hpp"
#include "findings/finding_log.hpp"
#include "protocol/plan.hpp"
#include "support/os/text.hpp"

namespace heisen::programs {
namespace {

/// How long the processes that a program leaves behind get to end by themselves.
constexpr double seconds_for_stragglers = 3;

os::Descriptor create(const std::string& path) {
  os::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) os::throw_errno("cannot write " + path);
  return file;
}

void account_for_stragglers(const launch::ProcessTree& tree, ProgramRun& run) {
  for (const pid_t id : tree.members()) {
    const std::string executable = fmt::format("/proc/{}/exe", id);
    std::error_code gone;
    const std::string name = std::filesystem::read_symlink(executable, gone).filename();
    const std::string process = gone ? "a process" : fmt::format("the process '{}'", name);
    if (launch::may_reach_cuda(executable)) {
      findings::add_gap(run.evidence, {Gap::Reason::left_running, process});
    } else {
      findings::merge(run.evidence,
                      {.notes = {process + " outlived the program and was killed; it cannot use CUDA"}});
    }
  }
}

void supervise(os::Command command, const RunRequest& request, const protocol::CheckFolder& folder,
               ProgramRun& run) {
  std::optional<SharedInput::Feed> feed;
  if (request.input != nullptr) command.descriptors[0] = feed.emplace(*request.input).program_end();
  const auto deadline = os::deadline_after(request.options.timeout_seconds);
  run.origin = {command.program, command.environment.entries(), protocol::target_of(command.descriptors[0]),
                protocol::open_channels()};
  launch::ProcessTree tree(std::move(command));
  run.origin.keeper = tree.keeper();
  const auto wait_until = [&](os::Clock::time_point limit, auto is_done) {
    while (!is_done() && !request.options.stop_requested() && os::Clock::now() < limit) {
      run.status = feed ? tree.wait_briefly(feed->pump()) : tree.wait_briefly();
      if (request.commentary != nullptr && !run.status) request.commentary->follow(folder);
    }
  };
  wait_until(deadline, [&] { return run.status.has_value(); });
  if (run.status && run.status->signal == 0)
    wait_until(std::min(deadline, os::deadline_after(seconds_for_stragglers)),
               [&] { return tree.is_over(); });

  if (request.options.stop_requested()) {
    run.status.reset();
    run.cut_short = {Gap::Reason::interrupted};
  } else if (!run.status) {
    run.cut_short = {Gap::Reason::timed_out, fmt::format("{}", request.options.timeout_seconds)};
  } else if (!tree.is_over()) {
    account_for_stragglers(tree, run);
  }
}

/// Any Python then runs python/sitecustomize.py as it starts.
void reach_into_python(os::Environment& environment, const std::string& scratch) {
  std::string folder = launch::existing_path_of(launch::Part::python);
  if (folder.find(':') != std::string::npos) {
    const std::string link = scratch / std::filesystem::path(folder).filename();
    std::filesystem::create_directory_symlink(std::exchange(folder, link), link);
  }
  const std::string earlier = environment.get("PYTHONPATH");
  environment.set("PYTHONPATH", earlier.empty() ? folder : folder + ':' + earlier);
  environment.set(launch::python_folder_variable, folder);
}

bool rewrites_kernels(const protocol::BackendSettings& settings) {
  return !settings.plan.empty() && protocol::Plan::parse(settings.plan).changes_kernels();
}

void add_evidence(const protocol::BackendReport& process, ProgramRun& run) {
  Evidence evidence = protocol::evidence_of(process);
  if (!evidence.findings.empty() && is_other_program(process.start, run.origin)) {
    findings::find_sources(evidence, process.start.program);
    const auto command = command_for(process.start, run.origin);
    for (Finding& finding : evidence.findings) {
      finding.message += fmt::format(" [in {}]", title_of(process.start));
      const std::string identity = findings::identity_of(finding);
      // Of repeats, the first stands for all.
      if (command && std::ranges::count(run.evidence.findings, identity, findings::identity_of) == 0)
        run.commands.emplace(identity, *command);
    }
  }
  findings::merge(run.evidence, evidence);
}

}  // namespace

void gather_reports(const protocol::CheckFolder& folder, ProgramRun& run) {
  bool work_pending = false, ran_rewritten = false;
  std::uint64_t filtered_out = 0;
  protocol::Coverage coverage;
  const std::vector<protocol::BackendReport> reports = folder.reports();
  if (run.cut_short) {
    for (const protocol::BackendReport& process : reports) {
      if (process.latest.number != 0) run.cut_short->where = explain_stop(process.latest, run.settings);
    }
    findings::add_gap(run.evidence, *run.cut_short);
  }
  for (const protocol::BackendReport& process : reports) {
    filtered_out += process.filtered_out;
    run.launches += process.launches;
    run.steps += process.steps;
    run.points.insert(run.points.end(), process.points.begin(), process.points.end());
    coverage += process.coverage;
    work_pending |= process.work_pending;
    ran_rewritten |= process.ran_rewritten;
    if (process.ended_program) run.status.reset();
    add_evidence(process, run);
  }
  if (filtered_out != 0 && run.launches == 0) {
    findings::add_gap(run.evidence, {Gap::Reason::all_filtered_out, os::with_commas(filtered_out)});
  } else if (filtered_out != 0) {
    findings::merge(
        run.evidence,
        {.notes = {fmt::format("of {} launches, {} checked and {} only ran, as the filters ask",
                               os::with_commas(run.launches + filtered_out),
                               os::with_commas(run.launches) + (run.launches == 1 ? " was" : " were"),
                               os::with_commas(filtered_out))}});
  }
  run.was_mirrored = coverage.whole + coverage.in_part != 0;
  if (const std::string note = protocol::word(coverage); !note.empty()) run.evidence.notes.push_back(note);
  if (run.status && run.status->signal == SIGPIPE) {
    run.status.reset();
    findings::add_gap(run.evidence, {Gap::Reason::output_closed});
  }
  if (work_pending && run.status) {
    findings::add_gap(run.evidence, {Gap::Reason::ended_abruptly});
  } else if (run.status && run.launches > 0 && !ran_rewritten && rewrites_kernels(run.settings)) {
    findings::add_gap(run.evidence, {Gap::Reason::no_kernel_covered});
  }
}

ProgramRun run_program(const RunRequest& request, const protocol::BackendSettings& settings) {
  const protocol::CheckFolder folder(settings);
  const std::string output_file = folder.path() + "/stdout";
  const std::string error_file = folder.path() + "/stderr";

  os::Command command{request.program, request.options.command,
                      launch::environment_with(request.backend, folder.path())};
  launch::preload(command.environment, launch::existing_path_of(launch::Part::scout), folder.path());
  reach_into_python(command.environment, folder.path());
  launch::select_device(command.environment, request.options);
  command.environment.set(protocol::CheckFolder::variable, folder.path());
  command.environment.set(launch::scout_variable, folder.path());

  const os::Descriptor output = request.capture ? create(output_file) : os::Descriptor();
  const os::Descriptor errors = request.capture ? create(error_file) : os::Descriptor();
  if (request.capture) {
    command.descriptors = {STDIN_FILENO, output.get(), errors.get(), -1};
  } else if (request.options.output_to_stderr) {
    command.descriptors[1] = STDERR_FILENO;
  }

  ProgramRun run{.settings = settings};
  supervise(std::move(command), request, folder, run);
  gather_reports(folder, run);
  if (request.capture) {
    run.output = os::read_file(output_file);
    run.error_output = os::read_file(error_file);
  }
  return run;
}

}  // namespace heisen::programs
