#include "engine/flags/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "engine/flags/bindings.hpp"
#include "protocol/messages.hpp"
#include "support/os/text.hpp"

namespace heisen::flags {
namespace {

constexpr unsigned for_both = for_run | for_check;
constexpr std::uint64_t most_trials = 1'000'000'000'000'000;
constexpr std::array<std::string_view, 3> backend_names{"auto", "gpu", "cpu"};
constexpr std::array<std::string_view, 3> when_names{"auto", "always", "never"};

constexpr std::array<std::string_view, 3> memory_names = {"mixed", "sequential", "weak"};

constexpr Binding as_settings{
    [](Choices& to, Text, Text text) { to.run.settings.push_back(parse_setting(text)); },
    [](const Choices& from) {
      Words uses;
      for (const Setting& setting : from.run.settings)
        uses.push_back(fmt::format("{}={}", setting.name, fmt::join(setting.values, ",")));
      return uses;
    },
    true};

constexpr Binding as_nvcc_flags{
    [](Choices& to, Text flag, Text text) {
      const auto words = os::shell_words(text);
      if (!words) throw UsageError(flag + " has a quote that is not closed");
      to.check.nvcc_flags.insert(to.check.nvcc_flags.end(), words->begin(), words->end());
    },
    [](const Choices& from) { return Words{os::shell_command(from.check.nvcc_flags)}; }};

constexpr Binding as_timeout{
    [](Choices& to, Text flag, Text text) { to.common().timeout_seconds = parse_seconds(flag, text); },
    [](const Choices& from) { return Words{fmt::format("{}", from.common().timeout_seconds)}; }};

constexpr Binding as_shard{[](Choices& to, Text, Text text) {
  to.common().shard = parse_shard(text);
  to.launched_as_rank = text == "auto";
}};

Words variants_of(const ScenarioInfo& scenario) {
  Words names;
  for (const VariantInfo& variant : scenario.variants) names.push_back(variant.name);
  return names;
}

Words tags_of(const ScenarioInfo& scenario) {
  Words tags = scenario.tags;
  for (const VariantInfo& variant : scenario.variants) {
    if (variant.bug) tags.emplace_back(to_string(*variant.bug));
  }
  return tags;
}

Words keys_of(const ScenarioInfo& scenario) {
  Words keys;
  for (const ParameterInfo& parameter : scenario.parameters) keys.push_back(parameter.name + '=');
  return keys;
}

// clang-format off
constexpr Flag table[] = {
    {{"--variant", "NAME", for_run, "Only the variants that match this name or glob"},
     as_list<&RunOptions::variants>, repeated, variants_of},
    {{"--tag", "TAG", for_run, "Only the scenarios that have this tag, or a bug of this kind"},
     as_list<&RunOptions::tags>, 0, tags_of},
    {{"--set", "KEY=VALUE", for_run, "Set a parameter; KEY=1,8,64 sweeps it"},
     as_settings, repeated, keys_of},
    {{"--first-trial", "N", for_run, "Number the trials from N, to repeat one of them (0)"},
     as_count<&RunOptions::first_trial, 0, most_trials>, repeated | agreed},
    {{"--trials", "N", for_run, "Trials for each variant (gpu: 10000, cpu: 32)"},
     as_count<&RunOptions::trials, 1, most_trials>, repeated | agreed},
    {{"--plugin-dir", "DIR", for_run | for_show, "Look for plugins here too, as in HEISEN_PLUGIN_PATH"},
     as_list<&RunOptions::plugin_folders>, repeated},
    {{"--plugin", "FILE", for_run | for_show, "Use this plugin, and not the installed ones"},
     as_list<&RunOptions::plugin_files>, repeated},

    {{"--runs", "N", for_check, "Run with N seeds and a mix of policies, and compare the output (1)"},
     as_count<&CheckOptions::runs, 1, 1'000'000>, repeated | agreed},
    {{"--kernel", "GLOB", for_check, "Check only the kernels that match"},
     as_list<&CheckOptions::kernels>, repeated | agreed},
    {{"--exclude-kernel", "GLOB", for_check, "Only run the kernels that match, with no checks"},
     as_list<&protocol::LaunchFilter::excluded>, repeated | agreed},
    {{"--launch-skip", "N", for_check, "Only run the first N launches that would be checked"},
     as_count<&protocol::LaunchFilter::skip, 0>, repeated | agreed},
    {{"--launch-count", "N", for_check, "After those, check N launches and only run the rest"},
     as_count<&protocol::LaunchFilter::count, 1>, repeated | agreed},
    {{"--sample", "N", for_check, "Check the first N launches of each kernel and shape, and only run the rest"},
     as_count<&protocol::LaunchFilter::sample, 1>, repeated | agreed},
    {{"--progress", "auto|always|never", for_check, "Print findings as they come; auto does in a long run"},
     as_choice<&Choices::progress, When, when_names>},
    {{"--mirror", "none|sample|all", for_check, "On a gpu: which launches are also checked exactly, on the cpu (sample)"},
     as_choice<&Choices::mirror, protocol::Mirroring, protocol::mirroring_names>, repeated | agreed},
    {{"--leaks", nullptr, for_check, "Report the device memory that the program never frees"},
     as_switch<&Choices::leaks>, repeated | agreed},
    {{"--expect-output", "REGEX", for_check, "A run fails unless some line of its output matches"},
     as_text<&CheckOptions::expect_output>, repeated | agreed},
    {{"--ignore-output", "REGEX", for_check, "Leave matching lines out when runs are compared"},
     as_text<&CheckOptions::ignore_output>, repeated | agreed},
    {{"--nvcc-flags", "FLAGS", for_check, "More flags for compiling a .cu file: --nvcc-flags='-DN=8 -G'"},
     as_nvcc_flags, repeated | agreed},
    {{"--test-wrapper", nullptr, for_check, "With nothing found, exit as the program did, even if it launched no kernel"},
     as_switch<&Choices::test_wrapper>},
    {{"--so-far", nullptr, for_check, "From inside a check: run nothing, and report what it has found since the last time"},
     as_switch<&Choices::so_far>},

    {{"--backend", "auto|gpu|cpu", for_both, "Where kernels run; auto takes a GPU if there is one"},
     as_choice<&Options::backend, Backend, backend_names>, repeated},
    {{"--seed", "N", for_both, "Decides inputs, schedules and garbage (1)"},
     as_count<&Options::seed, 0>, stated},
    {{"--policy", "random|priority|in-order", for_both, "The cpu back end's scheduler (random)"},
     as_choice<&Options::policy, Policy, protocol::policy_names>, repeated | agreed},
    {{"--memory", "mixed|sequential|weak", for_both, "Whether loads on the cpu back end may be stale; mixed: in some of several runs or trials"},
     as_choice<&Choices::memory, Memory, memory_names>, repeated | agreed},
    {{"--provoke", "all|none|LIST", for_both, "On a gpu: some of delays,streams,poison,guards,copies,watch, or a plan (all)"},
     as_text<&Options::provoke>, repeated | agreed},
    {{"--profiler-replay", "N", for_both, "Run each launch N times in a row, with no restore between"},
     as_count<&Options::replay_passes, 1, 1'000'000>, repeated | agreed},
    {{"--no-checks", nullptr, for_both, "Only execute: look for no races or undefined values"},
     as_switch<&Options::checks, false>, repeated | agreed},
    {{"--no-remedies", nullptr, for_both, "Only report races: try no edits that might end them"},
     as_switch<&Choices::remedies, false>, repeated | agreed},
    {{"--suppress", "FILE", for_both, "Hide the findings that FILE names, one a line: KIND FILE-PATTERN [LINE]"},
     as_list<&Options::suppression_files>},
    {{"--strict", nullptr, for_both, "Treat warnings as errors"},
     as_switch<&Options::strict>, repeated | agreed},
    {{"--timeout", "SECONDS", for_both | for_show, "Give up on a variant, or a run of the program, after this long"},
     as_timeout, repeated},
    {{"--step-budget", "N", for_both, "Give up after N warp-instructions on the cpu back end; 0 for never (10^10)"},
     as_count<&Options::step_budget, 0>, repeated | agreed},
    {{"--jobs", "N", for_both, "Processes or threads at once (cpu: all cores, gpu: 1)"},
     as_count<&Options::jobs, 1, 4096>},
    {{"--device", "N", for_both, "Use this GPU, counting the visible ones from 0"},
     as_count<&Options::device, 0, 4095>, repeated},
    {{"--shard", "I/N|auto", for_both, "Do part I (from 0) of N of the trials or runs; auto asks mpirun or srun"},
     as_shard},
};
// clang-format on

}  // namespace

std::span<const Flag> all() { return table; }

const Flag* find(std::string_view name) {
  const Flag* flag = std::ranges::find(table, name, &Flag::name);
  return flag == std::end(table) ? nullptr : flag;
}

}  // namespace heisen::flags
