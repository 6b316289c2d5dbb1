#include "engine/launch/backend.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <glob.h>

#include <cstdlib>
#include <filesystem>

#include "engine/launch/driver_folder.hpp"
#include "engine/launch/installation.hpp"
#include "engine/launch/jit_environment.hpp"
#include "engine/launch/scout.hpp"
#include "protocol/check_link.hpp"
#include "support/os/text.hpp"

namespace heisen::launch {
namespace {

namespace fs = std::filesystem;

bool any_file_matches(const char* pattern) {
  glob_t matches{};
  const bool found = glob(pattern, GLOB_NOSORT, nullptr, &matches) == 0;
  globfree(&matches);
  return found;
}

void* driver_library() {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library;
}

/// Under `check`, what was opened is the GPU back end, but this function is the driver's own.
std::string driver_path() {
  Dl_info driver{};
  void* function = driver_library() != nullptr ? dlsym(driver_library(), "cuInit") : nullptr;
  if (function == nullptr || dladdr(function, &driver) == 0)
    throw std::runtime_error("no GPU driver (libcuda.so.1) was found");
  return fs::canonical(driver.dli_fname);
}

/// Empty when there seems to be one.
std::string why_no_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-'))
    return "CUDA_VISIBLE_DEVICES hides every GPU";
  // The driver makes its device files on first use; WSL and Jetson have their own.
  for (const char* sign : {"/dev/nvidia[0-9]*", "/proc/driver/nvidia/gpus/*", "/dev/dxg", "/dev/nvgpu"}) {
    if (any_file_matches(sign))
      return driver_library() != nullptr ? "" : "no GPU driver (libcuda.so.1) was found";
  }
  return "no GPU was found";
}

template <class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  void* function = driver_library() != nullptr ? dlsym(driver_library(), name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

/// Empty when there is.
std::string why_no_device(unsigned ordinal, Backend backend) {
  int count = 1;
  if (backend == Backend::gpu && !(call_driver("cuInit", 0U) && call_driver("cuDeviceGetCount", &count)))
    count = 0;
  if (ordinal < static_cast<unsigned>(count)) return "";
  return fmt::format("--device {}: no such device; the {} back end has {}, numbered from 0", ordinal,
                     backend == Backend::gpu ? "gpu" : "cpu", os::counted(count, "device", "devices"));
}

}  // namespace

Backend choose_backend(const Options& options, Result& result) {
  const Backend wanted =
      options.backend == Backend::automatic && options.device ? Backend::gpu : options.backend;
  const std::string problem = wanted == Backend::cpu ? "" : why_no_gpu();
  Backend chosen = wanted;
  if (wanted == Backend::automatic) chosen = problem.empty() ? Backend::gpu : Backend::cpu;
  result.backend = chosen == Backend::gpu ? "gpu" : "cpu";
  if (problem.empty()) {
    const std::string absent = options.device ? why_no_device(*options.device, chosen) : "";
    if (!absent.empty()) result.errors.push_back(absent);
    return chosen;
  }
  if (chosen == Backend::gpu) {
    result.errors.push_back(problem + "; --backend cpu needs none");
  } else {
    result.notes.push_back(problem + ", so the cpu back end was chosen");
  }
  return chosen;
}

void keep_driver_ready() { call_driver("cuInit", 0U); }

std::optional<int> gpu_architecture(unsigned ordinal) {
  constexpr int major_attribute = 75;
  constexpr int minor_attribute = 76;
  int device = 0;
  int major = 0;
  int minor = 0;
  if (call_driver("cuInit", 0U) && call_driver("cuDeviceGet", &device, static_cast<int>(ordinal)) &&
      call_driver("cuDeviceGetAttribute", &major, major_attribute, device) &&
      call_driver("cuDeviceGetAttribute", &minor, minor_attribute, device)) {
    return 10 * major + minor;
  }
  return std::nullopt;
}

protocol::BackendSettings settings_for(const flags::Choices& choices) {
  const Options& options = choices.common();
  return {.seed = options.seed,
          .policy = options.policy.value_or(Policy::random),
          .checks = options.checks,
          .step_budget = options.step_budget,
          .replay_passes = options.replay_passes,
          .leaks = choices.leaks,
          .kernels = choices.check.kernels,
          .filter = choices.filter,
          .weak_memory = choices.memory == flags::Memory::weak,
          .remedies = choices.remedies};
}

void preload(os::Environment& environment, const std::string& library, const std::string& scratch) {
  std::string path = library;
  // The loader splits LD_PRELOAD at spaces and colons, and knows no way to quote them.
  if (path.find_first_of(preload_separators) != std::string::npos) {
    path = scratch / fs::path(library).filename();
    if (!fs::is_symlink(path)) fs::create_symlink(library, path);
  }
  if (path.find_first_of(preload_separators) != std::string::npos) {
    throw std::runtime_error("cannot preload " + library + ": set TMPDIR to a path with no space or colon");
  }
  const std::string earlier = environment.get("LD_PRELOAD");
  environment.set("LD_PRELOAD", earlier.empty() ? path : earlier + ':' + path);
}

os::Environment environment_with(Backend backend, const std::string& scratch) {
  os::Environment environment;
  // This process may itself be running under `check`.
  environment.unset(protocol::CheckFolder::variable);
  environment.set(scout_variable, "");
  std::vector<std::string> preloaded = os::split(environment.get("LD_PRELOAD"), preload_separators);
  std::erase_if(preloaded,
                [](const fs::path& path) { return path.filename().native().starts_with(preloaded_prefix); });
  environment.set("LD_PRELOAD", os::join(preloaded, ":"));
  forget_driver_folder(environment);
  if (backend == Backend::gpu) {
    preload(environment, stand_under_everything(environment, driver_path(), scratch), scratch);
  } else {
    for (const Part part : {Part::cpu_backend, Part::driver_name})
      preload(environment, existing_path_of(part), scratch);
    offer_stand_ins(environment, scratch);
  }
  keep_compiled_code(environment, scratch);

  // AddressSanitizer otherwise insists on being loaded first, and holds addresses that the driver needs.
  const std::string earlier = environment.get("ASAN_OPTIONS");
  environment.set("ASAN_OPTIONS", earlier + (earlier.empty() ? "" : ":") + asan_permission +
                                      (backend == Backend::gpu ? ":protect_shadow_gap=0" : ""));
  return environment;
}

void select_device(os::Environment& environment, const Options& options) {
  if (!options.device) return;
  // A batch system may have narrowed the choice already. The number counts within what it left.
  const std::vector<std::string> visible = os::split(environment.get("CUDA_VISIBLE_DEVICES"), ",");
  const unsigned ordinal = *options.device;
  environment.set("CUDA_VISIBLE_DEVICES", visible.empty()            ? std::to_string(ordinal)
                                          : ordinal < visible.size() ? visible[ordinal]
                                                                     : "");
}

}  // namespace heisen::launch
