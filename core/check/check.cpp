#include "heisen/check.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "check/compiled_source.hpp"
#include "check/output_rules.hpp"
#include "check/program_run.hpp"
#include "check/provoked_runs.hpp"
#include "loader/backend.hpp"
#include "loader/binary_diagnosis.hpp"
#include "os/parallel.hpp"
#include "os/text.hpp"
#include "report/evidence.hpp"

namespace heisen {
namespace {

using check::ProgramRun;

bool is_source(const std::string& name) { return name.ends_with(".cu"); }

/// Throws UsageError when the command names nothing that could be run.
std::string locate(const CheckOptions& options) {
  if (options.command.empty()) throw UsageError("check needs a program or a .cu file");
  const std::string& name = options.command.front();
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(name, ignored);
  if (is_source(name) && is_file) return name;
  if (const auto path = is_source(name) ? std::nullopt : os::find_program(name)) {
    if (!options.nvcc_flags.empty()) throw UsageError("--nvcc-flags needs a .cu file, not a built program");
    return *path;
  }
  if (!is_file) throw UsageError(fmt::format("cannot find '{}'", name));
  if (access(name.c_str(), X_OK) != 0) throw UsageError(fmt::format("'{}' is not executable", name));
  throw UsageError(fmt::format("'{0}' is not on PATH; for the one in this folder, write ./{0}", name));
}

class Check {
 public:
  Check(const CheckOptions& options, Result& result)
      : m_options(options),
        m_result(result),
        m_program(locate(options)),
        m_rules(options),
        m_provoked(options),
        m_backend(loader::choose_backend(options.backend, result)) {}

  void perform() {
    if (!m_result.errors.empty()) return;
    std::optional<check::CompiledSource> compiled;
    if (is_source(m_options.command.front())) m_program = compiled.emplace(m_options, m_backend).program();
    diagnose(std::filesystem::canonical(m_program));
    if (m_unfit) return;

    check::SharedInput input;
    const bool several = m_options.runs > 1;
    const check::RunRequest request{m_options, m_backend, m_program, several ? &input : nullptr,
                                    several || !m_options.expect_output.empty()};
    std::vector<ProgramRun> runs = run_all(request);
    for (ProgramRun& run : runs) record(run);
    compare(runs);
    if (m_backend == Backend::gpu) explain_failure(runs, request);
    if (compiled) compiled->restore_paths(m_result);
    report::find_sources(m_result, compiled ? m_options.command.front() : m_program);
  }

  /// Says why nothing can be concluded, where the evidence does not, and gives the verdict.
  Verdict conclude() {
    if (report::has_error_finding(m_result)) return Verdict::findings;
    if (!m_result.errors.empty()) return Verdict::error;
    const auto any_run = [&](auto test) {
      return std::any_of(m_result.runs.begin(), m_result.runs.end(), test);
    };
    if (!m_unfit && any_run([](const RunResult& run) { return run.exit_status.value_or(0) != 0; })) {
      return Verdict::findings;
    }
    if (m_result.gaps.empty()) {
      if (any_run([](const RunResult& run) { return !run.exit_status; })) {
        m_result.gaps.emplace_back("the program did not reach its end: what stopped it is suppressed");
      } else if (!any_run([](const RunResult& run) { return run.launches > 0; })) {
        m_result.gaps.emplace_back(m_options.kernels.empty() ? "no kernel ran"
                                                             : "no kernel that --kernel names ran");
      }
    }
    return m_result.gaps.empty() ? Verdict::clean : Verdict::inconclusive;
  }

 private:
  void diagnose(const std::string& file) {
    if (!m_diagnosed.insert(file).second) return;
    const Evidence problems = loader::diagnose_binary(file, m_backend);
    m_unfit |= problems != Evidence{};
    report::merge(m_result, problems);
  }

  control::BackendSettings settings_for_run(std::size_t index) {
    control::BackendSettings settings = loader::settings_for(m_options);
    settings.seed += index;
    settings.kernels = m_options.kernels;
    if (m_backend == Backend::gpu) settings.plan = m_provoked.plan_for_run(index);
    // In-order runs differ only in the garbage that they see, so one is enough.
    if (!m_options.policy && index == 2) settings.policy = Policy::in_order;
    if (!m_options.policy && index % 2 == 1) settings.policy = Policy::priority;
    return settings;
  }

  void explain_failure(const std::vector<ProgramRun>& runs, const check::RunRequest& request) {
    const auto rerun = [&](const std::string& plan, std::uint64_t seed) {
      control::BackendSettings settings = runs.front().settings;
      settings.plan = plan;
      settings.seed = seed;
      return run_program(request, settings);
    };
    const auto repeat = [&](const std::string& plan, std::uint32_t count) {
      return again(m_options.seed, {}, count, plan);
    };
    m_provoked.explain(runs, m_rules, rerun, repeat, m_result);
  }

