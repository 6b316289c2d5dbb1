#include "backends/cpu/context/device_attributes.hpp"

#include <array>
#include "backends/cpu/context/refusal.hpp"
#include "backends/cpu/device/model.hpp"

namespace heisen::context {
namespace {

enum class DeviceAttribute : std::uint8_t {
  max_threads_per_block = 1,
  max_block_dim_x = 2,
  max_block_dim_y = 3,
  max_block_dim_z = 4,
  max_grid_dim_x = 5,
  max_grid_dim_y = 6,
  max_grid_dim_z = 7,
  max_shared_memory_per_block = 8,
  total_constant_memory = 9,
  warp_size = 10,
  max_pitch = 11,
  max_registers_per_block = 12,
  clock_rate = 13,
  texture_alignment = 14,
  gpu_overlap = 15,
  multi_processor_count = 16,
  can_map_host_memory = 19,
  surface_alignment = 30,
  concurrent_kernels = 31,
  memory_clock_rate = 36,
  global_memory_bus_width = 37,
  l2_cache_size = 38,
  max_threads_per_multi_processor = 39,
  async_engine_count = 40,
  unified_addressing = 41,
  texture_pitch_alignment = 51,
  compute_capability_major = 75,
  compute_capability_minor = 76,
  stream_priorities_supported = 78,
  global_l1_cache_supported = 79,
  local_l1_cache_supported = 80,
  max_shared_memory_per_multiprocessor = 81,
  max_registers_per_multiprocessor = 82,
  managed_memory = 83,
  single_to_double_precision_perf_ratio = 87,
  concurrent_managed_access = 89,
  compute_preemption_supported = 90,
  can_use_host_pointer_for_registered_mem = 91,
  cooperative_launch = 95,
  max_shared_memory_per_block_optin = 97,
  host_register_supported = 99,
  virtual_memory_supported = 102,
  max_blocks_per_multiprocessor = 106,
  max_persisting_l2_cache_size = 108,
  max_access_policy_window_size = 109,
  reserved_shared_memory_per_block = 111,
  host_register_read_only_supported = 113,
  memory_pools_supported = 115,
  cluster_launch = 120,
  mem_sync_domain_count = 126,
  tensor_map_access_supported = 127,
  numa_id = 131,
  host_numa_memory_pools_supported = 142,
  host_memory_pools_supported = 144,
};

/// The largest textures and surfaces of each shape. The attributes of one shape have consecutive numbers.
int image_limit(unsigned number) {
  struct Limits {
    unsigned first;
    std::array<int, 3> sizes;
  };
  constexpr int small = 16384, usual = 32768, wide = 131072;
  constexpr Limits all[] = {{21, {wide}},
                            {22, {wide, 65536}},
                            {24, {small, small, small}},
                            {27, {usual, usual, 2048}},
                            {42, {usual, 2048}},
                            {45, {usual, usual}},
                            {47, {8192, 8192, usual}},
                            {52, {usual}},
                            {53, {usual, 2046}},
                            {55, {usual}},
                            {56, {wide, 65536}},
                            {58, {small, small, small}},
                            {61, {usual, 2048}},
                            {63, {usual, usual, 2048}},
                            {66, {usual}},
                            {67, {usual, 2046}},
                            {69, {1 << 28}},
                            {70, {wide, 65000, 2097120}},
                            {73, {usual, usual}},
                            {77, {usual}}};
  for (const auto& [first, sizes] : all) {
    if (number - first < sizes.size() && sizes[number - first] != 0) return sizes[number - first];
  }
  return 0;
}

}  // namespace

int device_attribute(unsigned number) {
  namespace model = cpu::model;
  using enum DeviceAttribute;
  require(number > 0 && number <= UINT8_MAX);
  switch (static_cast<DeviceAttribute>(number)) {
    case compute_capability_major: return model::architecture / 10;
    case compute_capability_minor: return model::architecture % 10;
    case multi_processor_count: return model::multiprocessors;
    case warp_size: return 32;
    case clock_rate: return model::clock_khz;
    case max_threads_per_block: return model::threads_per_block;
    case max_block_dim_x: return model::block_extent[0];
    case max_block_dim_y: return model::block_extent[1];
    case max_block_dim_z: return model::block_extent[2];
    case max_grid_dim_x: return model::grid_extent[0];
    case max_grid_dim_y: return model::grid_extent[1];
    case max_grid_dim_z: return model::grid_extent[2];
    case max_threads_per_multi_processor: return model::threads_per_multiprocessor;
    case max_blocks_per_multiprocessor: return model::blocks_per_multiprocessor;
    case max_registers_per_block:
    case max_registers_per_multiprocessor: return model::registers_per_multiprocessor;
    case max_shared_memory_per_block: return model::shared_per_block;
    case max_shared_memory_per_block_optin: return model::shared_per_block_opt_in;
    case max_shared_memory_per_multiprocessor: return model::shared_per_multiprocessor;
    case reserved_shared_memory_per_block: return model::shared_reserved_per_block;
    case total_constant_memory: return 65536;
    case max_pitch: return 2147483647;
    case texture_alignment:
    case surface_alignment: return 512;
    case texture_pitch_alignment: return 32;
    case memory_clock_rate: return 2619000;
    case global_memory_bus_width: return 5120;
    case l2_cache_size: return 52428800;
    case max_persisting_l2_cache_size: return 32768000;
    case max_access_policy_window_size: return 134217728;
    case async_engine_count: return 3;
    case single_to_double_precision_perf_ratio: return 2;
    case mem_sync_domain_count: return 4;
    case numa_id: return -1;
    case gpu_overlap:
    case can_map_host_memory:
    case concurrent_kernels:
    case unified_addressing:
    case stream_priorities_supported:
    case global_l1_cache_supported:
    case local_l1_cache_supported:
    case managed_memory:
    case concurrent_managed_access:
    case compute_preemption_supported:
    case can_use_host_pointer_for_registered_mem:
    case cooperative_launch:
    case cluster_launch:
    case tensor_map_access_supported:
    case host_register_supported:
    case host_register_read_only_supported:
    case virtual_memory_supported:
    case host_numa_memory_pools_supported:
    case host_memory_pools_supported:
    case memory_pools_supported: return 1;
  }
  return image_limit(number);
}

}  // namespace heisen::context
