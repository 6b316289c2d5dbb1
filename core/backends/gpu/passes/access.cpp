#include "backends/gpu/passes/access.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "backends/gpu/passes/provenance.hpp"
#include "backends/gpu/passes/twin.hpp"
#include "ptx/access.hpp"

namespace heisen::gpu {
namespace {

using Role = Access::Role;
using Space = Access::Space;

/// Empty too for memory that is the thread's own, or may be another block's.
std::optional<Access> classify(const ptx::Instruction& instruction) {
  using Named = ptx::AddressSpace;
  constexpr Role roles[] = {Role::load, Role::store, Role::atomic, Role::atomic, Role::async_copy};
  ptx::Modifiers modifiers(instruction);
  const std::optional<ptx::Access> found = ptx::take_access(instruction, modifiers);
  if (!found || found->space == Named::local || found->space == Named::parameter ||
      found->space == Named::cluster_shared)
    return std::nullopt;
  const Role role = roles[static_cast<int>(found->role)];
  // ld.cv is weak, but whoever asks for a fresh value expects it to change.
  return Access{
      .role = role,
      .space = found->space == Named::global   ? Space::global
               : found->space == Named::shared ? Space::shared
                                               : Space::generic,
      .plain = role != Role::async_copy && found->ordering == ptx::Ordering::weak && !modifiers.take("cv"),
      .element_bytes = found->element_bytes,
      .elements = found->elements};
}

bool may_write_shared(const ptx::Instruction& unknown) {
  constexpr std::string_view harmless[] = {"ld", "ldmatrix", "mbarrier", "prefetch", "tex", "suld", "sust"};
  return std::ranges::count(harmless, unknown.opcode) == 0 && !unknown.has("local") && !unknown.has("param");
}

/// A generic access that names a variable or the stack frame tells without running that no other
/// thread's memory is meant, or has no register that holds its generic address.
bool is_private_or_named(const Routine& routine, std::size_t at, const ptx::Operand& address) {
  return address.name == "%SP" || routine.register_bits(at, address.name) != 64;
}

void compute_offset(Routine& routine, Access& access, const std::string& array) {
  Code& code = routine.before(access.at);
  access.offset = routine.new_register(64);
  if (access.space == Space::generic) {
    code.add("mov.u64 %hl_d0, {}; cvta.shared.u64 %hl_d0, %hl_d0;", array);
    code.add("sub.u64 {}, {}, %hl_d0;", access.offset, access.address);
  } else {
    code.add("mov.u32 %hl_t0, {}; cvt.u32.u64 %hl_t1, {};", array, access.address);
    code.add("sub.u32 %hl_t0, %hl_t1, %hl_t0; cvt.s64.s32 {}, %hl_t0;", access.offset);
  }
}

}  // namespace

const ptx::Operand* address_operand(const ptx::Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, ptx::Operand::Form::address, &ptx::Operand::form);
  return found == instruction.operands.end() ? nullptr : &*found;
}

const char* Access::space_modifier() const {
  return space == Space::global ? ".global" : space == Space::shared ? ".shared" : "";
}

void compute_address(Code& code, const Routine& routine, std::size_t at, const ptx::Operand& address,
                     const std::string& into) {
  if (address.name.empty()) {
    code.add("mov.u64 {}, {};", into, address.value);
  } else if (routine.register_bits(at, address.name) == 32) {
    code.add("add.u32 %hl_t0, {}, {}; cvt.u64.u32 {}, %hl_t0;", address.name, address.value, into);
  } else {
    code.add("mov.u64 {0}, {1}; add.u64 {0}, {0}, {2};", into, address.name, address.value);
  }
}

std::vector<Access> find_accesses(Twin& twin, Routine& routine) {
  const Provenance provenance(routine, twin.variables);
  std::vector<Access> accesses;
  std::optional<std::uint64_t> pending_mask;
  for (std::size_t at = 0; at < routine.size(); ++at) {
    if (const auto* pragma = std::get_if<ptx::Pragma>(&routine.function().body[at])) {
      if (const auto used = ptx::used_bytes_mask(*pragma)) pending_mask = used;
    }
    const ptx::Instruction* instruction = routine.instruction(at);
    if (instruction == nullptr) continue;
    const auto mask = std::exchange(pending_mask, std::nullopt);
    std::optional<Access> access = classify(*instruction);
    const ptx::Operand* address = address_operand(*instruction);
    if (address == nullptr) continue;
    if (!access) {
      twin.result.has_other_shared_writes |= may_write_shared(*instruction);
      continue;
    }
    if (access->space == Space::generic && is_private_or_named(routine, at, *address)) continue;

    access->at = at;
    access->site = twin.result.sites.size();
    access->used_bytes = mask.value_or(access->used_bytes);
    access->address = routine.new_register(64);
    compute_address(routine.before(at), routine, at, *address, access->address);
    Site site{.frames = routine.frames(at),
              .act = access->role == Role::load ? Act::read : Act::write,
              .copies = access->role == Role::async_copy,
              .shared = access->space == Space::shared,
              .global = access->space == Space::global,
              .bytes = access->bytes()};
    if (access->space != Space::global) {
      if (const auto* array = provenance.array(at, address->name, access->space == Space::generic)) {
        compute_offset(routine, *access, array->name);
        site.shared = true;
        site.array = array->name;
        site.array_bytes = array->bytes();
      }
    }
    twin.result.sites.push_back(std::move(site));
    accesses.push_back(std::move(*access));
  }
  return accesses;
}

}  // namespace heisen::gpu
