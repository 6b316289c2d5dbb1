// Times verified trials beside the loop that a user would write, and shows that one corrupt trial
// among as many is caught. It takes the folder that holds increment.so.
#include <fmt/core.h>

#include <array>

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
  double least_speed_up;
  double most_bare_kernels;  ///< 0 for no target.
};

constexpr std::array<Size, 3> sizes{{{"4 KiB", 4 << 10, 4'000'000, 5000, 50, 0},
                                     {"256 KiB", 256 << 10, 2'000'000, 1000, 200, 0},
                                     {"16 MiB", 16 << 20, 30'000, 30, 200, 3}}};

bool meets_targets(const Size& size, const std::string& plugin_folder) {
  const double by_hand = time_hand_written_loop(size.bytes, size.trials_by_hand);
  const double bare = time_bare_kernel(size.bytes);

  heisen::RunOptions options;
  options.backend = heisen::Backend::gpu;
  options.provoke = "none";
  options.plugin_folders = {plugin_folder};
  options.scenarios = {"increment"};
  options.trials = size.trials;
  options.settings = {{"bytes", {static_cast<double>(size.bytes)}}, {"bad_launch", {size.trials * 0.75}}};
  const heisen::Result result = run_scenarios(options);
  if (result.verdict != heisen::Verdict::clean) {
    fmt::print("{}", terminal_report(result, false));
    return false;
  }
  const heisen::VariantResult& corrupt = result.scenarios.at(0).variants.at(0);
  const heisen::VariantResult& sound = result.scenarios.at(0).variants.at(1);
  const double ours = sound.seconds / static_cast<double>(sound.trials);
  fmt::print(
      "{}, {}: {:.3f} us a verified trial ({} x{}); by hand {:.1f} us, {:.0f}x (target {}x); "
      "{:.2f}x the bare kernel's {:.2f} us; caught {} corrupt trial in {}\n",
      result.device, size.name, ours * 1e6, to_string(sound.path), sound.streams, by_hand * 1e6,
      by_hand / ours, size.least_speed_up, ours / bare, bare * 1e6, corrupt.failures, corrupt.trials);
  return corrupt.failures == 1 && by_hand / ours >= size.least_speed_up &&
         (size.most_bare_kernels == 0 || ours / bare <= size.most_bare_kernels);
}

}  // namespace

int main(int count, char** words) try {
  if (!has_gpu()) return skipped;
  bool met = true;
  for (const Size& size : sizes) met &= meets_targets(size, count > 1 ? words[1] : ".");
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