  std::vector<ProgramRun> run_all(const check::RunRequest& request) {
    // Processes that share a GPU take turns on it, which changes the very timing under test.
    const unsigned natural_jobs = m_backend == Backend::gpu ? 1 : os::available_cores();
    std::vector<std::optional<ProgramRun>> slots(m_options.runs);
    std::atomic<std::size_t> next = 0;
    os::run_on_threads(std::min(m_options.jobs > 0 ? m_options.jobs : natural_jobs, m_options.runs), [&] {
      for (std::size_t index = 0; !m_options.stop_requested() && (index = next++) < slots.size();) {
        slots[index] = run_program(request, settings_for_run(index));
        m_provoked.learn(*slots[index]);
        if (index > 0) continue;
        os::write_all(m_options.output_to_stderr ? STDERR_FILENO : STDOUT_FILENO, slots[0]->output);
        os::write_all(STDERR_FILENO, slots[0]->error_output);
      }
    });
    std::vector<ProgramRun> runs;
    for (std::optional<ProgramRun>& slot : slots) {
      if (slot) runs.push_back(std::move(*slot));
    }
    if (runs.size() < slots.size())
      m_result.gaps.emplace_back("the check was interrupted before its last run");
    return runs;
  }

  void record(ProgramRun& run) {
    RunResult summary{
        .seed = run.settings.seed, .plan = run.settings.plan, .launches = run.launches, .steps = run.steps};
    if (m_backend == Backend::cpu)
      summary.policy = control::policy_names.at(static_cast<int>(run.settings.policy));
    if (run.status) {
      const std::optional<Finding> failure = m_rules.judge(run);
      if (failure) run.evidence.findings.push_back(*failure);
      if (run.status->signal == 0) summary.exit_status = run.status->code;
      summary.failed = failure || run.status->code != 0;
    }
    for (Finding& finding : run.evidence.findings)
      finding.again = again(run.settings.seed, run.settings.policy, 1,
                            run.settings.plan.empty() ? "none" : run.settings.plan);
    report::merge(m_result, run.evidence);
    for (const std::string& file : run.loaded_files) diagnose(file);
    m_result.runs.push_back(summary);
  }

  void compare(const std::vector<ProgramRun>& runs) {
    const ProgramRun* first = nullptr;
    std::optional<Finding> varies;
    for (const ProgramRun& run : runs) {
      if (!run.status) continue;
      if (first == nullptr) first = &run;
      const std::optional<Finding> difference = first == &run ? std::nullopt : m_rules.compare(*first, run);
      if (difference && varies) ++varies->count;
      if (difference && !varies) varies = difference;
    }
    if (!varies) return;
    varies->again = again(m_options.seed, m_options.policy, m_options.runs, m_options.provoke);
    m_result.findings.push_back(*varies);
  }

  std::string again(std::uint64_t seed, std::optional<Policy> policy, std::uint32_t runs,
                    const std::string& provoke) const {
    std::vector<std::string> words = loader::repeat_flags(m_options, m_backend);
    words.insert(words.begin(), {m_options.runner, "check"});
    const auto add = [&](const char* flag, std::string_view value) {
      if (value.starts_with('-')) words.push_back(fmt::format("{}={}", flag, value));
      if (!value.starts_with('-') && !value.empty()) words.insert(words.end(), {flag, std::string(value)});
    };
    add("--seed", std::to_string(seed));
    if (policy && m_backend == Backend::cpu && (policy != Policy::random || runs > 1)) {
      add("--policy", control::policy_names.at(static_cast<int>(*policy)));
    }
    if (m_backend == Backend::gpu && provoke != "all") add("--provoke", provoke);
    if (runs > 1) add("--runs", std::to_string(runs));
    if (runs > 1) add("--ignore-output", m_options.ignore_output);
    add("--expect-output", m_options.expect_output);
    for (const std::string& kernel : m_options.kernels) add("--kernel", kernel);
    add("--nvcc-flags", os::shell_command(m_options.nvcc_flags));
    words.emplace_back("--");
    words.insert(words.end(), m_options.command.begin(), m_options.command.end());
    return os::shell_command(words);
  }

  const CheckOptions& m_options;
  Result& m_result;
  std::string m_program;
  check::OutputRules m_rules;
  check::ProvokedRuns m_provoked;
  Backend m_backend;
  std::set<std::string> m_diagnosed;
  bool m_unfit = false;  ///< Some binary cannot work on this back end, which excuses a failing status.
};

}  // namespace

Result check_program(const CheckOptions& options) {
  if (options.runs == 0) throw UsageError("--runs must be at least 1");
  const auto suppressions = findings::Suppressions::load(options.suppression_files);
  Result result;
  result.seed = options.seed;
  result.command = options.command;
  Check check(options, result);
  try {
    check.perform();
  } catch (const std::runtime_error& error) {
    (options.stop_requested() ? result.gaps : result.errors).emplace_back(error.what());
  }
  if (!options.checks) result.notes.emplace_back("checks were off: only faults and failures could be seen");
  report::polish(result, suppressions, options.strict);
  result.verdict = check.conclude();
  if (result.verdict == Verdict::clean && result.backend == "gpu") {
    result.notes.emplace_back(
        "a clean check on a GPU is evidence, not proof: it sees only what happened in these runs. "
        "--runs N tries more schedules, and --backend cpu judges by ordering");
  }
  return result;
}

}  // namespace heisen
