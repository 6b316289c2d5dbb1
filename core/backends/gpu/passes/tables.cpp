#include "backends/gpu/passes/tables.hpp"

#include <algorithm>

#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {

void Table::add_to(Twin& twin) const {
  if (std::ranges::count(twin.variables, name, &ptx::Variable::name) != 0) return;
  twin.variables.push_back({.space = ptx::Space::global,
                            .type = "b8",
                            .name = name,
                            .alignment = 16,
                            .extents = {std::uint64_t{entry_bytes} << index_bits}});
}

std::string Table::find(std::string_view into, std::string_view key) const {
  return fmt::format(R"(
    mul.lo.u32 %hl_t7, {1}, 0x9E3779B1;
    shr.u32 %hl_t7, %hl_t7, {2};
    mov.u64 {0}, {3};
    mad.wide.u32 {0}, %hl_t7, {4}, {0};)",
                     into, key, 32 - index_bits, name, entry_bytes);
}

std::string block_key(std::string_view into) {
  return fmt::format(
      "mov.u64 %hl_d3, %gridid; cvt.u32.u64 {0}, %hl_d3; mad.lo.u32 {0}, {0}, 0x85EBCA6B, %hl_block_seed;",
      into);
}

}  // namespace heisen::gpu
