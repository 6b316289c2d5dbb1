#include "backends/gpu/interpose/program.hpp"

#include <utility>

#include "backends/gpu/interpose/caller.hpp"
#include "findings/benign.hpp"
#include "findings/source_names.hpp"
#include "protocol/gpu_libraries.hpp"

namespace heisen::gpu {
namespace {

constexpr std::size_t few_kernels = 24;

/// Each translation unit may have a constant of such a name, so the name does not find it.
bool is_compilers_constant(const std::string& name) {
  return name.find('$') != std::string::npos || name.starts_with("__unnamed_") ||
         name.starts_with("__cudart_");
}

std::vector<common::ReplayBuffer> find_variables(const Kernel& kernel) {
  std::vector<common::ReplayBuffer> found;
  if (!kernel.code) return found;
  for (const std::string& each :
       kernel.code->variable_names(attribute_of(kernel.function(), CU_FUNC_ATTRIBUTE_PTX_VERSION))) {
    common::ReplayBuffer buffer = kernel.variable(each);
    // A Thrust module declares dozens of one-byte tag objects in its namespaces, which never change.
    if (buffer.address != nullptr && (buffer.bytes > 1 || !each.starts_with("_ZN")))
      found.push_back(std::move(buffer));
  }
  return found;
}

}  // namespace

bool Kernel::is_nvidias() const { return protocol::is_gpu_library(library); }

bool Kernel::is_named_by(const protocol::BackendSettings& settings) const {
  const std::vector<std::string>& excluded = settings.filter.excluded;
  return findings::is_selected_kernel(settings.kernels, name) &&
         (excluded.empty() || !findings::is_selected_kernel(excluded, name));
}

CUfunction Kernel::function() const { return portable != nullptr ? function_of(portable) : in_module; }

common::ReplayBuffer Kernel::variable(const std::string& variable_name) const {
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  if (is_compilers_constant(variable_name) || REAL(cuFuncGetModule)(&module, function()) != CUDA_SUCCESS ||
      REAL(cuModuleGetGlobal)(&address, &bytes, module, variable_name.c_str()) != CUDA_SUCCESS)
    return {};
  return {reinterpret_cast<void*>(address), bytes, 1, findings::short_name(variable_name)};
}

void Program::add_code(CUlibrary library, std::shared_ptr<DeviceCode> code) {
  if (!code->is_nvidias() && m_users_kernels <= few_kernels) m_new_code.emplace_back(library);
  m_code[library] = std::move(code);
}

void Program::add_code(CUmodule module, std::shared_ptr<DeviceCode> code) {
  if (!code->is_nvidias() && m_users_kernels <= few_kernels) m_new_code.emplace_back(module);
  m_code[module] = std::move(code);
}

void Program::add_module_of(CUmodule module, CUlibrary library) {
  if (const auto code = m_code.find(library); code != m_code.end())
    m_code.insert_or_assign(module, std::shared_ptr(code->second));
}

void Program::remove_code(const void* handle) {
  const auto code = m_code.extract(handle);
  if (!code) return;
  std::erase_if(m_new_code, [&](const auto& either) {
    return std::visit([&](auto one) { return one == handle; }, either);
  });
  std::erase_if(m_code, [&](const auto& entry) { return entry.second == code.mapped(); });
  std::erase_if(m_kernels, [&](const auto& entry) { return entry.second->code == code.mapped(); });
}

void Program::add(const void* handle, const void* home, Kernel kernel) {
  if (const auto code = m_code.find(home); code != m_code.end()) {
    kernel.code = code->second;
    kernel.library = kernel.code->library();
  }
  // Programs ask for a kernel again and again, and the driver uses a dead context's handles anew.
  std::shared_ptr<Kernel>& known = m_kernels[handle];
  if (known && known->code == kernel.code && known->name == kernel.name) return;
  known = std::make_shared<Kernel>(std::move(kernel));
}

void Program::add_kernel(CUkernel kernel, CUlibrary library, const char* name) {
  add(kernel, library, {.portable = kernel, .name = name});
}

void Program::add_function(CUfunction function, CUmodule module, const char* name) {
  add(function, module, {.in_module = function, .name = name});
}

void Program::add_function_of(CUfunction function, CUkernel kernel) {
  if (const auto found = m_kernels.find(kernel); found != m_kernels.end())
    m_kernels.insert_or_assign(function, std::shared_ptr(found->second));
}

std::vector<const void*> Program::add_all_kernels(CUlibrary library) {
  unsigned count = 0;
  REAL(cuLibraryGetKernelCount)(&count, library);
  std::vector<CUkernel> kernels(count);
  if (REAL(cuLibraryEnumerateKernels)(kernels.data(), count, library) != CUDA_SUCCESS) return {};
  for (CUkernel kernel : kernels)
    if (const char* name = nullptr; REAL(cuKernelGetName)(&name, kernel) == CUDA_SUCCESS)
      add_kernel(kernel, library, name);
  return {kernels.begin(), kernels.end()};
}

std::vector<const void*> Program::add_all_kernels(CUmodule module) {
  unsigned count = 0;
  REAL(cuModuleGetFunctionCount)(&count, module);
  std::vector<CUfunction> functions(count);
  if (REAL(cuModuleEnumerateFunctions)(functions.data(), count, module) != CUDA_SUCCESS) return {};
  for (CUfunction function : functions)
    if (const char* name = nullptr; REAL(cuFuncGetName)(&name, function) == CUDA_SUCCESS)
      add_function(function, module, name);
  return {functions.begin(), functions.end()};
}

std::shared_ptr<Kernel> Program::kernel(CUfunction handle, const void* caller) {
  std::shared_ptr<Kernel>& kernel = m_kernels[handle];
  if (!kernel)
    kernel = std::make_shared<Kernel>(Kernel{.in_module = handle, .short_name = "a kernel of unknown name"});
  if (!kernel->code && kernel->library.empty() && protocol::is_gpu_library(library_at(caller)))
    kernel->library = library_at(caller);
  if (kernel->short_name.empty()) kernel->short_name = findings::short_name(kernel->name);
  return kernel;
}

std::vector<std::shared_ptr<Kernel>> Program::take_new_kernels() {
  std::vector<std::shared_ptr<Kernel>> kernels;
  for (const auto& code : std::exchange(m_new_code, {})) {
    const OwnCalls own_calls;
    for (const void* handle : std::visit([&](auto either) { return add_all_kernels(either); }, code)) {
      const auto found = m_kernels.find(handle);
      if (found == m_kernels.end() || findings::is_library_code({found->second->name, {}})) continue;
      if (++m_users_kernels > few_kernels) return {};
      kernels.push_back(found->second);
    }
  }
  return kernels;
}

// Finding them can take longer than a replayed launch does.
const std::vector<common::ReplayBuffer>& Program::variables(const std::shared_ptr<Kernel>& kernel) {
  const std::pair key(kernel, current_context());
  const auto known = m_variables.find(key);
  return (known != m_variables.end() ? known : m_variables.emplace(key, find_variables(*kernel)).first)
      ->second;
}

void Program::forget_context(CUcontext context) {
  std::erase_if(m_variables, [&](const auto& entry) { return entry.first.second == context; });
}

}  // namespace heisen::gpu
