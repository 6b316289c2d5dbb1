#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "backends/common/replay.hpp"
#include "backends/gpu/interpose/device_code.hpp"
#include "backends/gpu/interpose/driver.hpp"
#include "protocol/messages.hpp"

namespace heisen::gpu {

struct Kernel {
  std::shared_ptr<DeviceCode> code{};  ///< Null when its loading was not seen.
  CUkernel portable = nullptr;         ///< A library's, for any context. Otherwise there is `in_module`.
  CUfunction in_module = nullptr;
  std::string name{};
  std::string short_name{};  ///< Empty until Program::kernel first returns it.
  std::string library{};     ///< As DeviceCode::library.

  bool is_nvidias() const;
  /// Whether --kernel and --exclude-kernel let it be checked.
  bool is_named_by(const protocol::BackendSettings& settings) const;
  /// In the current context, where it is loaded if need be. Throws NotCovered.
  CUfunction function() const;
  /// A variable of its module, in the current context. It has no address when there is none.
  common::ReplayBuffer variable(const std::string& name) const;
};

/// The modules, libraries and kernels that the program has got from the driver, by their handles.
class Program {
 public:
  void add_code(CUlibrary library, std::shared_ptr<DeviceCode> code);
  void add_code(CUmodule module, std::shared_ptr<DeviceCode> code);
  /// A library's module in one context.
  void add_module_of(CUmodule module, CUlibrary library);
  void remove_code(const void* handle);

  void add_kernel(CUkernel kernel, CUlibrary library, const char* name);
  void add_function(CUfunction function, CUmodule module, const char* name);
  void add_function_of(CUfunction function, CUkernel kernel);
  /// These return the handles, which the driver lists.
  std::vector<const void*> add_all_kernels(CUlibrary library);
  std::vector<const void*> add_all_kernels(CUmodule module);

  bool knows(CUfunction handle) const { return handle != nullptr && m_kernels.contains(handle); }
  /// Never null. A launch may name a kernel by either kind of handle. `caller` made the call that names it.
  std::shared_ptr<Kernel> kernel(CUfunction handle, const void* caller);
  /// The user's own, in the code that has come since the last call; none once there are more than a few.
  std::vector<std::shared_ptr<Kernel>> take_new_kernels();

  /// Those of its module that a kernel could change, in the current context. Throws NotCovered.
  const std::vector<common::ReplayBuffer>& variables(const std::shared_ptr<Kernel>& kernel);
  void forget_context(CUcontext context);

 private:
  void add(const void* handle, const void* home, Kernel kernel);

  std::unordered_map<const void*, std::shared_ptr<DeviceCode>> m_code;
  std::unordered_map<const void*, std::shared_ptr<Kernel>> m_kernels;
  std::vector<std::variant<CUlibrary, CUmodule>> m_new_code;
  std::map<std::pair<std::shared_ptr<Kernel>, CUcontext>, std::vector<common::ReplayBuffer>> m_variables;
  std::size_t m_users_kernels = 0;
};

}  // namespace heisen::gpu
