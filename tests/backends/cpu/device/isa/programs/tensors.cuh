// Tensor copies, bulk reductions, and what cuTensorMapEncodeTiled refuses.
#pragma once

#include "../../../detectors/rules/hopper.cuh"
#include "digests.cuh"

constexpr unsigned tensor_words = 8192, tile_words = 2048;

enum class Move { load, store, add, min, max, bit_and, bit_or, bit_xor, inc, dec };
constexpr const char* move_names[] = {"load", "store", "add", "min", "max", "and", "or", "xor", "inc", "dec"};

struct Corner {
  int at[5];
};

#define COPY_BOX(before, after)                                        \
  if (dimensions == 1) COPY_IN(before, "1d", "%3", after);             \
  if (dimensions == 2) COPY_IN(before, "2d", "%3, %4", after);         \
  if (dimensions == 3) COPY_IN(before, "3d", "%3, %4, %5", after);     \
  if (dimensions == 4) COPY_IN(before, "4d", "%3, %4, %5, %6", after); \
  if (dimensions == 5) COPY_IN(before, "5d", "%3, %4, %5, %6, %7", after)
#define COPY_IN(before, rank, coordinates, after)                                                            \
  asm volatile(before "." rank after(coordinates)::"l"(&map), "r"(box), "r"(shared_address(&full)),          \
               "r"(corner.at[0]), "r"(corner.at[1]), "r"(corner.at[2]), "r"(corner.at[3]), "r"(corner.at[4]) \
               : "memory")
#define TO_SHARED(at) ".shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%0, {" at "}], [%2];"
#define TO_GLOBAL(at) ".global.shared::cta.bulk_group [%0, {" at "}], [%1];"
#define REDUCE_BOX(name, text) \
  if (move == Move::name) COPY_IN("cp.reduce.async.bulk.tensor." text, "2d", "%3, %4", TO_GLOBAL)

/// The box starts one line into the swizzle's pattern.
__global__ void move_box(const __grid_constant__ CUtensorMap map, unsigned dimensions, Corner corner,
                         Move move, unsigned bytes, u32* words) {
  __shared__ alignas(1024) u32 tile[tile_words];
  __shared__ Mbarrier full;
  for (unsigned index = threadIdx.x; index < tile_words; index += blockDim.x) tile[index] = words[index];
  if (threadIdx.x == 0) full.init(1);
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned box = shared_address(tile + 32);
    if (move == Move::load) {
      full.expect(bytes);
      COPY_BOX("cp.async.bulk.tensor", TO_SHARED);
      full.wait(0);
    } else if (move == Move::store) {
      COPY_BOX("cp.async.bulk.tensor", TO_GLOBAL);
    }
    REDUCE_BOX(add, "add");
    REDUCE_BOX(min, "min");
    REDUCE_BOX(max, "max");
    REDUCE_BOX(inc, "inc");
    REDUCE_BOX(dec, "dec");
    REDUCE_BOX(bit_and, "and");
    REDUCE_BOX(bit_or, "or");
    REDUCE_BOX(bit_xor, "xor");
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  }
  __syncthreads();
  for (unsigned index = threadIdx.x; index < tile_words; index += blockDim.x) words[index] = tile[index];
}

struct ElementType {
  const char* name;
  Format format;
};
/// By CUtensorMapDataType.
constexpr ElementType element_types[] = {
    {"u8", {0, 7}},           {"u16", {0, 15}},       {"u32", {0, 31}},         {"s32", {0, 31}},
    {"u64", {0, 63}},         {"s64", {0, 63}},       {"f16", format::f16},     {"f32", format::f32},
    {"f64", format::f64},     {"bf16", format::bf16}, {"f32.ftz", format::f32}, {"tf32", format::f32},
    {"tf32.ftz", format::f32}};

