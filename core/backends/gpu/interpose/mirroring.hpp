// The mirror's place among the driver's calls: when to wait for the device, and what to believe afterwards.
// Everything here needs the session's lock.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/interpose/graph_reader.hpp"
#include "backends/gpu/interpose/mirrored_device.hpp"

namespace heisen::gpu {

class Mirroring {
 public:
  /// What was done before a launch of a kernel or a graph, and counts once the driver has accepted that.
  struct Pending {
    struct Item {
      std::string kernel{};
      mirror::Outcome outcome{};
      bool is_watched = false;
    };
    std::vector<Item> items{};
    bool was_mirrored = false;
  };

  Mirroring(common::Journal& journal, Program& program, Allocations& allocations, Provoker& provoker,
            const protocol::BackendSettings& settings);

  /// These take the work into the order, and release the lock while they wait.
  Pending before_launch(SessionLock& lock, const std::shared_ptr<Kernel>& kernel, const Launch& launch,
                        bool is_checked);
  Pending before_launch(SessionLock& lock, CUgraphExec graph, CUstream stream);
  /// True when the work has faulted on the device, and a finding now says where.
  bool after_launch(SessionLock& lock, Pending& pending, CUstream stream, CUresult result);
  /// For a launch that the driver has accepted.
  void note_attributes(const Launch& launch, bool is_checked);

  /// Calls `note` with the mirror and the call, unless the stream is in capture.
  void enqueued(const char* name, CUstream stream, bool is_blocking,
                const std::function<void(mirror::Mirror&, const mirror::Call&)>& note);
  void allocated(const Allocation& allocation, std::optional<std::uint8_t> poison,
                 std::optional<CUstream> stream);
  mirror::Mirror& mirror() { return m_mirror; }

  void instantiated(CUgraphExec executable, CUgraph graph);
  void updated(CUgraphExec executable, CUgraph graph);
  void set_kernel(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters);
  void changed(CUgraphExec executable);
  void destroyed(CUgraphExec executable) { m_graphs.erase(executable); }
  void count_captures(int change) { m_captures = std::max(m_captures + change, 0); }

  void forget_context();
  /// Kernels are sampled and launches counted as if none had run.
  void start_anew();

 private:
  /// Says why the device's memory cannot be read now, if it cannot.
  std::optional<std::string> settle(SessionLock& lock, CUstream stream, bool needs_idle_device);
  void report(std::vector<Diagnosis> findings);

  common::Journal& m_journal;
  Provoker& m_provoker;
  MirroredDevice m_device;
  mirror::Mirror m_mirror;
  Subjects m_subjects;
  GraphReader m_reader;
  std::unordered_map<CUgraphExec, std::shared_ptr<ReadGraph>> m_graphs;
  std::chrono::milliseconds m_patience;
  bool m_has_waited_in_vain = false;
  int m_captures = 0;
  std::uint64_t m_contexts_ended = 0;
};

}  // namespace heisen::gpu
