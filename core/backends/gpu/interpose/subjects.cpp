#include "backends/gpu/interpose/subjects.hpp"

#include <algorithm>

namespace heisen::gpu {
namespace {

/// A kernel whose code is not known may wait for other streams, unless it is a library's that only computes.
bool may_listen(const Kernel& kernel) {
  return kernel.library.empty() || kernel.library.starts_with("libnccl") ||
         kernel.library.starts_with("libnvshmem") || kernel.name.find("nccl") != std::string::npos;
}

std::optional<common::Extent> cluster_set_for(CUfunction function) {
  const auto size = [&](CUfunction_attribute attribute) {
    return static_cast<std::uint32_t>(attribute_of(function, attribute));
  };
  const std::uint32_t width = size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0) return std::nullopt;
  return common::Extent{width, size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                        size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

}  // namespace

Subjects::Entry& Subjects::of(const std::shared_ptr<Kernel>& kernel) {
  const auto [place, is_new] = m_entries.try_emplace({kernel, current_context()});
  Entry& entry = place->second;
  if (!is_new) return entry;
  entry.name = kernel->short_name;
  entry.traits.listens = may_listen(*kernel);
  entry.ends_alone = !kernel->is_named_by(m_settings);
  // PyTorch's operators are no more the user's to mend than NVIDIA's.
  if (!kernel->code || kernel->is_nvidias() || kernel->library.starts_with("libtorch") || entry.ends_alone)
    return entry;
  try {
    entry.function = kernel->function();
    const auto& units = kernel->code->units(attribute_of(entry.function, CU_FUNC_ATTRIBUTE_PTX_VERSION));
    const auto find = [&](const std::string& name) {
      const common::ReplayBuffer variable = kernel->variable(name);
      return mirror::Range{reinterpret_cast<mirror::Address>(variable.address), variable.bytes};
    };
    m_mirror.decode({kernel->code, place->first.second, units, kernel->name, find}, entry);
    if (entry.kernel != nullptr) entry.parameters = cpu::Device::describe(*entry.kernel).parameters.size();
    // A graph's node names it by this handle.
    if (kernel->portable != nullptr) m_program.add_function_of(entry.function, kernel->portable);
  } catch (const NotCovered&) {
    // The provoker names those that have no PTX.
  }
  return entry;
}

mirror::Request Subjects::describe(Entry& entry, const Launch& launch) {
  mirror::Request request{&entry};
  if (entry.kernel == nullptr) return request;
  common::LaunchShape shape{launch.grid(), launch.block(), launch.config.sharedMemBytes, false,
                            cluster_set_for(entry.function)};

  for (const CUlaunchAttribute& attribute : launch.attributes()) {
    const auto& size = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && size.x != 0)
      shape.cluster = {size.x, size.y, size.z};
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = attribute.value.cooperative != 0;
  }
  const std::optional<std::vector<void*>> arguments = arguments_of(launch, entry.function, entry.parameters);
  if (!arguments || std::ranges::count(*arguments, nullptr) != 0) return request;
  request.launch = m_mirror.describe(entry, shape, launch.is_dependent(), arguments->data());
  return request;
}

std::uint64_t Subjects::resident_blocks(const Entry& entry, const cpu::Launch& launch) {
  int blocks = 0;
  REAL(cuOccupancyMaxActiveBlocksPerMultiprocessor)
  (&blocks, entry.function, static_cast<int>(common::volume(launch.block)), launch.dynamic_shared_bytes);
  return std::uint64_t{device_limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)} * blocks;
}

}  // namespace heisen::gpu
