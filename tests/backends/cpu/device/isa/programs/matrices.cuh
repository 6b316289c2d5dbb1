// ldmatrix, stmatrix, movmatrix, mma, wmma and wgmma, on drawn numbers.
#pragma once

#include "digests.cuh"

/// Each warp has a slab of each matrix, and each lane 128 bytes of that slab.
constexpr unsigned slab_words = 1024, matrix_warps = 4, matrix_words = matrix_warps * slab_words;

struct Matrices {
  const u32 *a, *b, *c;
  u32* d;
};

#define R1(x) "{" #x "0}"
#define R2(x) "{" #x "0, " #x "1}"
#define R4(x) "{" #x "0, " #x "1, " #x "2, " #x "3}"
#define HIGH4(x) "{" #x "4, " #x "5, " #x "6, " #x "7}"
#define R8(x) "{" #x "0, " #x "1, " #x "2, " #x "3, " #x "4, " #x "5, " #x "6, " #x "7}"
#define LOAD_32(x, from) "ld.v4.b32 " R4(x) ", [" from "]; ld.v4.b32 " HIGH4(x) ", [" from "+16];"
#define STORE_32(x, to) "st.v4.b32 [" to "], " R4(x) "; st.v4.b32 [" to "+16], " HIGH4(x) ";"
#define LOAD_64(x, from)                                                                                  \
  "ld.v2.b64 " R2(x) ", [" from "]; ld.v2.b64 {" #x "2, " #x "3}, [" from "+16]; ld.v2.b64 {" #x "4, " #x \
                     "5}, [" from "+32]; ld.v2.b64 {" #x "6, " #x "7}, [" from "+48];"
#define STORE_64(x, to) "st.v2.b64 [" to "], " R2(x) "; st.v2.b64 [" to "+16], {" #x "2, " #x "3};"

/// The text finds the lane's own words of each matrix in a0 to c7, and leaves its answer in c0 to c7. It has
/// the warp's slabs as %4 to %7, and `extra` as %8 and %9.
#define RUN_TEXT(bits, text, ...)                                                                  \
  {                                                                                                \
    const unsigned own = threadIdx.x * 32, slab = threadIdx.x / 32 * slab_words;                   \
    asm volatile("{ .reg .b" #bits " a<8>, b<8>, c<8>;" LOAD_##bits(a, "%0") LOAD_##bits(b, "%1")  \
                     LOAD_##bits(c, "%2") text "}" ::"l"(m.a + own),                               \
                 "l"(m.b + own), "l"(m.c + own), "l"(m.d + own), "l"(m.a + slab), "l"(m.b + slab), \
                 "l"(m.c + slab), "l"(m.d + slab) __VA_OPT__(, ) __VA_ARGS__                       \
                 : "memory");                                                                      \
  }

template <class Form>
__global__ void run_form(Form form, Matrices matrices) {
  form(matrices);
}

/// With a format of the sums that has no exponent, the spreads that mean nothing to integers are left out.
template <class Form>
void print_product(const std::string& name, Format a, Format b, Format c, Form form) {
  for (int index = 0; index <= static_cast<int>(Spread::any_bits); ++index) {
    const auto spread = static_cast<Spread>(index);
    if (c.exponent_bits == 0 && spread != Spread::huge && spread != Spread::any_bits) continue;
    const std::string title = name + ", " + spread_names[index];
    Draws draws(title);
    const OnDevice left(draws.numbers(matrix_words, a, spread, true)),
        right(draws.numbers(matrix_words, b, spread, true)), addends(draws.numbers(matrix_words, c, spread)),
        sums{Words(matrix_words)};
    run_form<<<1, 32 * matrix_warps>>>(form, {left.data(), right.data(), addends.data(), sums.data()});
    sums.print_as(title);
  }
}

/// Every half of the input is its own index.
template <class Form>
void print_movement(const std::string& name, Form form) {
  Words counting(matrix_words);
  for (u32 index = 0; index < matrix_words; ++index) counting[index] = (2 * index + 1) << 16 | 2 * index;
  const OnDevice given(counting), moved{Words(matrix_words)};
  run_form<<<1, 32 * matrix_warps>>>(form, {given.data(), given.data(), given.data(), moved.data()});
  moved.print_as(name);
}

/// Stages A and then B in shared memory, and returns its address.
__device__ __noinline__ inline u32* stage_factors(const Matrices& m) {
  __shared__ alignas(1024) u32 staged[2 * matrix_words];
  for (unsigned index = threadIdx.x; index < matrix_words; index += blockDim.x)
    staged[index] = m.a[index], staged[matrix_words + index] = m.b[index];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  return staged;
}

