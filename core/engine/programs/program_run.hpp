// One run of a program on a back end.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/programs/children.hpp"
#include "engine/programs/commentary.hpp"
#include "engine/programs/shared_input.hpp"
#include "heisen/check.hpp"
#include "protocol/check_link.hpp"
#include "support/os/process.hpp"

namespace heisen::programs {

struct ProgramRun {
  protocol::BackendSettings settings{};
  /// Empty when Heisenlab ended the program or left out a launch, so that its status and output say nothing
  /// about it.
  std::optional<os::ExitStatus> status{};
  std::optional<Gap> cut_short{};  ///< By a time-out or an interruption.
  Evidence evidence{};             ///< Of all its processes.
  std::uint64_t launches = 0;
  std::uint64_t steps = 0;
  bool was_mirrored = false;  ///< Some launch of it, whole or in part.
  std::vector<protocol::HoldPoint> points{};
  Origin origin{};
  /// By a finding's identity: what runs only the program that made it, where that is not the whole command.
  std::map<std::string, std::vector<std::string>> commands{};
  std::string output{};  ///< Standard output and error, when they were captured.
  std::string error_output{};
};

struct RunRequest {
  const CheckOptions& options;
  Backend backend;
  std::string program;
  SharedInput* input = nullptr;  ///< Null to pass standard input straight through.
  bool capture = false;
  Commentary* commentary = nullptr;
};

ProgramRun run_program(const RunRequest& request, const protocol::BackendSettings& settings);

/// Adds what the processes of a run that has ended left in `folder`, and says what they left unchecked.
void gather_reports(const protocol::CheckFolder& folder, ProgramRun& run);

}  // namespace heisen::programs
