#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace heisen::os {

/// Whether it is a terminal that knows escape sequences.
inline bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace heisen::os
