#include "engine/scenarios/run.hpp"

#include <fmt/format.h>

#include "engine/flags/again.hpp"
#include "engine/launch/backend.hpp"
#include "engine/scenarios/discovery.hpp"
#include "engine/scenarios/provocation.hpp"
#include "engine/scenarios/selection.hpp"
#include "engine/scenarios/worker_pool.hpp"
#include "engine/shards/record.hpp"
#include "findings/scenario_verdict.hpp"
#include "findings/sources.hpp"

namespace heisen::scenarios {
namespace {

constexpr double device_start_seconds = 120;
constexpr std::uint64_t last_trial_number = 1ULL << 53;  // Every JSON reader holds these exactly.

class Run {
 public:
  Run(const flags::Choices& choices, Result& result)
      : m_choices(choices),
        m_options(choices.run),
        m_result(result),
        m_provocation(search::Space::of(m_options)),
        m_backend(launch::choose_backend(m_options, result)) {}

  void perform(const std::vector<Experiment>& experiments) {
    std::unique_ptr<WorkerProcess> worker = start_backend();
    // The assignments point into the result, so it gets its final shape first.
    for (const Experiment& experiment : experiments) m_result.scenarios.push_back(blank_result(experiment));
    std::vector<Assignment> assignments;
    std::vector<std::size_t> firsts{0};  // Where each experiment's assignments begin, and then their end.
    for (std::size_t i = 0; i < experiments.size(); ++i) {
      for (std::size_t v = 0; v < experiments[i].variants.size(); ++v)
        assignments.push_back(
            assign(experiments[i], experiments[i].variants[v], m_result.scenarios[i].variants[v]));
      firsts.push_back(assignments.size());
    }
    run_assignments(assignments, m_options, m_backend, worker);
    if (m_backend != Backend::gpu || m_provocation.allowed.empty()) return;
    for (std::size_t i = 0; i + 1 < firsts.size() && !m_options.stop_requested(); ++i) {
      provoke_variants(std::span(assignments).subspan(firsts[i], firsts[i + 1] - firsts[i]), m_options,
                       m_provocation, worker);
    }
  }

  bool names_causes() const { return m_info.names_causes && m_options.checks; }

 private:
  std::unique_ptr<WorkerProcess> start_backend() {
    auto worker = std::make_unique<WorkerProcess>(m_backend, m_options);
    worker->send({});
    try {
      const protocol::Reply reply = worker->receive(os::deadline_after(device_start_seconds));
      m_info = reply.backend.value_or(protocol::BackendInfo{.problem = reply.error});
    } catch (const WorkerLost& lost) {
      m_info = {.problem = fmt::format("starting it {}", lost.what())};
    }
    m_result.device = m_info.device;
    if (!m_info.device.empty()) return worker;

    const std::string problem =
        fmt::format("the {} back end cannot run ({})", m_result.backend, m_info.problem);
    if (m_backend == Backend::cpu || m_options.backend != Backend::automatic || m_options.device)
      throw std::runtime_error(problem);
    m_result.notes.push_back(problem + ", so the cpu back end was chosen");
    m_backend = launch::choose_backend({.backend = Backend::cpu}, m_result);
    return start_backend();
  }

  ScenarioResult blank_result(const Experiment& experiment) const {
    const ScenarioInfo& info = *experiment.scenario;
    ScenarioResult scenario{info.name, info.summary, info.file, info.tags, experiment.parameters};
    for (const std::uint32_t index : experiment.variants) {
      VariantResult& variant = scenario.variants.emplace_back();
      variant.name = info.variants[index].name;
      variant.role = info.variants[index].role();
      variant.bug = info.variants[index].bug;
      if (m_backend == Backend::gpu) variant.cannot_show_because = info.variants[index].gpu_cannot_show;
    }
    return scenario;
  }

  std::uint64_t trials_for(const VariantInfo& variant) const {
    if (m_options.trials > 0) return m_options.trials;
    const std::uint64_t usual = m_backend == Backend::gpu ? default_gpu_trials : default_cpu_trials;
    return variant.most_default_trials > 0 ? std::min(usual, variant.most_default_trials) : usual;
  }