inline void print_move(const std::string& name, Move move, Tensor tensor, Corner corner,
                       Spread spread = Spread::any_bits) {
  const ElementType type = element_types[tensor.type];
  const std::string title = move_names[static_cast<int>(move)] + (" " + name) + ", " + type.name + ", " +
                            spread_names[static_cast<int>(spread)];
  Draws draws(title);
  const OnDevice global(draws.numbers(tensor_words, type.format, spread)),
      shared(draws.numbers(tile_words, type.format, spread));
  tensor.start = global.data();
  unsigned bytes = tensor.box[0] * type.format.bits() / 8;
  for (unsigned axis = 1; axis < tensor.dimensions; ++axis)
    bytes *= (tensor.box[axis] + tensor.steps[axis] - 1) / tensor.steps[axis];
  CUtensorMap map;
  require(static_cast<cudaError_t>(tensor.encode(map)));
  move_box<<<1, 128>>>(map, tensor.dimensions, corner, move, bytes, shared.data());
  (move == Move::load ? shared : global).print_as(title);
}

/// 20 rows of 256 bytes, of which the tensor has `width` elements.
inline Tensor matrix_of(int type, unsigned width, unsigned box_bytes, int swizzle = 0) {
  return {.type = static_cast<CUtensorMapDataType>(type),
          .sizes = {width, 20},
          .strides = {256},
          .box = {box_bytes * 8 / element_types[type].format.bits(), 8},
          .swizzle = static_cast<CUtensorMapSwizzle>(swizzle)};
}

inline void print_shapes(Move move) {
  constexpr int words = CU_TENSOR_MAP_DATA_TYPE_INT32;
  for (int swizzle = 0; swizzle <= CU_TENSOR_MAP_SWIZZLE_128B; ++swizzle) {
    for (unsigned bytes = 16; bytes <= (swizzle == 0 ? 48 : 16U << swizzle); bytes += bytes < 64 ? 16 : 64) {
      const Tensor tensor = matrix_of(words, 40, bytes, swizzle);
      const std::string name = std::to_string(bytes) + " bytes with swizzle " + std::to_string(swizzle);
      print_move(name + " inside", move, tensor, {4, 3});
      print_move(name + " at the end", move, tensor, {32, 15});
      if (move == Move::load) print_move(name + " before the start", move, tensor, {-4, -2});
    }
  }
  print_move("outside", move, matrix_of(words, 40, 32), {48, 3});
  for (const int type : {CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                         CU_TENSOR_MAP_DATA_TYPE_INT32, CU_TENSOR_MAP_DATA_TYPE_UINT64}) {
    for (const unsigned width : {1, 19, 22}) {
      print_move("rows of " + std::to_string(width), move, matrix_of(type, width, 208), {0, 15});
    }
  }
  for (unsigned dimensions = 1; dimensions <= 5; ++dimensions) {
    Tensor tensor{.dimensions = dimensions,
                  .sizes = {14, 5, 4, 3, 3},
                  .strides = {64, 400, 2000, 6400},
                  .box = {8, 4, 3, 2, 2}};
    const std::string name = std::to_string(dimensions) + " dimensions";
    print_move(name, move, tensor, {8, 2, 0, 1, 2});
    tensor.steps[1] = 3, tensor.steps[2] = 2, tensor.steps[4] = 2;
    print_move(name + " with steps", move, tensor, {4, 1, 1, 0, 1});
  }
}

