// Tensor copies. The clean rules trap on a wrong element.
#include "hopper.cuh"
#include "rule.cuh"

constexpr int width = 38, height = 20, pitch = 40, box_rows = 8;
enum Map : std::uint8_t {
  plain,
  span_32,
  span_64,
  span_128,
  strided,
  five_dimensions,
  nan_fill,
  tf32,
  too_tall,
  map_count
};

__device__ __align__(128) int tensor[height][pitch];
__constant__ CUtensorMap maps[map_count];

__host__ __device__ int element_at(int x, int y) { return 0x3F800000 + (y * pitch + x) * 0x400; }
__device__ bool is_inside(int x, int y) { return x >= 0 && x < width && y >= 0 && y < height; }
__device__ int span_of(int map) { return map == plain ? 16 : 16 << map; }
__device__ int columns_of(int map) { return map == plain ? 12 : span_of(map) / 4; }

/// The box starts three lines into the swizzle's pattern.
struct Stage {
  alignas(1024) int words[96 + 256];
  Mbarrier full;

  __device__ int* box() { return words + 96; }
  __device__ int& at(int index, int span = 16) { return words[swizzled(4 * (96 + index), span) / 4]; }
};

// rule boxes_load: clean
__global__ void boxes_load(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  for (int round = 0; round < 12; ++round) {
    const int map = round % 4, columns = columns_of(map);
    const int x = round < 4 ? 4 : round < 8 ? -4 : 32, y = round < 4 ? 3 : round < 8 ? -2 : 15;
    stage.full.expect(columns * box_rows * 4);
    LOAD_BOX(stage.box(), maps + map, x, y, &stage.full);
    stage.full.wait(round % 2);
    for (int index = 0; index < columns * box_rows; ++index) {
      const int column = x + index % columns, row = y + index / columns;
      EXPECT(stage.at(index, span_of(map)) == (is_inside(column, row) ? element_at(column, row) : 0));
    }
    fence_proxy();
  }
}

// rule boxes_of_other_shapes: clean
__global__ void boxes_of_other_shapes(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(3 * 16);
  LOAD_BOX(stage.box(), maps + strided, 8, 1, &stage.full);
  stage.full.wait(0);
  for (int index = 0; index < 12; ++index)
    EXPECT(stage.at(index) == element_at(8 + index % 4, 1 + index / 4 * 3));
  fence_proxy();

  stage.full.expect(64 * 4);
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, "
      "%5, %5, %6}], [%2];" ::"r"(shared_address(stage.box())),
      "l"(maps + five_dimensions), "r"(shared_address(&stage.full)), "r"(4), "r"(1), "r"(0), "r"(2)
      : "memory");
  stage.full.wait(1);
  for (int index = 0; index < 64; ++index)
    EXPECT(stage.at(index) == element_at(4 + index % 4 + (1 + index / 4 % 2) * 8, 8 + index / 8));
}

// rule floats_load: clean
__global__ void floats_load(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + nan_fill, -4, 0, &stage.full);
  stage.full.wait(0);
  EXPECT(stage.at(3) == 0x7FF77FF7);
  EXPECT(stage.at(5) == element_at(1, 0));
  fence_proxy();

  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + tf32, 0, 0, &stage.full);
  stage.full.wait(1);
  EXPECT(stage.at(3) == element_at(0, 0));
  EXPECT(stage.at(5) == element_at(8, 0));
  // Ties go to the even neighbour.
  EXPECT(stage.at(4) == element_at(0, 0));
  EXPECT(stage.at(12 + 4) == element_at(8, 1));
}

// rule boxes_store: clean
__global__ void boxes_store(Memory) {
  __shared__ Stage stage;
  for (int index = 0; index < 256; ++index) stage.at(index, 128) = index;
  fence_proxy();
  STORE_BOX(maps + span_128, 16, 14, stage.box());
  for (int round = 0; round < 2; ++round) {
    asm volatile(
        "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%1, %1}], [%2];" ::"l"(
            maps + span_128),
        "r"(0), "r"(shared_address(stage.box()))
        : "memory");
  }
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < pitch; ++x) {
      const int wanted = y >= 14 && x >= 16
                             ? (y - 14) * 32 + x - 16
                             : element_at(x, y) + (y < box_rows && x < 32 ? 2 * (y * 32 + x) : 0);
      // The last 16 bytes of a row are stored whole, beyond the tensor's width.
      EXPECT(tensor[y][x] == wanted);
    }
  }
}

