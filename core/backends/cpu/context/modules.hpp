#pragma once

#include <map>
#include <set>
#include <string>

#include "backends/cpu/context/handles.hpp"
#include "backends/cpu/context/kernel_facts.hpp"
#include "backends/cpu/context/module_image.hpp"
#include "backends/cpu/context/reporter.hpp"
#include "backends/cpu/host_watch/page_guard.hpp"

namespace heisen::context {

/// A kernel that is ready to launch.
struct Function {
  static constexpr int any_carveout = -1;

  ModuleId module{};
  cpu::Kernel* kernel = nullptr;
  unsigned registers = 0;  ///< 0 without a cubin.
  unsigned stack_bytes = 0, constant_bytes = 0;
  unsigned max_dynamic_shared_bytes = 0;
  int shared_carveout = any_carveout;  ///< A hint, kept for the program to read back.
  cpu::Extent cluster{};               ///< As its attributes require it.
  bool allows_large_clusters = false;
  bool has_ptx = true;  ///< Without, it can be asked about, but its launch is a gap.
  bool was_launched = false;
  std::optional<KernelFacts> facts{};  ///< Few programs need them.

  const cpu::KernelInfo& info() const { return cpu::Device::describe(*kernel); }
};

/// What the back end does not support, for a kernel or a variable that came as machine code alone.
std::string lack_of_ptx(const std::string& name);

/// The program's device code. Nothing of a module is unpacked until one of its kernels or variables is
/// needed.
class Modules {
 public:
  Modules(cpu::Device& device, host_watch::PageGuard& guard, Reporter& reporter)
      : m_device(device), m_guard(guard), m_reporter(reporter) {}

  ModuleId add(ModuleImage image) { return m_modules.add({std::move(image)}); }
  void remove(ModuleId module);
  bool is_loaded(ModuleId module) { return m_modules.at(module).program != nullptr; }

  /// By mangled name; empty when the module's PTX has none. A variable's handle is its address.
  std::optional<FunctionId> find_function(ModuleId module, const std::string& name);
  std::optional<cpu::AllocationInfo> find_variable(ModuleId module, const std::string& name);
  /// These three look at the module's cubin too.
  std::optional<FunctionId> find_function_or_machine_code(ModuleId module, const std::string& name);
  bool has_machine_variable(ModuleId module, const std::string& name);
  std::set<std::string> kernel_names(ModuleId module);
  /// Ends the run, for a name that the module is known to have.
  [[noreturn]] void report_no_ptx(ModuleId module, const std::string& name);
  /// Returns what is not supported. A program that was built with no PTX at all gets an error in the end.
  std::string note_launch_without_ptx(const Function& function);

  Function& at(FunctionId function) { return m_functions.at(function); }
  /// What ptxas would need at least, were it to spill nothing.
  unsigned estimate_registers(Function& function) { return facts(function).live_values; }
  bool has_launched_caller_of(std::initializer_list<std::string_view> names);
  /// As after loading.
  void reset_functions();

 private:
  struct Module {
    ModuleImage image{};
    cpu::Program* program = nullptr;
    std::string cubin{};
    std::map<std::string, FunctionId> functions{};
    std::vector<ptx::Module> units{};  ///< Read again if facts are needed, since the device takes its own.
  };

  Module& loaded(ModuleId id);
  std::string explain_no_ptx(ModuleId module, const std::string& name);
  FunctionId add_function(Module& module, Function function);
  const std::vector<ptx::Module>& units_of(Module& module);
  const KernelFacts& facts(Function& function);

  cpu::Device& m_device;
  host_watch::PageGuard& m_guard;
  Reporter& m_reporter;
  HandleTable<ModuleId, Module, Error::invalid_handle> m_modules;
  HandleTable<FunctionId, Function, Error::invalid_handle> m_functions;
};

}  // namespace heisen::context
