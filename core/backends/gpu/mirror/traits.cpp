#include "backends/gpu/mirror/traits.hpp"

#include <algorithm>
#include <set>

#include "backends/cpu/device/code/routine.hpp"
#include "backends/gpu/mirror/steering.hpp"
#include "findings/benign.hpp"

namespace heisen::mirror {
namespace {

void gather_routines(const cpu::Routine& routine, std::set<const cpu::Routine*>& all) {
  if (!all.insert(&routine).second) return;
  for (const cpu::Call& call : routine.calls)
    if (call.callee != nullptr) gather_routines(*call.callee, all);
}

const char* obstacle_in(const ptx::Instruction& instruction) {
  for (const char* opcode : {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"})
    if (instruction.opcode == opcode) return "it uses textures or surfaces";
  for (const ptx::Operand& operand : instruction.operands) {
    const std::string& name = operand.name;
    if (name == "%smid" || name == "%nsmid") return "it asks which multiprocessor it runs on";
    if (instruction.opcode == "call" && !name.starts_with("cudaCG") &&
        (name.starts_with("cuda") || name.starts_with("__cudaCDP")))
      return "it calls the device's runtime";
  }
  return nullptr;
}

void look_for_obstacles(const ptx::Function& function, Traits& traits) {
  for (const ptx::Statement& statement : function.body) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    if (const char* obstacle = instruction != nullptr ? obstacle_in(*instruction) : nullptr)
      traits.obstacle = obstacle;
  }
}

void look_at_access(const cpu::Op& op, const cpu::Features& features, Traits& traits) {
  traits.signals |= op.code == cpu::Code::fence && op.covers_host;
  if (op.space != cpu::Space::global && op.space != cpu::Space::generic) return;
  traits.signals |= op.covers_host && (op.code == cpu::Code::store || op.code == cpu::Code::atomic);
  if (!op.is_strong_read() || op.discards_result || op.is_reduction) return;
  traits.draws = true;
  traits.listens |= op.reads_flag || (op.may_poll && (op.code == cpu::Code::load || features.fine_order));
}

}  // namespace

Traits traits_of(const cpu::Kernel& kernel) {
  Traits traits{.is_steered_by_data = is_steered_by_data(*kernel.entry->function)};
  std::set<const cpu::Routine*> routines;
  gather_routines(*kernel.entry, routines);
  for (const cpu::Routine* routine : routines) {
    look_for_obstacles(*routine->function, traits);
    for (const cpu::Op& op : routine->ops) look_at_access(op, kernel.features, traits);
  }
  if (kernel.features.indirect_calls) {
    for (const ptx::Item& item : kernel.entry->module->items) {
      const auto* function = std::get_if<ptx::Function>(&item);
      if (function != nullptr && !function->is_kernel) look_for_obstacles(*function, traits);
    }
    traits.draws |= kernel.features.sees_schedule;
    traits.listens |= kernel.features.sees_schedule;
    traits.signals |= kernel.features.strong_sorts != 0;
  }
  traits.is_librarys = findings::is_library_code({kernel.info.name, {}});
  if (traits.is_librarys) traits.listens = traits.signals = false;
  return traits;
}

}  // namespace heisen::mirror
