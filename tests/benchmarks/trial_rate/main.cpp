// Times verified trials beside the loop that a user would write, and shows that one corrupt trial
// among as many is caught, that memory does not grow with them, and how long the five chosen
// scenarios take. It takes the folder that holds increment.so.
#include <fmt/format.h>
#include <sys/resource.h>

#include <array>
#include <chrono>

#include "by_hand.hpp"
#include "heisen/report.hpp"
#include "heisen/run.hpp"

namespace {

constexpr int skipped = 77;

struct Size {
  const char* name;
  std::size_t bytes;
  std::uint64_t trials;
  int trials_by_hand;
  // The loop by hand varies twofold between hosts at the largest size, so that is held against the kernel.
  double least_speed_up;     ///< 0 for no target.
  double most_bare_kernels;  ///< Likewise.
};

constexpr std::array<Size, 3> sizes{{{"4 KiB", 4 << 10, 4'000'000, 5000, 50, 0},
                                     {"256 KiB", 256 << 10, 2'000'000, 1000, 200, 0},
                                     {"16 MiB", 16 << 20, 30'000, 30, 0, 2}}};

heisen::RunOptions unprovoked(const std::string& plugin_folder, std::uint64_t trials) {
  heisen::RunOptions options;
  options.backend = heisen::Backend::gpu;
  options.provoke = "none";
  options.plugin_folders = {plugin_folder};
  options.scenarios = {"increment"};
  options.trials = trials;
  return options;
}

/// The system keeps only the peak of all workers so far, so this must come first.
bool memory_stays_level(const std::string& plugin_folder) {
  constexpr std::uint64_t few = 1'100'000, many = 11'000'000;  // Both get the largest batches.
  const auto peak_mebibytes_after = [&](std::uint64_t trials) {
    heisen::RunOptions options = unprovoked(plugin_folder, trials);
    options.variants = {"sound"};
    if (run_scenarios(options).verdict != heisen::Verdict::clean)
      throw std::runtime_error("its trials failed");
    rusage own{}, workers{};
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &workers);
    return static_cast<double>(own.ru_maxrss + workers.ru_maxrss) / 1024;
  };
  peak_mebibytes_after(1);  // The driver compiles the kernels.
  const double before = peak_mebibytes_after(few), after = peak_mebibytes_after(many);
  fmt::print("peak memory: {:.1f} MiB with {} trials, {:.1f} MiB with {}\n", before, few, after, many);
  return (after - before) * (1 << 20) < many - few;  // Not a byte a trial.
}

bool five_scenarios_are_quick(const std::string& plugin_folder) {
  constexpr double most_seconds = 10;
  heisen::RunOptions options = unprovoked(plugin_folder, 1);
  options.scenarios = {"profiler-replay", "printf-heisenbug", "barrier-divergence", "stale-heap",
                       "lost-update"};
  run_scenarios(options);  // The driver compiles the kernels, and keeps them on disk.
  options.trials = 10'000;
  const auto start = std::chrono::steady_clock::now();
  const heisen::Result result = run_scenarios(options);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  std::uint64_t trials = 0, planned = 0;
  double in_trials = 0;
  for (const heisen::ScenarioResult& scenario : result.scenarios) {
    for (const heisen::VariantResult& variant : scenario.variants) {
      trials += variant.trials;
      in_trials += variant.seconds;
    }
    planned += scenario.variants.size() * options.trials;
  }
  fmt::print("five scenarios: {} of {} trials in {:.2f} s, {:.2f} s of it in trials (target {} s)\n", trials,
             planned, seconds, in_trials, most_seconds);
  return trials == planned && trials > 0 && seconds < most_seconds;
}

bool meets_targets(const Size& size, const std::string& plugin_folder) {
  const double by_hand = time_hand_written_loop(size.bytes, size.trials_by_hand);
  const double bare = time_bare_kernel(size.bytes);

  heisen::RunOptions options = unprovoked(plugin_folder, size.trials);
  options.settings = {{"bytes", {static_cast<double>(size.bytes)}}, {"bad_launch", {size.trials * 0.75}}};
  const heisen::Result result = run_scenarios(options);
  if (result.verdict != heisen::Verdict::clean) {
    fmt::print("{}", terminal_report(result, false));
    return false;
  }
  const heisen::VariantResult& corrupt = result.scenarios.at(0).variants.at(0);
  const heisen::VariantResult& sound = result.scenarios.at(0).variants.at(1);
  const double ours = sound.seconds / static_cast<double>(sound.trials);
  const std::string target = size.most_bare_kernels != 0
                                 ? fmt::format("at most {}x the kernel", size.most_bare_kernels)
                                 : fmt::format("{}x the speed by hand", size.least_speed_up);
  fmt::print(
      "{}, {}: {:.3f} us a verified trial ({} x{}); by hand {:.1f} us, {:.0f}x; "
      "{:.2f}x the bare kernel's {:.2f} us; the target is {}; caught {} corrupt trial in {}\n",
      result.device, size.name, ours * 1e6, to_string(sound.path), sound.streams, by_hand * 1e6,
      by_hand / ours, ours / bare, bare * 1e6, target, corrupt.failures, corrupt.trials);
  return corrupt.failures == 1 && by_hand / ours >= size.least_speed_up &&
         (size.most_bare_kernels == 0 || ours / bare <= size.most_bare_kernels);
}

}  // namespace

int main(int count, char** words) try {
  if (!has_gpu()) return skipped;
  const std::string plugin_folder = count > 1 ? words[1] : ".";
  bool met = memory_stays_level(plugin_folder);
  for (const Size& size : sizes) met &= meets_targets(size, plugin_folder);
  met &= five_scenarios_are_quick(plugin_folder);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
