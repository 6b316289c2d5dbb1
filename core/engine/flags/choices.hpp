#pragma once

#include "heisen/check.hpp"
#include "heisen/run.hpp"
#include "protocol/messages.hpp"

namespace heisen::flags {

enum Command : std::uint8_t { for_run = 1, for_check = 2, for_show = 4, for_merge = 8, for_new = 16 };

enum class When : std::uint8_t { automatic, always, never };
enum class Memory : std::uint8_t { mixed, sequential, weak };

/// All that was asked of one command. Growing an installed struct takes a new SONAME, so a new option is a
/// field here.
struct Choices {
  Command command = for_run;
  RunOptions run{};
  CheckOptions check{};

  protocol::LaunchFilter filter{};
  Memory memory = Memory::mixed;
  When progress = When::automatic;
  protocol::Mirroring mirror = protocol::Mirroring::sample;
  bool remedies = true;
  bool leaks = false;
  bool test_wrapper = false;
  bool so_far = false;
  bool launched_as_rank = false;  ///< By mpirun or srun, along with the other shards.

  Options& common() { return command == for_check ? static_cast<Options&>(check) : run; }
  const Options& common() const { return command == for_check ? static_cast<const Options&>(check) : run; }
};

}  // namespace heisen::flags