/// The rows that the lanes give lie in no order.
__device__ inline u32 row_in(const u32* staged) {
  return __cvta_generic_to_shared(staged + threadIdx.x * 37 % 128 * 12);
}

#define LDMATRIX(form, R)                                                                               \
  print_movement("ldmatrix." form, [] __device__(Matrices m) {                                          \
    const u32 row = row_in(stage_factors(m));                                                           \
    RUN_TEXT(32, "ldmatrix.sync.aligned.m8n8." form ".shared.b16 " R(c) ", [%8];" STORE_32(c, "%3"),    \
             "r"(row))                                                                                  \
  });                                                                                                   \
  print_movement("stmatrix." form, [] __device__(Matrices m) {                                          \
    const u32* staged = stage_factors(m);                                                               \
    RUN_TEXT(32, "stmatrix.sync.aligned.m8n8." form ".shared.b16 [%8], " R(c) ";", "r"(row_in(staged))) \
    __syncthreads();                                                                                    \
    for (unsigned index = threadIdx.x; index < matrix_words; index += blockDim.x)                       \
        m.d[index] = staged[index];                                                                     \
  })

#define FRAGMENT(form, bits, R)                                                                 \
  print_movement("wmma.load." form, [] __device__(Matrices m) {                                 \
    RUN_TEXT(bits, "wmma.load." form ".sync.aligned " R(c) ", [%4], 32;" STORE_##bits(c, "%3")) \
  });
#define FRAGMENTS(shape, type, bits, A, B)    \
  FRAGMENT("a.row." shape "." type, bits, A); \
  FRAGMENT("a.col." shape "." type, bits, A); \
  FRAGMENT("b.row." shape "." type, bits, B); \
  FRAGMENT("b.col." shape "." type, bits, B)
#define SUM_FRAGMENTS(shape, type, bits, C)   \
  FRAGMENT("c.row." shape "." type, bits, C); \
  FRAGMENT("c.col." shape "." type, bits, C)

inline void print_movements() {
  LDMATRIX("x1", R1);
  LDMATRIX("x2", R2);
  LDMATRIX("x4", R4);
  LDMATRIX("x1.trans", R1);
  LDMATRIX("x2.trans", R2);
  LDMATRIX("x4.trans", R4);
  print_movement("movmatrix", [] __device__(Matrices m) {
    RUN_TEXT(32, "movmatrix.sync.aligned.m8n8.trans.b16 c0, a1;" STORE_32(c, "%3"));
  });
  FRAGMENTS("m16n16k16", "f16", 32, R8, R8);
  FRAGMENTS("m32n8k16", "f16", 32, R8, R8);
  FRAGMENTS("m8n32k16", "f16", 32, R8, R8);
  FRAGMENTS("m16n16k16", "bf16", 32, R4, R4);
  FRAGMENTS("m32n8k16", "bf16", 32, R8, R2);
  FRAGMENTS("m8n32k16", "bf16", 32, R2, R8);
  FRAGMENTS("m16n16k16", "s8", 32, R2, R2);
  FRAGMENTS("m32n8k16", "s8", 32, R4, R1);
  FRAGMENTS("m8n32k16", "u8", 32, R1, R4);
  FRAGMENTS("m16n16k8", "tf32", 32, R4, R4);
  FRAGMENTS("m8n8k4", "f64", 64, R1, R1);
  SUM_FRAGMENTS("m16n16k16", "f32", 32, R8);
  SUM_FRAGMENTS("m32n8k16", "f32", 32, R8);
  SUM_FRAGMENTS("m8n32k16", "f32", 32, R8);
  SUM_FRAGMENTS("m16n16k16", "f16", 32, R4);
  SUM_FRAGMENTS("m32n8k16", "f16", 32, R4);
  SUM_FRAGMENTS("m8n32k16", "f16", 32, R4);
  SUM_FRAGMENTS("m16n16k16", "s32", 32, R8);
  SUM_FRAGMENTS("m32n8k16", "s32", 32, R8);
  SUM_FRAGMENTS("m8n32k16", "s32", 32, R8);
  SUM_FRAGMENTS("m16n16k8", "f32", 32, R8);
  SUM_FRAGMENTS("m8n8k4", "f64", 64, R2);
}

#define MMA(shape, c_type, a_type, b_type, bits, C, A, B)                                                    \
  print_product("mma." shape "." #c_type "." #a_type "." #b_type, format::a_type, format::b_type,            \
                format::c_type, [] __device__(Matrices m) {                                                  \
                  RUN_TEXT(bits,                                                                             \
                           "mma.sync.aligned.row.col." shape "." #c_type "." #a_type "." #b_type "." #c_type \
                           " " C(c) ", " A(a) ", " B(b) ", " C(c) ";" STORE_##bits(c, "%3"))                 \
                })

inline void print_mma() {
  MMA("m16n8k16", f32, f16, f16, 32, R4, R4, R2);
  MMA("m16n8k8", f32, f16, f16, 32, R4, R2, R1);
  MMA("m16n8k16", f16, f16, f16, 32, R2, R4, R2);
  MMA("m16n8k8", f16, f16, f16, 32, R2, R2, R1);
  MMA("m16n8k16", f32, bf16, bf16, 32, R4, R4, R2);
  MMA("m16n8k8", f32, bf16, bf16, 32, R4, R2, R1);
  MMA("m16n8k8", f32, tf32, tf32, 32, R4, R4, R2);
  MMA("m16n8k4", f32, tf32, tf32, 32, R4, R2, R1);
  MMA("m16n8k32", f32, e4m3, e4m3, 32, R4, R4, R2);
  MMA("m16n8k32", f32, e5m2, e5m2, 32, R4, R4, R2);
  MMA("m16n8k32", f32, e4m3, e5m2, 32, R4, R4, R2);
  MMA("m16n8k16", f32, e5m2, e4m3, 32, R4, R2, R1);
  MMA("m16n8k32", f16, e4m3, e4m3, 32, R2, R4, R2);
  MMA("m16n8k16", f16, e4m3, e5m2, 32, R2, R2, R1);
  MMA("m8n8k16", s32, s8, u8, 32, R2, R1, R1);
  MMA("m16n8k16", s32, u8, s8, 32, R4, R2, R1);
  MMA("m16n8k32", s32, s8, s8, 32, R4, R4, R2);
  MMA("m16n8k32", s32, u8, u8, 32, R4, R4, R2);
  MMA("m8n8k16.satfinite", s32, s8, s8, 32, R2, R1, R1);
  MMA("m16n8k16.satfinite", s32, s8, u8, 32, R4, R2, R1);
  MMA("m16n8k32.satfinite", s32, s8, s8, 32, R4, R4, R2);
  MMA("m8n8k4", f64, f64, f64, 64, R2, R1, R1);
  MMA("m16n8k4", f64, f64, f64, 64, R4, R2, R1);
  MMA("m16n8k8", f64, f64, f64, 64, R4, R4, R2);
  MMA("m16n8k16", f64, f64, f64, 64, R4, R8, R4);
}

/// `types` are those that wmma.mma names. B's layout is that of the sums too.
#define WMMA(shape, a_by, b_by, types, d_type, factor, c_type, bits, D, A, B, C)                                              \
  print_product("wmma." shape "." a_by "." b_by "." types, format::factor, format::factor, format::c_type,                    \
                [] __device__(Matrices m) {                                                                                   \
                  RUN_TEXT(bits, "wmma.load.a.sync.aligned." a_by "." shape "." #factor " " A(a) ", [%4], 32;"              \
             "wmma.load.b.sync.aligned." b_by "." shape "." #factor " " B(b) ", [%5], 32;"                    \
             "wmma.load.c.sync.aligned." b_by "." shape "." #c_type " " C(c) ", [%6], 32;"                    \
             "wmma.mma.sync.aligned." a_by "." b_by "." shape "." types " " D(c) ", " A(a) ", " B(b) ", "     \
             C(c) "; wmma.store.d.sync.aligned." b_by "." shape "." #d_type " [%7], " D(c) ", 32;") \
                })

inline void print_wmma() {
  WMMA("m16n16k16", "row", "col", "f32.f32", f32, f16, f32, 32, R8, R8, R8, R8);
  WMMA("m32n8k16", "col", "row", "f32.f32", f32, f16, f32, 32, R8, R8, R8, R8);
  WMMA("m8n32k16", "row", "row", "f32.f32", f32, f16, f32, 32, R8, R8, R8, R8);
  WMMA("m16n16k16", "col", "col", "f16.f16", f16, f16, f16, 32, R4, R8, R8, R4);
  WMMA("m8n32k16", "col", "col", "f16.f16", f16, f16, f16, 32, R4, R8, R8, R4);
  WMMA("m16n16k16", "row", "row", "f16.f32", f16, f16, f32, 32, R4, R8, R8, R8);
  WMMA("m32n8k16", "row", "row", "f32.f16", f32, f16, f16, 32, R8, R8, R8, R4);
  WMMA("m16n16k16", "row", "col", "f32.bf16.bf16.f32", f32, bf16, f32, 32, R8, R4, R4, R8);
  WMMA("m8n32k16", "col", "row", "f32.bf16.bf16.f32", f32, bf16, f32, 32, R8, R2, R8, R8);
  WMMA("m16n16k8", "row", "col", "f32.tf32.tf32.f32", f32, tf32, f32, 32, R8, R4, R4, R8);
  WMMA("m16n16k16", "row", "col", "s32.s8.s8.s32", s32, s8, s32, 32, R8, R2, R2, R8);
  WMMA("m32n8k16", "col", "row", "s32.s8.s8.s32.satfinite", s32, s8, s32, 32, R8, R4, R1, R8);
  WMMA("m8n32k16", "row", "row", "s32.u8.u8.s32", s32, u8, s32, 32, R8, R1, R4, R8);
  WMMA("m8n8k4", "row", "col", "f64.f64.f64.f64", f64, f64, f64, 64, R2, R1, R1, R2);
}

/// `span` is the swizzle's, in bytes, or 16 for none. A matrix may start anywhere in its swizzle's pattern.
__device__ inline u64 descriptor_of(const u32* matrix, u64 span, u64 start, u64 base_offset) {
  const u64 mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0, leading = 2048, stride = 1024;
  return (__cvta_generic_to_shared(matrix) + start & 0x3FFFF) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 |
         base_offset << 49 | mode << 62;
}

/// A is "%8" in shared memory, or else its registers.
#define WGMMA(shape, c_type, a_type, b_type, C, A, options, span, start, base_offset)                  \
  print_product("wgmma." shape "." #c_type "." #a_type "." #b_type " " A ", " options ", span " #span  \
                " at " #start "/" #base_offset,                                                        \
                format::a_type, format::b_type, format::c_type, [] __device__(Matrices m) {            \
                  const u32* staged = stage_factors(m);                                                \
                  RUN_TEXT(32,                                                                         \
                           "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." shape "." #c_type \
                           "." #a_type "." #b_type                                                     \
                           " " C(c) ", " A ", %9, " options                                            \
                                    "; wgmma.commit_group.sync.aligned;"                               \
                                    "wgmma.wait_group.sync.aligned 0;" STORE_32(c, "%3"),              \
                           "l"(descriptor_of(staged, span, start, base_offset)),                       \
                           "l"(descriptor_of(staged + matrix_words, span, start, base_offset)))        \
                })

inline void print_wgmma() {
  WGMMA("m64n16k16", f32, f16, f16, R8, "%8", "1, 1, 1, 0, 0", 16, 0, 0);
  WGMMA("m64n16k16", f32, f16, f16, R8, "%8", "0, -1, 1, 1, 0", 32, 0, 0);
  WGMMA("m64n16k16", f32, f16, f16, R8, "%8", "1, 1, -1, 1, 1", 16, 16, 0);
  WGMMA("m64n16k16", f32, f16, f16, R8, "%8", "1, 1, 1, 0, 1", 128, 384, 3);
  WGMMA("m64n32k16", f16, f16, f16, R8, "%8", "1, 1, 1, 1, 1", 64, 0, 0);
  WGMMA("m64n32k16", f16, f16, f16, R8, R4(a), "1, -1, -1, 1", 32, 0, 0);
  WGMMA("m64n8k16", f32, bf16, bf16, R4, "%8", "1, 1, 1, 1, 1", 128, 0, 0);
  WGMMA("m64n16k16", f32, bf16, bf16, R8, R4(a), "1, 1, 1, 0", 128, 480, 0);
  WGMMA("m64n16k8", f32, tf32, tf32, R8, "%8", "1, 1, 1", 64, 32, 0);
  WGMMA("m64n16k8", f32, tf32, tf32, R8, R4(a), "1, -1, 1", 64, 128, 1);
  WGMMA("m64n16k32", f32, e4m3, e4m3, R8, "%8", "1, 1, 1", 128, 64, 0);
  WGMMA("m64n16k32", f32, e5m2, e4m3, R8, R4(a), "1, 1, -1", 32, 0, 0);
  WGMMA("m64n16k32", f32, e5m2, e5m2, R8, "%8", "0, 1, 1", 16, 0, 0);
  WGMMA("m64n32k32", f16, e4m3, e5m2, R8, "%8", "1, 1, 1", 64, 0, 0);
  WGMMA("m64n16k32", s32, s8, u8, R8, "%8", "1", 128, 0, 0);
  WGMMA("m64n16k32", s32, u8, u8, R8, R4(a), "0", 32, 128, 1);
  WGMMA("m64n16k32.satfinite", s32, s8, s8, R8, "%8", "1", 128, 640, 2);
}
