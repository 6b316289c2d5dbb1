// What nvcc's generated code calls as a program or a plugin is loaded and unloaded, and the host addresses by
// which the program then names its kernels and variables.
#include <map>
#include <utility>

#include "backends/cpu/cudart/api.hpp"

namespace heisen::cudart {
namespace {

struct Symbol {
  ModuleId module{};
  const char* name = "";  ///< Lives as long as the binary is registered.
  FunctionId function{};  ///< Once it has been looked for.
};

/// Every translation unit that instantiates a template kernel registers it. The first one counts.
using Symbols = std::multimap<const void*, Symbol>;

struct Binary {
  struct ManagedVariable {
    void** pointer;  ///< Through which host code reaches it.
    const char* name;
  };
  ModuleId module{};
  std::vector<Symbols::iterator> functions{}, variables{};
  std::vector<ManagedVariable> unbound{};
};

/// Behind the gate, and never destroyed.
struct Registry {
  std::map<ModuleId, Binary> binaries;
  Symbols functions, variables;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

Symbol* first_at(Symbols& symbols, const void* host_address) {
  const auto found = symbols.lower_bound(host_address);
  return found != symbols.end() && found->first == host_address ? &found->second : nullptr;
}

cpu::AllocationInfo variable_named(Context& context, ModuleId module, const char* name) {
  const auto info = context.modules.find_variable(module, name);
  if (!info) context.modules.report_no_ptx(module, name);
  return *info;
}

void bind_managed_variables(Context& context, Binary& binary) {
  for (const auto& [pointer, name] : std::exchange(binary.unbound, {})) {
    *pointer = pointer_to(variable_named(context, binary.module, name).address);
    binary.variables.push_back(registry().variables.emplace(*pointer, Symbol{binary.module, name}));
  }
}

}  // namespace

FunctionId function_of(Context& context, const void* kernel) {
  require(kernel != nullptr, Error::invalid_device_function);
  Symbol* symbol = first_at(registry().functions, kernel);
  if (symbol == nullptr) {
    const FunctionId handle{address_of(kernel)};
    context.modules.at(handle);
    return handle;
  }
  if (symbol->function == FunctionId{}) {
    bind_managed_variables(context, registry().binaries.at(symbol->module));
    const auto function = context.reporter.outlives_gaps()
                              ? context.modules.find_function_or_machine_code(symbol->module, symbol->name)
                              : context.modules.find_function(symbol->module, symbol->name);
    if (!function) context.modules.report_no_ptx(symbol->module, symbol->name);
    symbol->function = *function;
  }
  return symbol->function;
}

const void* kernel_of(FunctionId function) {
  for (const auto& [host_function, symbol] : registry().functions) {
    if (symbol.function == function) return host_function;
  }
  return handle_of(function);
}

cpu::AllocationInfo variable_of(Context& context, const void* symbol) {
  const Symbol* found = first_at(registry().variables, symbol);
  if (found == nullptr) throw Refusal{Error::invalid_symbol};
  return variable_named(context, found->module, found->name);
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  Binary* binary = nullptr;
  enter({}, [&](Context& context) {
    const ModuleId module = context.modules.add(RegisteredBinary{wrapper});
    binary = &(registry().binaries[module] = {module});
  });
  return reinterpret_cast<void**>(binary);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) {
  enter({}, [&](Context& context) {
    const Binary& binary = binary_of(handle);
    const ModuleId module = binary.module;
    // Pending work is checked while the host lines behind it can still be found.
    if (context.modules.is_loaded(module) && !context.work_queue.has_waiters())
      context.work_queue.run_until_stalled();
    context.modules.remove(module);
    for (const auto symbol : binary.functions) registry().functions.erase(symbol);
    for (const auto symbol : binary.variables) registry().variables.erase(symbol);
    registry().binaries.erase(module);
  });
}

void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/,
                            dim3* /*block_size*/, dim3* /*grid_size*/, int* /*warp_size*/) {
  enter({}, [&](Context&) {
    Binary& binary = binary_of(handle);
    binary.functions.push_back(registry().functions.emplace(host_function, Symbol{binary.module, name}));
  });
}

void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/, const char* name,
                       int /*external*/, size_t /*bytes*/, int /*constant*/, int /*global*/) {
  enter({}, [&](Context&) {
    Binary& binary = binary_of(handle);
    binary.variables.push_back(registry().variables.emplace(host_variable, Symbol{binary.module, name}));
  });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*device_address*/, const char* name,
                              int /*external*/, size_t /*bytes*/, int /*constant*/, int /*global*/) {
  enter({}, [&](Context&) { binary_of(handle).unbound.push_back({pointer, name}); });
}

// Host code calls it before it first touches a managed variable.
char __cudaInitModule(void** handle) {
  const auto bind = [&](Context& context) { bind_managed_variables(context, binary_of(handle)); };
  return static_cast<char>(enter({}, bind) == Error::none);
}

}  // extern "C"

}  // namespace heisen::cudart
