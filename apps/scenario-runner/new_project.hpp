#pragma once

#include <string>

#include "heisen/run.hpp"

namespace heisen::runner {

/// Writes a Meson project with one scenario, named as the folder is, and returns what to do next.
/// `options` say where other scenarios are. Throws UsageError, and never overwrites a file.
std::string write_new_project(const std::string& folder, const RunOptions& options);

}  // namespace heisen::runner
