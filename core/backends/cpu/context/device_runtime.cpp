#include "backends/cpu/context/device_runtime.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/context/grid_barrier.hpp"
#include "backends/cpu/device/code/runtime_calls.hpp"

namespace heisen::context {
namespace {

// One thread for each byte, so that the checks see a copy as they see any kernel. {1} turns `from` into the
// byte.
constexpr const char* transfer_kernel_ptx = R"(
.visible .entry {0}(.param .u64 target, .param .u64 target_pitch, .param .u64 source, .param .u64 source_pitch,
                    .param .u64 width) {{
  .reg .pred beyond;
  .reg .b16 byte;
  .reg .b64 column, row, to, from, term;
  cvt.u64.u32 column, %tid.x;
  mad.wide.u32 column, %ctaid.x, %ntid.x, column;
  cvt.u64.u32 row, %ctaid.y;
  ld.param.u64 term, [width];
  setp.ge.u64 beyond, column, term;
  @beyond ret;
  ld.param.u64 from, [source];
  {1}
  ld.param.u64 to, [target];
  ld.param.u64 term, [target_pitch];
  mad.lo.u64 to, row, term, to;
  add.u64 to, to, column;
  st.global.u8 [to], byte;
}}
)";

constexpr const char* load_of_source_byte = R"(
  ld.param.u64 term, [source_pitch];
  mad.lo.u64 from, row, term, from;
  add.u64 from, from, column;
  ld.global.u8 byte, [from];
)";

bool declares(const std::vector<ptx::Module>& units, std::string_view prefix) {
  return std::ranges::any_of(units, [&](const ptx::Module& unit) {
    return std::ranges::any_of(unit.items, [&](const ptx::Item& item) {
      const auto* function = std::get_if<ptx::Function>(&item);
      return function != nullptr && !function->has_body && function->name.starts_with(prefix);
    });
  });
}

}  // namespace

bool is_toolkit_device_runtime(std::string_view text) {
  return text.find("__cuda_syscall_cnpv2") != std::string_view::npos;
}

void supply_device_runtime(std::vector<ptx::Module>& units) {
  for (ptx::Module& unit : units) supply_grid_barrier(unit);
  if (declares(units, "cudaCG")) units.push_back(grid_barrier_unit());
  if (!declares(units, std::string(cpu::runtime_call_prefix) + "Mem")) return;
  units.push_back(ptx::parse(
      ".version 7.0 .target sm_75 .address_size 64" +
      fmt::format(fmt::runtime(transfer_kernel_ptx), cpu::copy_kernel, load_of_source_byte) +
      fmt::format(fmt::runtime(transfer_kernel_ptx), cpu::fill_kernel, "cvt.u16.u64 byte, from;")));
}

}  // namespace heisen::context
