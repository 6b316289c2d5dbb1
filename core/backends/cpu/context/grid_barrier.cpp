#include "backends/cpu/context/grid_barrier.hpp"

namespace heisen::context {
namespace {

// A handle is the address of a cooperative launch's workspace, or 0. The barrier counts in the workspace's
// second word as cooperative_groups.h does, so that a kernel may use both: the blocks' additions sum to 2^31,
// and all wait for the top bit to change.
constexpr const char* grid_barrier_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .pred is_grid;
  .reg .b32 kind, high, low;
  .reg .b64 workspace;
  ld.param.u32 kind, [scope];
  setp.eq.u32 is_grid, kind, 1;
  mov.u32 high, %envreg1;
  mov.u32 low, %envreg2;
  mov.b64 workspace, {low, high};
  selp.b64 workspace, workspace, 0, is_grid;
  st.param.b64 [handle], workspace;
  ret;
}
.visible .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred p;
  .reg .b32 code, x, y, z, blocks, share, before, now;
  .reg .b64 workspace;
  ld.param.u64 workspace, [handle];
  mov.u32 code, 999;
  setp.eq.u64 p, workspace, 0;
  @p bra done;
  mov.u32 code, 0;
  barrier.sync 0;
  mov.u32 x, %tid.x;
  mov.u32 y, %tid.y;
  mov.u32 z, %tid.z;
  or.b32 x, x, y;
  or.b32 x, x, z;
  setp.ne.u32 p, x, 0;
  @p bra arrived;
  mov.u32 x, %nctaid.x;
  mov.u32 y, %nctaid.y;
  mov.u32 z, %nctaid.z;
  mul.lo.u32 blocks, x, y;
  mul.lo.u32 blocks, blocks, z;
  sub.u32 share, 0x80000001, blocks;
  mov.u32 x, %ctaid.x;
  mov.u32 y, %ctaid.y;
  mov.u32 z, %ctaid.z;
  or.b32 x, x, y;
  or.b32 x, x, z;
  setp.eq.u32 p, x, 0;
  selp.u32 share, share, 1, p;
  atom.add.release.gpu.u32 before, [workspace+4], share;
waiting:
  ld.acquire.gpu.u32 now, [workspace+4];
  xor.b32 now, now, before;
  setp.ge.s32 p, now, 0;
  @p bra waiting;
arrived:
  barrier.sync 0;
done:
  st.param.b32 [error], code;
  ret;
}
)";

}  // namespace

ptx::Module grid_barrier_unit() { return ptx::parse(grid_barrier_ptx); }

void supply_grid_barrier(ptx::Module& unit) {
  for (ptx::Item& item : unit.items) {
    auto* function = std::get_if<ptx::Function>(&item);
    if (function == nullptr || !function->has_body || !function->name.starts_with("cudaCG")) continue;
    for (ptx::Item& own : grid_barrier_unit().items) {
      auto* supplied = std::get_if<ptx::Function>(&own);
      if (supplied != nullptr && supplied->name == function->name) *function = *supplied;
    }
  }
}

}  // namespace heisen::context
