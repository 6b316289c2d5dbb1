#include "engine/programs/compiled_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/launch/backend.hpp"
#include "engine/launch/process_tree.hpp"
#include "findings/named_lines.hpp"
#include "support/os/text.hpp"

namespace heisen::programs {
namespace {

namespace fs = std::filesystem;

constexpr int modelled_architecture = 90;

std::string find_nvcc() {
  const os::Environment environment;
  if (const std::string chosen = environment.get("CUDACXX"); !chosen.empty()) {
    if (const auto path = os::find_program(chosen)) return *path;
    throw std::runtime_error(fmt::format("CUDACXX is '{}', which is not a program that can be run", chosen));
  }
  for (const std::string& name : {std::string("nvcc"), environment.get("CUDA_HOME") + "/bin/nvcc",
                                  std::string("/usr/local/cuda/bin/nvcc"), std::string(HEISEN_NVCC)}) {
    if (const auto path = os::find_program(name)) return *path;
  }
  throw std::runtime_error("nvcc is needed to compile a .cu file: put it on PATH, or name it in CUDACXX");
}

/// nvcc refuses a setting that is given twice, so each default gives way to the user's flag.
std::vector<std::string> flags_with_defaults(const CheckOptions& options, Backend backend) {
  const std::vector<std::string>& given = options.nvcc_flags;
  std::vector<std::string> flags;
  const auto unless_given = [&](std::initializer_list<std::string_view> names, const std::string& flag) {
    const bool overridden = std::any_of(given.begin(), given.end(), [&](std::string_view word) {
      return std::find(names.begin(), names.end(), word.substr(0, word.find('='))) != names.end();
    });
    if (!overridden) flags.push_back(flag);
  };
  const std::optional<int> card =
      backend == Backend::gpu ? launch::gpu_architecture(options.device.value_or(0)) : std::nullopt;
  unless_given({"-arch", "--gpu-architecture", "-gencode", "--generate-code"},
               fmt::format("-arch=sm_{}", card.value_or(modelled_architecture)));
  unless_given({"-std", "--std"}, "-std=c++20");
  unless_given({"-G", "--device-debug"}, "-lineinfo");
  unless_given({"-cudart", "--cudart"}, "-cudart=shared");
  flags.insert(flags.end(), {"-g", "--extended-lambda", "--expt-relaxed-constexpr"});
  flags.insert(flags.end(), given.begin(), given.end());
  return flags;
}

bool is_safe_for_nvcc(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view("/._-+").find(c) != std::string_view::npos;
}

}  // namespace

// nvcc pastes paths into shell commands and splits them at commas. A path that might not survive
// that is replaced by a copy of the file, and a link to its folder for the headers beside it.
std::vector<std::string> CompiledSource::source_arguments(const std::string& file) {
  const fs::path source = fs::absolute(file).lexically_normal();
  const std::string spellings = source.native() + fs::canonical(file).native();
  if (fs::exists(source) && std::all_of(spellings.begin(), spellings.end(), is_safe_for_nvcc))
    return {source};

  const fs::path real = fs::canonical(file);
  const std::string copy = m_folder.path() + "/heisen-source.cu";
  const std::string link = m_folder.path() + "/heisen-folder";
  fs::copy_file(real, copy);
  fs::create_directory_symlink(real.parent_path(), link);
  m_stand_ins.insert(m_stand_ins.end(),
                     {{copy, real}, {"heisen-source.cu", real.filename()}, {link, real.parent_path()}});
  return {copy, "-I" + link};
}

CompiledSource::CompiledSource(const CheckOptions& options, Backend backend)
    : m_program(m_folder.path() + "/program") {
  const std::string& file = options.command.front();
  m_stand_ins.emplace_back(fs::weakly_canonical(m_program), file);
  const std::string log = m_folder.path() + "/nvcc.log";
  const os::Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const os::Descriptor no_input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  os::Command command{.program = find_nvcc(),
                      .descriptors = {no_input.get(), output.get(), output.get(), -1}};
  command.environment.set("TMPDIR", m_folder.path());
  command.arguments = {command.program, "-o", m_program};
  for (const auto& words : {source_arguments(file), flags_with_defaults(options, backend)}) {
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  }

  launch::ProcessTree nvcc(command);
  std::optional<os::ExitStatus> status;
  while (!(status = nvcc.wait_briefly())) {
    if (options.stop_requested()) throw std::runtime_error("interrupted while compiling " + file);
  }
  std::string words = os::read_file(log);
  restore_paths(words);
  if (status->code != 0 || status->signal != 0) {
    throw std::runtime_error(fmt::format("nvcc could not compile {}:\n{}", file, os::trim(words)));
  }
  if (access(m_program.c_str(), X_OK) != 0) {
    throw std::runtime_error(fmt::format(
        "nvcc made no program of {}: take flags such as -o, -c and -ptx out of --nvcc-flags", file));
  }
  for (const std::string_view line : os::lines_of(words))
    os::write_all(STDERR_FILENO, os::printable(line) + '\n');
}

void CompiledSource::restore_paths(std::string& text) const {
  for (const auto& [stand_in, real] : m_stand_ins) os::replace_all(text, stand_in, real);
}

void CompiledSource::restore_paths(Evidence& evidence) const {
  for (Finding& finding : evidence.findings) {
    restore_paths(finding.message);
    restore_paths(finding.advice);
    if (finding.remedy) restore_paths(finding.remedy->text);
    findings::for_each_named_line(finding, [&](std::string& file, std::uint32_t) { restore_paths(file); });
  }
  for (std::string& gap : evidence.gaps) restore_paths(gap);
  for (std::string& error : evidence.errors) restore_paths(error);
  for (std::string& note : evidence.notes) restore_paths(note);
}

}  // namespace heisen::programs
