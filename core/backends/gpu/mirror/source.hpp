#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/gpu/mirror/real_device.hpp"
#include "ptx/module.hpp"

namespace heisen::mirror {

/// Where a kernel comes from.
struct Source {
  std::shared_ptr<const void> module;  ///< With the context, it stands for one set of variables.
  const void* context;
  const std::vector<ptx::Module>& units;
  std::string kernel;  ///< Mangled.
  VariableFinder variables;
};

}  // namespace heisen::mirror
