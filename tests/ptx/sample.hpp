#pragma once

#include <string_view>

/// A module with every construct that the parser knows, and instructions that nothing here does.
inline constexpr std::string_view sample_ptx = R"(
.version 8.3
.target sm_90a
.address_size 64
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.extern .shared .align 16 .b8 dynamic[];
.global .align 1 .b8 $str[3] = {104, 105};
.visible .global .attribute(.managed) .align 8 .u64 pointer = generic($str)+1;
.const .s32 grid[2][3] = {{1}, {-2, 3, 4}};
.global .u8 packed[] = {0xFF(generic($str)), 0xFF00($str+2), 7};
.func (.reg .b32 y) twice(.reg .b32 x) { add.s32 y, x, x; ret; }
.visible .entry kernel(.param .u64 .ptr .global .align 8 p, .param .align 4 .b8 s[12])
.maxntid 256, 1, 1
.pragma "nounroll";
{
  .reg .pred %p<3>;
  .reg .b32 %r<9>, plain;  /* two names */
  .reg .b64 %rd<3>;
  .reg .f32 %f<5>;
  .reg .f64 d;
  .loc 1 10 3
  ld.param.u64 %rd1, [p];
  .loc 2 20 5, function_name $L__info_string0, inlined_at 1 10 3
  .loc 2 30 7, function_name $L__info_string0+1, inlined_at 2 20 5
  .pragma "used_bytes_mask 15";
  ld.shared::cta.v2.u32 {%r1, _}, [dynamic+-4*2];
  mov.u32 %r2, %tid.x;
  mov.f32 %f1, 0f3F800000;
  mov.f64 d, -1.5e-3;
  add.s32 %r3, %r2, (1 << 4) - 0x1U;
  { .reg .pred q; shfl.sync.up.b32 plain|q, %r1, 1, 0, -1; @!q bra $done; }
  setp.lt.and.s32 %p1, %r1, %r2, !%p2;
  tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f1, %f2}];
  cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd1, {%r2}], [%r3];
  wgmma.fence.sync.aligned;
  call.uni (%r4), twice, (%r1);
  mov.u64 %rd2, twice;
  prototype: .callprototype (.reg .b32 _) _ (.reg .b32 _);
  call (%r5), %rd2, (%r1), prototype;
  table: .branchtargets $done, $other;
  brx.idx %r1, table;
$other:
$done:
  ret;
}
.file 1 "/home/caf\303\251 \"x\"/a.cu"
.file 2 "b.cuh", 0, 0
.section .debug_str { $L__info_string0: .b8 102,103,0 }
)";
