#include "backends/cpu/context/modules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/device/model.hpp"
#include "findings/binaries.hpp"
#include "findings/source_names.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/image.hpp"

namespace heisen::context {
namespace {

void set_default_attributes(Function& function) {
  const unsigned used = std::min(function.info().static_shared_bytes, cpu::model::shared_per_block);
  function.max_dynamic_shared_bytes = cpu::model::shared_per_block - used;
  function.shared_carveout = Function::any_carveout;
  function.cluster = {};
  function.allows_large_clusters = function.was_launched = false;
}

}  // namespace

std::string lack_of_ptx(const std::string& name) {
  return fmt::format("{}, which came as a cubin with no PTX; one that is compiled with -lineinfo holds it",
                     findings::short_name(name));
}

void Modules::remove(ModuleId module) {
  for (const auto& [name, function] : m_modules.at(module).functions) m_functions.erase(function);
  m_modules.erase(module);
}

Modules::Module& Modules::loaded(ModuleId id) {
  Module& module = m_modules.at(id);
  if (module.program != nullptr) return module;
  try {
    DeviceCode code = read_device_code(module.image);
    if (!code.other_target.empty() && !findings::is_from_a_package(origin_of(module.image))) {
      m_reporter.note(
          fmt::format("the PTX for {0} in {1} ran, where an H100 would run its code for {2}, which has "
                      "another __CUDA_ARCH__ or "
                      "other features; -gencode arch={2},code={2} embeds that",
                      code.ran_target, origin_of(module.image), code.other_target));
    }
    module.cubin = std::move(code.cubin);
    module.program = &m_device.load(std::move(code.units));
  } catch (const ptx::FormatError& error) {
    m_reporter.cannot_run(
        fmt::format("cannot read the device code in {}: {}", origin_of(module.image), error.what()),
        Error::invalid_ptx);
  }
  return module;
}

std::optional<FunctionId> Modules::find_function(ModuleId id, const std::string& name) {
  Module& module = loaded(id);
  if (const auto known = module.functions.find(name); known != module.functions.end()) return known->second;
  cpu::Kernel* kernel = m_device.find_kernel(*module.program, name);
  return kernel != nullptr ? std::optional(add_function(module, {id, kernel})) : std::nullopt;
}

FunctionId Modules::add_function(Module& module, Function function) {
  const std::string& name = function.info().name;
  if (const auto resources =
          module.cubin.empty() ? std::nullopt : ptx::kernel_resources(module.cubin, name)) {
    function.registers = resources->registers;
    function.stack_bytes = resources->stack_bytes;
    function.constant_bytes = ptx::constant_bytes(module.cubin);
  }
  set_default_attributes(function);
  return module.functions[name] = m_functions.add(std::move(function));
}

std::optional<FunctionId> Modules::find_function_or_machine_code(ModuleId id, const std::string& name) {
  if (const auto function = find_function(id, name)) return function;
  Module& module = m_modules.at(id);
  if (module.cubin.empty() || !ptx::kernel_symbols(module.cubin).contains(name)) return std::nullopt;
  // An empty kernel answers for it.
  ptx::Module unit{.version = "9.0", .target = {fmt::format("sm_{}", cpu::model::architecture)}};
  unit.items.emplace_back(ptx::Function{.is_kernel = true,
                                        .has_body = true,
                                        .name = name,
                                        .parameters = ptx::kernel_parameters(module.cubin, name),
                                        .body = ptx::parse_statements("ret;")});
  return add_function(module, {.module = id,
                               .kernel = m_device.find_kernel(m_device.load({std::move(unit)}), name),
                               .has_ptx = false});
}

bool Modules::has_machine_variable(ModuleId id, const std::string& name) {
  const std::string& cubin = loaded(id).cubin;
  return !cubin.empty() && ptx::data_symbols(cubin).contains(name);
}

std::set<std::string> Modules::kernel_names(ModuleId id) {
  Module& module = loaded(id);
  if (!module.cubin.empty()) return ptx::kernel_symbols(module.cubin);
  std::set<std::string> names;
  for (const ptx::Module& unit : units_of(module)) {
    for (const ptx::Item& item : unit.items) {
      const auto* function = std::get_if<ptx::Function>(&item);
      if (function != nullptr && function->is_kernel && function->has_body) names.insert(function->name);
    }
  }
  return names;
}

const std::vector<ptx::Module>& Modules::units_of(Module& module) {
  if (module.units.empty()) module.units = read_device_code(module.image).units;
  return module.units;
}

std::optional<cpu::AllocationInfo> Modules::find_variable(ModuleId module, const std::string& name) {
  auto info = m_device.find_variable(*loaded(module).program, name);
  if (info && info->kind == cpu::MemoryKind::managed)
    m_guard.watch({info->address, info->address + info->bytes}, host_watch::PageGuard::Pages::owned);
  return info;
}

const KernelFacts& Modules::facts(Function& function) {
  if (function.facts) return *function.facts;
  return function.facts.emplace(facts_of(units_of(m_modules.at(function.module)), function.info().name));
}

bool Modules::has_launched_caller_of(std::initializer_list<std::string_view> names) {
  for (auto& [id, function] : m_functions) {
    for (const std::string_view name : names) {
      if (function.was_launched && facts(function).callees.contains(name)) return true;
    }
  }
  return false;
}

void Modules::reset_functions() {
  for (auto& [id, function] : m_functions) set_default_attributes(function);
}

void Modules::report_no_ptx(ModuleId module, const std::string& name) {
  m_reporter.cannot_run(explain_no_ptx(module, name), Error::no_kernel_image);
}

std::string Modules::note_launch_without_ptx(const Function& function) {
  const std::string& name = function.info().name;
  const ModuleImage& image = m_modules.at(function.module).image;
  if (!std::holds_alternative<RegisteredBinary>(image)) return lack_of_ptx(name);
  m_reporter.fail_if_nothing_runs(explain_no_ptx(function.module, name));
  return fmt::format("{}, for which {} holds no PTX", findings::short_name(name), origin_of(image));
}

std::string Modules::explain_no_ptx(ModuleId module, const std::string& name) {
  const std::string origin = origin_of(m_modules.at(module).image);
  const char* remedy = findings::is_from_a_package(origin)
                           ? "--backend gpu runs it as it is"
                           : "Embed it:\n"
                             "  nvcc:  -arch=sm_90, or add -gencode arch=compute_90,code=compute_90\n"
                             "  CMake: -DCMAKE_CUDA_ARCHITECTURES=90 (not 90-real)\n"
                             "  Meson: -Dcuda_args=-arch=sm_90";
  return fmt::format("{} holds no PTX for {}, and the CPU back end runs PTX. {}", origin,
                     findings::short_name(name), remedy);
}

}  // namespace heisen::context
