// Every flag, once: its name, its help, the commands that take it, and what it does.
#pragma once

#include <span>

#include "command_line.hpp"

namespace heisen::runner {

enum Commands : std::uint8_t { for_run = 1, for_check = 2, for_show = 4, for_merge = 8, for_new = 128 };

Commands mark_of(Invocation::Action action);

struct Flag {
  const char* name;
  const char* value;  ///< What its value is called; null when it takes none.
  unsigned commands;
  const char* help;
  /// Called for each use, in order. Throws UsageError.
  void (*apply)(Invocation& invocation, const std::string& flag, const std::string& value);
};

std::span<const Flag> all_flags();

}  // namespace heisen::runner