#define ADD_FLOATS(to, from)                                                                           \
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 16;" ::"l"(to), \
               "r"(shared_address(from))                                                               \
               : "memory")

// rule reductions_of_many_blocks: global-race error
template <bool Fixed>
__global__ void reductions_of_many_blocks(Memory m) {
  __shared__ alignas(16) float terms[4];
  for (float& term : terms) term = 1.5F;
  fence_proxy();
  ADD_FLOATS(m.data, terms);  // BUG
  PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  __threadfence();
  if (atomicAdd(m.flags, 1) != (Fixed ? 3 : 0)) return;
  __threadfence();
  m.out[0] = m.data[3];  // BUG
  EXPECT(!Fixed || __int_as_float(m.out[0]) == 6);
}

// rule box_larger_than_expected: barrier-divergence error
template <bool Fixed>
__global__ void box_larger_than_expected(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * (Fixed ? box_rows : 2) * 4);
  LOAD_BOX(stage.box(), maps + plain, 0, height - 2, &stage.full);  // BUG
  stage.full.wait(0);
}

// rule box_starts_between_units: crash error
template <bool Fixed>
__global__ void box_starts_between_units(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + plain, Fixed ? 4 : 2, 0, &stage.full);  // BUG
  stage.full.wait(0);
}

// rule tile_not_aligned: misaligned-access error
template <bool Fixed>
__global__ void tile_not_aligned(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box() + (Fixed ? 32 : 16), maps + plain, 0, 0, &stage.full);  // BUG
  stage.full.wait(0);
}

// rule tensor_larger_than_its_memory: out-of-bounds error
template <bool Fixed>
__global__ void tensor_larger_than_its_memory(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + (Fixed ? plain : too_tall), 0, height - 2, &stage.full);  // BUG
  stage.full.wait(0);
}

// rule exit_with_box_in_flight: use-after-free error
template <bool Fixed>
__global__ void exit_with_box_in_flight(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + plain, 0, 0, &stage.full);  // BUG
  if (Fixed) stage.full.wait(0);
}

// rule later_load_frees_no_source: shared-race error
template <bool Fixed>
__global__ void later_load_frees_no_source(Memory) {
  __shared__ Stage stage;
  stage.full.init(1);
  for (int index = 0; index < 96; ++index) stage.words[index] = index;
  fence_proxy();
  STORE_BOX(maps + plain, 0, 8, stage.words);  // BUG
  stage.full.expect(12 * box_rows * 4);
  LOAD_BOX(stage.box(), maps + plain, 0, 0, &stage.full);
  stage.full.wait(0);
  if (Fixed) PTX("cp.async.bulk.wait_group.read 0;");
  stage.words[5] = stage.at(0);  // BUG
  PTX("cp.async.bulk.wait_group 0;");
}

// rule another_thread_saw_the_box: shared-race error
template <bool Fixed>
__global__ void another_thread_saw_the_box(Memory m) {
  __shared__ Stage stages[2];
  for (int index = 0; index < 2 && rank() == 0; ++index) stages[index].full.init(1);
  __syncthreads();
  for (int index = 0; index < 2 && rank() == 0; ++index) {
    stages[index].full.expect(12 * box_rows * 4);
    LOAD_BOX(stages[index].box(), maps + plain, 0, 0, &stages[index].full);  // BUG
  }
  if (Fixed || rank() < 32) stages[0].full.wait(0);
  stages[1].full.wait(0);
  m.out[rank()] = stages[0].at(rank());  // BUG
}

// rule whole_warp_stores_one_box: clean
__global__ void whole_warp_stores_one_box(Memory) {
  __shared__ Stage stage;
  for (int round = 0; round < 20; ++round) {
    for (int index = rank(); index < 96; index += 32) stage.words[index] = round;
    fence_proxy();
    __syncthreads();
    STORE_BOX(maps + plain, 0, 0, stage.words);
    PTX("cp.async.bulk.wait_group 0;");
    __syncthreads();
  }
  EXPECT(tensor[7][11] == 19);
}

#define REPLACE(field, value)                                                                             \
  asm volatile("tensormap.replace.tile.shared::cta.b1024." field ";" ::"r"(shared_address(&draft)), value \
               : "memory")