inline void print_tensor_copies() {
  print_shapes(Move::load);
  print_shapes(Move::store);
  for (int type = 0; type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ; ++type) {
    const Format format = element_types[type].format;
    Tensor tensor = matrix_of(type, 19, 128);
    if (format.exponent_bits != 0) tensor.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
    const bool is_float = format.exponent_bits != 0;
    std::vector<Move> moves{Move::load, Move::store};
    if (is_float || (format.bits() >= 32 && type != CU_TENSOR_MAP_DATA_TYPE_INT64))
      moves.push_back(Move::add);
    if (is_float ? format.bits() == 16 : format.bits() >= 32)
      moves.insert(moves.end(), {Move::min, Move::max});
    if (type == CU_TENSOR_MAP_DATA_TYPE_UINT32 || type == CU_TENSOR_MAP_DATA_TYPE_UINT64)
      moves.insert(moves.end(), {Move::bit_and, Move::bit_or, Move::bit_xor});
    if (type == CU_TENSOR_MAP_DATA_TYPE_UINT32) moves.insert(moves.end(), {Move::inc, Move::dec});
    for (const Move move : moves) {
      print_move("elements", move, tensor, {0, 14});
      if (!is_float) continue;
      for (const Spread spread : {Spread::near_one, Spread::tiny, Spread::sparse_edges})
        print_move("elements", move, tensor, {0, 14}, spread);
    }
  }
}

