// Device code as a program hands it over, and the part of it that the modelled device would run.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ptx/module.hpp"

namespace heisen::context {

/// It points into the program, and must stay valid for as long as its module.
struct RegisteredBinary {
  const void* wrapper = nullptr;  ///< As nvcc's code gives it to the runtime.
};
/// A copy of what the driver was given: PTX, a cubin or a fat binary.
struct LoadedImage {
  std::string bytes{};
};
using ModuleImage = std::variant<RegisteredBinary, LoadedImage>;

struct DeviceCode {
  std::vector<ptx::Module> units{};
  std::string cubin{};  ///< The one nearest to the modelled device; empty when there is none.
  /// How the cubin that a GPU would run was built, as "compute_90a", if that is not as the units were.
  std::string other_target{};
  std::string ran_target{};  ///< What runs in its place.
};

/// Throws ptx::FormatError.
DeviceCode read_device_code(const ModuleImage& image);
/// The file that holds it, for messages.
std::string origin_of(const ModuleImage& image);

}  // namespace heisen::context