  Assignment assign(const Experiment& experiment, std::uint32_t index, VariantResult& result) const {
    const ScenarioInfo& scenario = *experiment.scenario;
    protocol::Job job{scenario.file, index, experiment.parameters, launch::settings_for(m_choices)};
    job.mixes_memory = m_backend == Backend::cpu && m_choices.memory == flags::Memory::mixed;
    job.settings.replay_must_hold = scenario.replay_passes > 1;
    if (job.settings.replay_passes == 0) job.settings.replay_passes = scenario.replay_passes;

    const std::uint64_t trials = trials_for(scenario.variants[index]);
    const shards::Share share = shards::share_of(trials, m_options.shard);
    result.first_trial = job.first_trial = m_options.first_trial + share.first;
    job.trials = share.size;

    // One trial repeats exactly on the CPU back end. A GPU needs the same number of chances again.
    const flags::Choices repeat = narrowed_to(experiment, result.name);
    return {job, scenario.name, &result,
            [repeat, trials, exact = m_backend == Backend::cpu](std::uint64_t trial) {
              flags::Choices plain = repeat;
              plain.run.trials = exact ? 1 : trials;
              plain.run.first_trial = exact ? trial : 0;
              plain.run.provoke = exact ? Options().provoke : "none";
              return flags::again(plain);
            },
            repeat};
  }

  flags::Choices narrowed_to(const Experiment& experiment, const std::string& variant) const {
    flags::Choices choices = m_choices;
    RunOptions& options = choices.run;
    options.backend = m_backend;
    options.scenarios = {experiment.scenario->name};
    options.variants = {variant};
    options.first_trial = 0;
    options.settings.clear();
    for (std::size_t i = 0; i < experiment.parameters.size(); ++i) {
      const auto& [name, value] = experiment.parameters[i];
      if (value != experiment.scenario->parameters[i].value) options.settings.push_back({name, {value}});
    }
    return choices;
  }

  const flags::Choices& m_choices;
  const RunOptions& m_options;
  Result& m_result;
  search::Space m_provocation;
  Backend m_backend;
  protocol::BackendInfo m_info;
};

/// A short limit on variants must not fail a plugin that is slow to load on a busy machine.
Catalogue catalogue_for(RunOptions options) {
  options.timeout_seconds = std::max(options.timeout_seconds, default_loading_seconds);
  return list_scenarios(options);
}

std::vector<shards::JobTerm> builds_in(const Catalogue& catalogue) {
  std::vector<shards::JobTerm> terms;
  terms.reserve(catalogue.scenarios.size());
  for (const ScenarioInfo& scenario : catalogue.scenarios)
    terms.push_back({"the build of " + scenario.name, shards::digest_of_file(scenario.file)});
  return terms;
}

}  // namespace

Result run(const flags::Choices& choices) {
  const RunOptions& options = choices.run;
  shards::require_valid(options.shard);
  if (options.trials > last_trial_number || options.first_trial > last_trial_number - options.trials) {
    throw UsageError("trial numbers end at 2^53");
  }
  const auto suppressions = findings::Suppressions::load(options.suppression_files);
  const Catalogue catalogue = catalogue_for(options);
  const std::vector<Experiment> experiments = plan_experiments(catalogue, options);

  Result result;
  result.seed = options.seed;
  Run run(choices, result);
  try {
    if (result.errors.empty() && !experiments.empty()) run.perform(experiments);
  } catch (const std::runtime_error& error) {
    if (!options.stop_requested()) result.errors.emplace_back(error.what());
  }
  result.errors.insert(result.errors.end(), catalogue.errors.begin(), catalogue.errors.end());
  if (options.stop_requested()) findings::add_gap(result, {Gap::Reason::scenarios_interrupted});
  for (ScenarioResult& scenario : result.scenarios) {
    for (VariantResult& variant : scenario.variants) findings::find_sources(variant, scenario.file);
  }
  findings::quote_sources(result);
  const findings::Criteria criteria{suppressions, options.strict, options.checks, run.names_causes()};
  if (options.shard.count > 1) shards::record_shard(result, choices, criteria, builds_in(catalogue));
  findings::judge(result, criteria);
  return result;
}

}  // namespace heisen::scenarios
