#pragma once

#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace heisen::context {

/// Whether the PTX is that of the toolkit's cudadevrt, which device linking brings in. It needs a driver, and
/// is not run.
bool is_toolkit_device_runtime(std::string_view text);

/// Adds what the units ask of cudadevrt and the executor does not answer itself.
void supply_device_runtime(std::vector<ptx::Module>& units);

}  // namespace heisen::context
