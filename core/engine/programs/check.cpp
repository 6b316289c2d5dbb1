#include "engine/programs/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "engine/flags/again.hpp"
#include "engine/launch/backend.hpp"
#include "engine/programs/compiled_source.hpp"
#include "engine/programs/output_rules.hpp"
#include "engine/programs/program_run.hpp"
#include "engine/programs/provoked_runs.hpp"
#include "engine/shards/record.hpp"
#include "findings/finding_log.hpp"
#include "findings/program_verdict.hpp"
#include "findings/sources.hpp"
#include "findings/wording.hpp"
#include "support/os/parallel.hpp"
#include "support/os/text.hpp"

namespace heisen::programs {
namespace {

/// Half of those under each of the seeded policies, and never the first.
constexpr std::array is_weak_run{false, true, false, true, true, false, true, false};

bool is_source(const std::string& name) { return name.ends_with(".cu"); }

/// Throws UsageError when the command names nothing that could be run.
std::string locate(const CheckOptions& options) {
  if (options.command.empty()) throw UsageError("check needs a program or a .cu file");
  const std::string& name = options.command.front();
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(name, ignored);
  if (is_source(name) && is_file) {
    const auto second = std::find_if(options.command.begin() + 1, options.command.end(), is_source);
    if (second == options.command.end() || !std::filesystem::exists(*second, ignored)) return name;
    throw UsageError(
        fmt::format("check takes one .cu file, so {0} would not be checked. Check it by itself, or if it is "
                    "part of the same program, add {1}",
                    *second, os::shell_command(std::vector{"--nvcc-flags=" + *second})));
  }
  if (const auto path = is_source(name) ? std::nullopt : os::find_program(name)) {
    if (!options.nvcc_flags.empty()) throw UsageError("--nvcc-flags needs a .cu file, not a built program");
    return *path;
  }
  if (std::filesystem::is_directory(name, ignored)) throw UsageError(fmt::format("'{}' is a folder", name));
  if (!is_file) throw UsageError(fmt::format("cannot find '{}'", name));
  if (access(name.c_str(), X_OK) != 0) throw UsageError(fmt::format("'{}' is not executable", name));
  throw UsageError(fmt::format("'{0}' is not on PATH; for the one in this folder, write ./{0}", name));
}

class Check {
 public:
  Check(const flags::Choices& choices, const findings::Criteria& criteria, Result& result)
      : m_choices(choices),
        m_criteria(criteria),
        m_options(choices.check),
        m_result(result),
        m_program(locate(m_options)),
        m_rules(m_options),
        m_provoked(m_options),
        m_backend(launch::choose_backend(m_options, result)) {}

  void perform() {
    if (!m_result.errors.empty()) return;
    std::optional<CompiledSource> compiled;
    if (is_source(m_options.command.front())) m_program = compiled.emplace(m_options, m_backend).program();

    SharedInput input;
    const bool several = m_options.runs > 1;
    if (several && m_backend == Backend::gpu) launch::keep_driver_ready();
    const auto name_sources = [&](Result& result) {
      if (compiled) compiled->restore_paths(result);
      findings::find_sources(result, compiled ? m_options.command.front() : m_program);
    };
    Commentary commentary(m_choices, m_criteria, [&](Result& news) {
      name_sources(news);
      findings::quote_sources(news);
    });
    const RunRequest request{m_options,
                             m_backend,
                             m_program,
                             several ? &input : nullptr,
                             several || !m_options.expect_output.empty(),
                             several ? nullptr : &commentary};
    const shards::Share share = shards::share_of(m_options.runs, m_options.shard);
    std::vector<ProgramRun> runs = run_all(request, share);
    for (ProgramRun& run : runs) {
      // Only the first run is mirrored, and it stands for the others.
      if (runs.front().was_mirrored)
        std::erase(run.evidence.gaps, findings::word(Gap{Gap::Reason::no_kernel_covered}));
      record(run);
    }
    prepend_reference(runs, request, share.first);
    compare(runs);
    if (m_backend == Backend::gpu) explain_failure(runs, request);
    name_sources(m_result);
  }

