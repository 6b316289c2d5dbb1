#include "backends/gpu/interpose/loaded_twin.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/gpu/interpose/tensor_maps.hpp"
#include "findings/source_names.hpp"

namespace heisen::gpu {
namespace {

constexpr std::size_t max_origins = 256;
constexpr int shared_granule = 128;

constexpr std::array settable_attributes = {
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,     CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,           CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};

/// As many blocks must be resident as before, or a barrier across the grid would never open.
void require_same_limits(CUfunction original, CUfunction twin) {
  const auto both = [&](CUfunction_attribute attribute) {
    return std::pair(attribute_of(original, attribute), attribute_of(twin, attribute));
  };
  const auto [threads, twin_threads] = both(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  const auto [registers, twin_registers] = both(CU_FUNC_ATTRIBUTE_NUM_REGS);
  const auto [shared, twin_shared] = both(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (twin_threads < threads || (twin_registers + 7) / 8 > std::max((registers + 7) / 8, 4))
    throw UnsafeToRewrite(
        fmt::format("rewritten, it needs {} registers in place of {}", twin_registers, registers));
  if ((twin_shared + shared_granule - 1) / shared_granule > (shared + shared_granule - 1) / shared_granule)
    throw UnsafeToRewrite("rewritten, it needs more shared memory");
}

}  // namespace

bool TwinLaunch::enqueue(const Launch& launch) {
  arguments.push_back(words.data());
  return REAL(cuLaunchKernelEx)(&launch.config, function, arguments.data(), nullptr) == CUDA_SUCCESS;
}

LoadedTwin::LoadedTwin(const Kernel& kernel) {
  if (kernel.is_nvidias()) throw NoPtx("it is NVIDIA's");
  if (!kernel.code) throw NotCovered("it was loaded in a way that the driver's public calls do not show");
  const OwnCalls own_calls;
  m_original = kernel.function();
  m_rewritten = rewrite(
      {.units = kernel.code->units(attribute_of(m_original, CU_FUNC_ATTRIBUTE_PTX_VERSION)),
       .kernel = kernel.name,
       .is_registered = [&](const std::string& name) { return kernel.variable(name).address != nullptr; },
       .registers = static_cast<std::uint32_t>(attribute_of(m_original, CU_FUNC_ATTRIBUTE_NUM_REGS))});
  if (m_rewritten.changes_maps) allow_any_box();
  for (const std::string& name : m_rewritten.variables)
    m_variables.push_back(reinterpret_cast<std::uint64_t>(kernel.variable(name).address));
  m_kernel = load_kernel(m_rewritten.ptx, m_rewritten.name);
  m_function = function_of(m_kernel);
  require_same_limits(m_original, m_function);
  m_max_threads = attribute_of(m_original, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  for (const CUfunction_attribute attribute : settable_attributes)
    m_attributes[attribute] = attribute_of(m_function, attribute);
  m_from_library = std::ranges::any_of(
      m_rewritten.sites, [](const Site& site) { return findings::is_library_file(site.user_line().file); });
  map_records();
}

void LoadedTwin::map_records() {
  const std::size_t count = m_rewritten.probes.size();
  if (count == 0) return;
  // The pages are this process's own, so they can still be read after a fault or a reset.
  void* pages =
      mmap(nullptr, count * sizeof(Record), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED ||
      REAL(cuMemHostRegister)(pages, count * sizeof(Record), CU_MEMHOSTREGISTER_DEVICEMAP) != CUDA_SUCCESS ||
      REAL(cuMemHostGetDevicePointer)(&m_records_on_device, pages, 0) != CUDA_SUCCESS)
    throw NotCovered("no host memory could be pinned for its findings");
  m_records = {static_cast<Record*>(pages), count};
  m_returned.resize(count);
}

void LoadedTwin::copy_attributes() {
  for (auto& [attribute, value] : m_attributes) {
    const int wanted = attribute_of(m_original, attribute);
    if (std::exchange(value, wanted) != wanted) REAL(cuFuncSetAttribute)(m_function, attribute, wanted);
  }
}

std::uint32_t LoadedTwin::tag_for(const Launch& launch) {
  const Origin origin{launch.grid(), launch.block(),
                      m_from_library ? launch.caller.stack() : launch.caller.short_stack()};
  const auto known = std::ranges::find(m_origins, origin);
  if (known != m_origins.end()) return known - m_origins.begin() + 1;
  // When there are too many, the last tag stands for the latest.
  if (m_origins.size() == max_origins) m_origins.pop_back();
  m_origins.push_back(origin);
  return m_origins.size();
}

std::optional<TwinLaunch> LoadedTwin::prepare(const Launch& launch, const protocol::Plan& plan,
                                              std::uint64_t seed) {
  const std::uint64_t blocks = common::volume(launch.grid()), threads = common::volume(launch.block());
  std::optional<std::vector<void*>> arguments = arguments_of(launch, m_original, m_rewritten.parameters);
  if (!arguments || blocks == 0 || threads == 0 || threads > m_max_threads) return std::nullopt;
  copy_attributes();
  const LaunchSize size{blocks, static_cast<std::uint32_t>(threads)};
  LaunchWords words = launch_words(plan, seed, size, m_rewritten.points);
  words.records = m_records_on_device;
  words.box_bytes = least_box_bytes();
  words.tag = tag_for(launch);
  TwinLaunch prepared{m_function, std::move(*arguments), std::vector<std::uint64_t>(sizeof words / 8)};
  std::memcpy(prepared.words.data(), &words, sizeof words);
  prepared.words.insert(prepared.words.end(), m_variables.begin(), m_variables.end());
  return prepared;
}

std::vector<Diagnosis> LoadedTwin::new_findings(const Allocations& allocations, bool with_bounds) {
  std::vector<Record> fresh;
  for (std::size_t i = 0; i < m_records.size(); ++i) {
    if (m_records[i].tag == 0 || m_returned[i]) continue;
    fresh.resize(m_records.size());
    fresh[i] = m_records[i];
    // Ordinary data can look like a guard band, and must not use up the record.
    if (m_rewritten.probes[i].check == Probe::Check::guard_value) m_records[i].tag = 0;
    m_returned[i] = m_records[i].tag != 0;
  }
  if (fresh.empty()) return {};
  const auto launch = [&](std::uint16_t tag) {
    if (tag > m_origins.size()) return LaunchView{};
    const Origin& origin = m_origins[tag - 1];
    return LaunchView{origin.grid, origin.block,
                      host_line(origin.stack, Act::launch, findings::short_name(m_rewritten.name))};
  };
  const auto buffer = [&](std::uint64_t address) {
    const Allocation* allocation = allocations.around(address);
    return allocation == nullptr ? std::nullopt : std::optional(allocation->view());
  };
  return diagnose(m_rewritten, fresh, {buffer, launch, with_bounds});
}

void LoadedTwin::clear_records() {
  for (std::size_t i = 0; i < m_records.size(); ++i)
    if (m_returned[i]) m_records[i].tag = 0;
  m_returned.assign(m_returned.size(), false);
}

std::vector<protocol::HoldPoint> LoadedTwin::points() const {
  std::vector<protocol::HoldPoint> points;
  for (std::size_t i = 0; i < m_rewritten.points.size(); ++i)
    points.push_back({.id = m_rewritten.points[i],
                      .location = location_of(m_rewritten, m_rewritten.sites[m_rewritten.point_sites[i]])});
  return points;
}

}  // namespace heisen::gpu
