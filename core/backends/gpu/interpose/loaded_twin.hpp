#pragma once

#include <map>
#include <span>
#include <vector>

#include "backends/gpu/interpose/allocations.hpp"
#include "backends/gpu/interpose/launch.hpp"
#include "backends/gpu/passes/launch_words.hpp"
#include "backends/gpu/passes/rewrite.hpp"
#include "protocol/records.hpp"

namespace heisen::gpu {

/// A launch of a twin, complete in itself, so that it can be made with no lock held.
struct TwinLaunch {
  CUfunction function = nullptr;
  std::vector<void*> arguments{};      ///< The original's.
  std::vector<std::uint64_t> words{};  ///< The extra parameter.

  /// False when the driver refused it.
  bool enqueue(const Launch& launch);
};

/// A kernel's rewritten twin in one context.
class LoadedTwin {
 public:
  /// Throws NotCovered.
  explicit LoadedTwin(const Kernel& kernel);

  CUfunction original() const { return m_original; }
  bool is_launched_by(const CUDA_KERNEL_NODE_PARAMS& node) const {
    return node.func == m_function || node.kern == m_kernel;
  }
  /// Nothing when the original would be refused for its arguments, its registers or its launch bounds.
  std::optional<TwinLaunch> prepare(const Launch& launch, const protocol::Plan& plan, std::uint64_t seed);

  /// What the kernel has seen and this has not yet returned. It makes no CUDA call.
  std::vector<Diagnosis> new_findings(const Allocations& allocations, bool with_bounds);
  /// Lets what was already returned be seen again.
  void clear_records();
  std::vector<protocol::HoldPoint> points() const;

 private:
  /// What a record's tag stands for.
  struct Origin {
    common::Extent grid, block;
    findings::HostStack stack;

    bool operator==(const Origin&) const = default;
  };

  void map_records();
  void copy_attributes();
  std::uint32_t tag_for(const Launch& launch);

  CUfunction m_original = nullptr;
  RewrittenKernel m_rewritten;
  CUkernel m_kernel = nullptr;
  CUfunction m_function = nullptr;
  std::uint64_t m_max_threads = 0;
  std::vector<std::uint64_t> m_variables;
  std::map<CUfunction_attribute, int> m_attributes;  ///< Those that a program can set, as the twin has them.
  std::span<Record> m_records;  ///< Never freed: a graph may still hold a launch that writes them.
  CUdeviceptr m_records_on_device = 0;
  std::vector<bool> m_returned;
  std::vector<Origin> m_origins;
  bool m_from_library = false;  ///< Only the whole host stack can name the user's line.
};

}  // namespace heisen::gpu