#define PUBLISH(map)                                                                                        \
  asm volatile(                                                                                             \
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], " \
      "128;" ::"l"(map),                                                                                    \
      "r"(shared_address(&draft))                                                                           \
      : "memory")

// rule map_made_by_the_kernel: global-race error
template <bool Fixed>
__global__ void map_made_by_the_kernel(Memory m) {
  __shared__ Stage stage;
  __shared__ alignas(128) int draft[32];
  draft[rank()] = 0;
  __syncwarp();
  if (rank() == 0) {
    REPLACE("global_address.b64 [%0], %1", "l"(tensor[2]));
    REPLACE("rank.b32 [%0], %1", "r"(1));
    REPLACE("box_dim.b32 [%0], 0, %1", "r"(8));
    REPLACE("box_dim.b32 [%0], 1, %1", "r"(8));
    REPLACE("global_dim.b32 [%0], 0, %1", "r"(8));
    REPLACE("global_dim.b32 [%0], 1, %1", "r"(7));
    REPLACE("global_stride.b64 [%0], 0, %1", "l"(std::uint64_t{8 * pitch}));
    REPLACE("element_stride.b32 [%0], 0, %1", "r"(1));
    REPLACE("element_stride.b32 [%0], 1, %1", "r"(1));
    REPLACE("elemtype.b32 [%0], %1", "n"(3));
    REPLACE("swizzle_mode.b32 [%0], %1", "n"(1));
  }
  __syncwarp();
  PUBLISH(m.data);  // BUG
  if (rank() != 0) return;
  if (Fixed) asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(m.data) : "memory");
  stage.full.init(1);
  stage.full.expect(256);
  LOAD_BOX(stage.box(), m.data, 0, 0, &stage.full);  // BUG
  stage.full.wait(0);
  for (int index = 0; index < 64; ++index)
    EXPECT(stage.at(index, 32) == (index < 56 ? element_at(index % 8, 2 + index / 8 * 2) : 0));
}

bool set_up() {
  static int values[height][pitch];
  for (int index = 0; index < height * pitch; ++index)
    values[index / pitch][index % pitch] = element_at(index % pitch, index / pitch);
  Tensor base{.sizes = {width, height}, .strides = {pitch * 4}, .box = {12, box_rows}};
  if (cudaGetSymbolAddress(&base.start, tensor) != cudaSuccess) return false;
  Tensor all[map_count];
  for (Tensor& each : all) each = base;
  for (const Map map : {span_32, span_64, span_128}) {
    all[map].swizzle = static_cast<CUtensorMapSwizzle>(map);
    all[map].box[0] = 4 << map;
  }
  all[strided].box[0] = 4;
  all[strided].steps[1] = 3;
  all[five_dimensions] = {.dimensions = 5,
                          .start = base.start,
                          .sizes = {8, 5, 2, 2, 5},
                          .strides = {32, 160, 320, 640},
                          .box = {4, 2, 2, 2, 2}};
  all[nan_fill].type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  all[nan_fill].fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
  all[tf32].type = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  all[too_tall].sizes[1] = height + 1;
  CUtensorMap encoded[map_count];
  for (int map = 0; map < map_count; ++map) {
    if (all[map].encode(encoded[map]) != CUDA_SUCCESS) return false;
  }
  return cudaMemcpyToSymbol(tensor, values, sizeof values) == cudaSuccess &&
         cudaMemcpyToSymbol(maps, encoded, sizeof encoded) == cudaSuccess;
}

int main(int argc, char** argv) {
  if (!set_up()) return 2;
  return run_rule(
      argc, argv,
      {CLEAN(boxes_load, 2, 1), CLEAN(boxes_of_other_shapes, 1, 1), CLEAN(floats_load, 1, 1),
       RULE(map_made_by_the_kernel, 1, 32), CLEAN(boxes_store, 1, 1), RULE(reductions_of_many_blocks, 4, 1),
       RULE(box_larger_than_expected, 1, 1), RULE(box_starts_between_units, 1, 1),
       RULE(tile_not_aligned, 1, 1), RULE(tensor_larger_than_its_memory, 1, 1),
       RULE(exit_with_box_in_flight, 1, 1), RULE(later_load_frees_no_source, 1, 1),
       RULE(another_thread_saw_the_box, 1, 64), CLEAN(whole_warp_stores_one_box, 1, 32)});
}
