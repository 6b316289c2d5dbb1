#include "backends/gpu/passes/places.hpp"

#include <optional>

#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

std::optional<Place::Role> role_of_copy(const ptx::Instruction& copy) {
  using enum Place::Role;
  if (copy.has("wait_group") || copy.has("wait_all")) return copy.has("bulk") ? bulk_wait : copy_wait;
  if (!copy.has("bulk") || copy.has("prefetch") || copy.has("commit_group")) return std::nullopt;
  if (copy.has("bulk_group")) return copy.has("reduce") ? bulk_reduction : bulk_store;
  return copy.has("global") ? bulk_load : bulk_send;
}

std::optional<Place::Role> role_of_place(const ptx::Instruction& instruction) {
  using enum Place::Role;
  const std::string& opcode = instruction.opcode;
  if (opcode == "cp") return role_of_copy(instruction);
  if (opcode == "wgmma" && instruction.has("mma_async")) return product;
  if (opcode == "wgmma" && instruction.has("wait_group")) return product_wait;
  if (opcode == "ldmatrix" || (opcode == "wmma" && instruction.has("load"))) return matrix_load;
  if (opcode == "stmatrix" || (opcode == "wmma" && instruction.has("store"))) return matrix_store;
  if (opcode == "griddepcontrol" && instruction.has("launch_dependents")) return trigger;
  if (address_operand(instruction) == nullptr) return std::nullopt;
  if (instruction.has("shared::cluster") || instruction.has("async"))
    return opcode == "ld" ? remote_load : remote_store;
  return std::nullopt;
}

Act act_of(Place::Role role) {
  using enum Place::Role;
  switch (role) {
    case copy_wait:
    case bulk_wait:
    case product_wait: return Act::wait;
    case bulk_load:
    case bulk_send: return Act::async_write;
    case bulk_store:
    case bulk_reduction:
    case product: return Act::async_read;
    case matrix_load:
    case remote_load: return Act::read;
    case matrix_store:
    case remote_store: return Act::write;
    case trigger: break;
  }
  return Act::launch;
}

}  // namespace

std::vector<Place> find_places(Twin& twin, const Routine& routine) {
  std::vector<Place> places;
  for (std::size_t at = 0; at < routine.size(); ++at) {
    const ptx::Instruction* instruction = routine.instruction(at);
    const std::optional<Place::Role> role =
        instruction != nullptr ? role_of_place(*instruction) : std::nullopt;
    if (!role) continue;
    places.push_back({at, twin.result.sites.size(), *role});
    twin.result.sites.push_back({.frames = routine.frames(at), .act = act_of(*role)});
  }
  return places;
}

}  // namespace heisen::gpu
