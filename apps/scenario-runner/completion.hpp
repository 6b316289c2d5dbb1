#pragma once

#include <string>
#include <vector>

namespace heisen::runner {

/// What the last of `words`, which follow the program's name, may become: one to a line. The scripts
/// in completion/ offer these, and file names when there are none.
std::string completions(std::vector<std::string> words);

}  // namespace heisen::runner