 private:
  protocol::BackendSettings settings_for_run(std::size_t index) {
    protocol::BackendSettings settings = launch::settings_for(m_choices);
    settings.seed += index;
    settings.cores =
        std::max(1U, (m_options.jobs > 0 ? m_options.jobs : os::available_cores()) / m_options.runs);
    if (m_options.runs == 1) settings.terminal = terminal_for_progress(m_choices);
    if (m_backend == Backend::gpu) settings.plan = m_provoked.plan_for_run(index);
    // It judges by order, so once is enough. Its waits would also undo the delays of the runs after the
    // first.
    if (m_backend == Backend::gpu && m_options.checks && index == 0) settings.mirror = m_choices.mirror;
    // In-order runs differ only in the garbage that they see, so one is enough.
    if (!m_options.policy && index == 2) settings.policy = Policy::in_order;
    if (!m_options.policy && index % 2 == 1) settings.policy = Policy::priority;
    if (m_backend == Backend::cpu && m_choices.memory == flags::Memory::mixed)
      settings.weak_memory = is_weak_run.at(index % is_weak_run.size());
    return settings;
  }

  void explain_failure(const std::vector<ProgramRun>& runs, const RunRequest& request) {
    const auto rerun = [&](const std::string& plan, std::uint64_t seed) {
      protocol::BackendSettings settings = runs.front().settings;
      settings.plan = plan;
      settings.mirror = protocol::Mirroring::none;
      settings.seed = seed;
      return run_program(request, settings);
    };
    const auto repeat = [&](const std::string& plan, std::uint32_t count) {
      return again(m_options.seed, {}, m_choices.memory, count, plan);
    };
    m_provoked.explain(runs, m_rules, rerun, repeat, m_result);
  }

  void pass_output_on(ProgramRun& run) const {
    if (!os::write_all(m_options.output_to_stderr ? STDERR_FILENO : STDOUT_FILENO, run.output) ||
        !os::write_all(STDERR_FILENO, run.error_output))
      findings::add_gap(run.evidence, {Gap::Reason::output_lost, std::strerror(errno)});
  }

  /// The runs of these numbers, in order; fewer when interrupted.
  std::vector<ProgramRun> run_all(const RunRequest& request, shards::Share share) {
    // Processes that share a GPU take turns on it, which changes the very timing under test.
    const unsigned natural_jobs = m_backend == Backend::gpu ? 1 : os::available_cores();
    std::vector<std::optional<ProgramRun>> slots(share.size);
    std::atomic<std::size_t> next = 0;
    os::run_on_threads(
        std::min<std::size_t>(m_options.jobs > 0 ? m_options.jobs : natural_jobs, share.size), [&] {
          for (std::size_t index = 0; !m_options.stop_requested() && (index = next++) < slots.size();) {
            slots[index] = run_program(request, settings_for_run(share.first + index));
            m_provoked.learn(*slots[index]);
            if (share.first + index == 0) pass_output_on(*slots[0]);
            std::string().swap(slots[index]->error_output);  // Runs are compared by standard output alone.
          }
        });
    std::vector<ProgramRun> runs;
    for (std::optional<ProgramRun>& slot : slots) {
      if (slot) runs.push_back(std::move(*slot));
    }
    if (runs.size() < slots.size()) findings::add_gap(m_result, {Gap::Reason::runs_interrupted});
    return runs;
  }

  /// Runs are compared with the first that reached its end. A later shard runs that one again, uncounted.
  void prepend_reference(std::vector<ProgramRun>& runs, const RunRequest& request, std::size_t first_own) {
    if (std::ranges::none_of(runs, [](const ProgramRun& run) { return run.status.has_value(); })) return;
    for (std::size_t index = 0; index < first_own && !m_options.stop_requested(); ++index) {
      ProgramRun reference = run_program(request, settings_for_run(index));
      if (!reference.status) continue;
      runs.insert(runs.begin(), std::move(reference));
      return;
    }
  }