#define REDUCE_RUN(form, type)                                                                            \
  print_reduction(form, type, [] __device__(u32* to, unsigned from) {                                     \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." form " [%0], [%1], %2;" ::"l"(to), \
                 "r"(from), "n"(4 * tile_words)                                                           \
                 : "memory");                                                                             \
  })

template <class Form>
__global__ void reduce_run(Form form, u32* to, const u32* from) {
  __shared__ alignas(16) u32 tile[tile_words];
  for (unsigned index = threadIdx.x; index < tile_words; index += blockDim.x) tile[index] = from[index];
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) form(to, shared_address(tile));
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

template <class Form>
void print_reduction(const std::string& name, Format format, Form form) {
  for (const Spread spread : {Spread::any_bits, Spread::tiny, Spread::sparse_edges}) {
    const std::string title = "cp.reduce." + name + ", " + spread_names[static_cast<int>(spread)];
    Draws draws(title);
    const OnDevice to(draws.numbers(tile_words, format, spread)),
        from(draws.numbers(tile_words, format, spread));
    reduce_run<<<1, 128>>>(form, to.data(), from.data());
    to.print_as(title);
  }
}

inline void print_bulk_reductions() {
  REDUCE_RUN("add.f32", format::f32);
  REDUCE_RUN("add.f64", format::f64);
  REDUCE_RUN("add.noftz.f16", format::f16);
  REDUCE_RUN("add.noftz.bf16", format::bf16);
  REDUCE_RUN("min.f16", format::f16);
  REDUCE_RUN("max.bf16", format::bf16);
  REDUCE_RUN("add.u64", format::f64);
  REDUCE_RUN("min.s32", format::f32);
  REDUCE_RUN("max.u64", format::f64);
  REDUCE_RUN("xor.b32", format::f32);
  REDUCE_RUN("inc.u32", format::f32);
  REDUCE_RUN("dec.u32", format::f32);
}

#define TRY_MAP(...)                                                            \
  {                                                                             \
    Tensor t = valid;                                                           \
    __VA_ARGS__;                                                                \
    std::printf("%s: %d\n", #__VA_ARGS__, static_cast<int>(t.encode(maps[0]))); \
  }

#define TRY_MAPS(first, last, ...)                  \
  for (int value = first; value <= last; ++value) { \
    std::printf("value = %d, ", value);             \
    TRY_MAP(__VA_ARGS__);                           \
  }

inline void print_refusals() {
  const OnDevice memory{Words(tensor_words)};
  auto* const start = reinterpret_cast<char*>(memory.data());
  const Tensor valid{
      .start = start, .sizes = {64, 8, 2, 2, 2}, .strides = {256, 2048, 4096, 8192}, .box = {8, 4, 1, 1, 1}};
  CUtensorMap maps[2];
  TRY_MAPS(0, 6, t.dimensions = value);
  TRY_MAPS(12, 16, t.type = CUtensorMapDataType(value));
  TRY_MAPS(1, 7, t.swizzle = CUtensorMapSwizzle(value));
  TRY_MAPS(0, 12, t.box[0] = 16, t.type = CUtensorMapDataType(value), t.fill = CUtensorMapFloatOOBfill(1));
  TRY_MAP(t.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, t.fill = CUtensorMapFloatOOBfill(2));
  TRY_MAP(t.start = nullptr);
  TRY_MAP(t.start = start + 8);
  TRY_MAP(t.start = start + 16);
  TRY_MAP(t.start = maps);
  TRY_MAP(t.start = start + 16, t.swizzle = CU_TENSOR_MAP_SWIZZLE_128B);
  TRY_MAP(t.start = reinterpret_cast<void*>(1ULL << 56));
  TRY_MAP(t.start = reinterpret_cast<void*>(1ULL << 57));
  TRY_MAP(t.sizes[0] = 0);
  TRY_MAP(t.sizes[1] = 0);
  TRY_MAP(t.sizes[2] = 0);
  TRY_MAP(t.sizes[0] = 3);
  TRY_MAP(t.sizes[1] = 1ULL << 32);
  TRY_MAP(t.sizes[1] = (1ULL << 32) + 1);
  TRY_MAP(t.sizes[0] = 1ULL << 32);
  TRY_MAP(t.strides[0] = 0);
  TRY_MAP(t.strides[0] = 16);
  TRY_MAP(t.strides[0] = 264);
  TRY_MAP(t.strides[0] = 264, t.sizes[1] = 1);
  TRY_MAP(t.strides[0] = 264, t.dimensions = 1);
  TRY_MAP(t.strides[0] = (1ULL << 40) - 16);
  TRY_MAP(t.strides[0] = 1ULL << 40);
  TRY_MAP(t.dimensions = 3, t.strides[1] = 256);
  TRY_MAP(t.box[0] = 0);
  TRY_MAP(t.box[1] = 0);
  TRY_MAP(t.box[0] = 2);
  TRY_MAP(t.box[0] = 6);
  TRY_MAP(t.box[0] = 256);
  TRY_MAP(t.box[0] = 260);
  TRY_MAP(t.box[1] = 256);
  TRY_MAP(t.box[1] = 257);
  TRY_MAPS(227, 229, t.box[0] = 256, t.box[1] = value);
  TRY_MAPS(228, 230, t.dimensions = 3, t.box[0] = 256, t.box[1] = value, t.box[2] = t.steps[1] = 2);
  TRY_MAP(t.box[0] = 256, t.box[1] = 256, t.steps[1] = 2);
  TRY_MAP(t.box[0] = 256, t.box[1] = 256, t.steps[0] = 2);
  TRY_MAP(t.dimensions = 3, t.box[0] = t.box[1] = t.box[2] = 256);
  TRY_MAP(t.box[0] = 12, t.swizzle = CU_TENSOR_MAP_SWIZZLE_32B);
  TRY_MAP(t.box[0] = 12, t.swizzle = CU_TENSOR_MAP_SWIZZLE_64B);
  TRY_MAP(t.box[0] = 20, t.swizzle = CU_TENSOR_MAP_SWIZZLE_64B);
  TRY_MAP(t.box[0] = 36, t.swizzle = CU_TENSOR_MAP_SWIZZLE_128B);
  TRY_MAP(t.steps[0] = 0);
  TRY_MAP(t.steps[0] = 2);
  TRY_MAP(t.steps[0] = 8);
  TRY_MAP(t.steps[0] = 9);
  TRY_MAP(t.steps[1] = 0);
  TRY_MAP(t.steps[1] = 8);
  TRY_MAP(t.steps[1] = 9);
  for (const int offset : {8, 32, 64}) {
    auto* const moved = reinterpret_cast<CUtensorMap*>(reinterpret_cast<char*>(maps) + offset);
    std::printf("a map at byte %d: %d\n", offset, static_cast<int>(valid.encode(*moved)));
  }
}
