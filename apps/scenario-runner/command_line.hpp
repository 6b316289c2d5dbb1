#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heisen/check.hpp"
#include "heisen/run.hpp"

namespace heisen::runner {

/// A report that the user asked for. The path "-" is standard output.
struct ReportFile {
  std::string flag;
  std::string path;
  std::string (*render)(const Result& result);
};

struct Invocation {
  enum class Action : std::uint8_t { run, list, show, create, check, merge };
  Action action = Action::run;
  RunOptions run{};
  CheckOptions check{};
  std::vector<std::string> shard_files{};  ///< To merge.
  std::vector<ReportFile> reports{};
  bool launched_as_rank = false;  ///< By mpirun or srun, along with the other shards.
  bool test_wrapper = false;
};

/// Empty when it has answered by itself, as for --help. Throws UsageError.
std::optional<Invocation> parse_command_line(std::vector<std::string> words);

std::vector<std::string> command_names();

/// Further lines for a refused `run`, whose scenario names may have been meant as commands or files.
std::string other_readings(const std::vector<std::string>& names);

}  // namespace heisen::runner