  void record(ProgramRun& run) {
    RunResult summary{
        .seed = run.settings.seed, .plan = run.settings.plan, .launches = run.launches, .steps = run.steps};
    if (m_backend == Backend::cpu)
      summary.policy = protocol::policy_names.at(static_cast<int>(run.settings.policy));
    if (run.status) {
      const std::optional<Finding> failure = m_rules.judge(run);
      if (failure) run.evidence.findings.push_back(*failure);
      if (run.status->signal == 0) summary.exit_status = run.status->code;
      summary.failed = failure || run.status->code != 0;
    }
    const flags::Memory memory = run.settings.weak_memory ? flags::Memory::weak : m_choices.memory;
    for (Finding& finding : run.evidence.findings) {
      const auto own = run.commands.find(findings::identity_of(finding));
      finding.again = again(run.settings.seed, run.settings.policy, memory, 1,
                            run.settings.plan.empty() ? "none" : run.settings.plan,
                            own != run.commands.end() ? &own->second : nullptr,
                            run.settings.mirror != protocol::Mirroring::none);
    }
    findings::merge(m_result, run.evidence);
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
    varies->again =
        again(m_options.seed, m_options.policy, m_choices.memory, m_options.runs, m_options.provoke);
    m_result.findings.push_back(*varies);
  }

  std::string again(std::uint64_t seed, std::optional<Policy> policy, flags::Memory memory,
                    std::uint32_t runs, const std::string& provoke,
                    const std::vector<std::string>* child = nullptr, bool with_mirror = true) const {
    const bool on_cpu = m_backend == Backend::cpu;
    flags::Choices choices = m_choices;
    CheckOptions& options = choices.check;
    options.backend = m_backend;
    choices.memory = memory;
    options.seed = seed;
    options.runs = runs;
    options.policy = on_cpu && (policy != Policy::random || runs > 1) ? policy : std::nullopt;
    options.provoke = on_cpu ? Options().provoke : provoke;
    if (!on_cpu && !with_mirror && options.checks) choices.mirror = protocol::Mirroring::none;
    if (runs == 1) options.ignore_output.clear();
    if (child != nullptr) {
      options.command = *child;
      // These speak of the whole command.
      options.expect_output.clear();
      options.nvcc_flags.clear();
    }
    return flags::again(choices);
  }

  const flags::Choices& m_choices;
  const findings::Criteria& m_criteria;
  const CheckOptions& m_options;
  Result& m_result;
  std::string m_program;
  OutputRules m_rules;
  ProvokedRuns m_provoked;
  Backend m_backend;
};

}  // namespace

Checked check(const flags::Choices& choices) {
  const CheckOptions& options = choices.check;
  if (options.runs == 0) throw UsageError("--runs must be at least 1");
  shards::require_valid(options.shard);
  if (options.shard.count > options.runs)
    throw UsageError(fmt::format("{0} shards need --runs {0} or more", options.shard.count));
  const std::string build = options.shard.count > 1 ? shards::digest_of_file(locate(options)) : "";
  const findings::Criteria criteria{.suppressions = findings::Suppressions::load(options.suppression_files),
                                    .strict = options.strict,
                                    .checks = options.checks,
                                    .some_kernels = !options.kernels.empty()};
  Result result;
  result.seed = options.seed;
  result.command = options.command;
  Check check(choices, criteria, result);
  try {
    check.perform();
  } catch (const std::runtime_error& error) {
    if (options.stop_requested()) {
      findings::add_gap(result, {Gap::Reason::runs_interrupted});
    } else {
      result.errors.emplace_back(error.what());
    }
  }
  findings::quote_sources(result);
  if (options.shard.count > 1)
    shards::record_shard(result, choices, criteria, {{"the program's build", build}});
  const int test_status = findings::conclude(result, criteria);
  return {std::move(result), test_status};
}

}  // namespace heisen::programs
