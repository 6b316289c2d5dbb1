// One set-up of a variant: its buffers, its oracles, its streams and its trial. Several benches of a
// self-contained variant can run side by side.
#pragma once

#include <optional>

#include "engine/worker/inspector.hpp"
#include "engine/worker/plugin.hpp"
#include "protocol/worker_channel.hpp"

namespace heisen::worker {

inline constexpr std::size_t most_trials_in_a_batch = 256;

class Bench {
 public:
  /// Runs the variant's set-up. Throws std::runtime_error when that fails or is mistaken.
  Bench(const VariantCode& code, const protocol::Job& job);
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  cudaStream_t stream() const { return m_stream.get(); }
  std::size_t stream_count() const { return 1 + m_side_streams.size(); }
  const Inspector& inspector() const { return *m_inspector; }
  std::span<const Oracle> oracles() const { return m_oracles; }
  const std::string& cannot_show_because() const { return m_cannot_show_because; }
  /// Its set-up found the device lacking, and it has no trial.
  bool is_skipped() const { return m_is_skipped; }
  /// How much device memory its trials go through.
  std::uint64_t working_bytes() const;

  /// Enqueues one trial, with the set-up's further streams starting from `stream` and joining it again.
  /// Throws std::runtime_error when the scenario's code throws.
  void enqueue_trial(cudaStream_t stream);

 private:
  struct SideStream {
    Stream stream;
    Event done;
  };

  void connect_host();
  /// Runs a call from the plugin, where no exception may go.
  template <class Work>
  static auto serve(void* bench, const Work& work) -> decltype(work(*static_cast<Bench*>(bench)));

  const protocol::Job& m_job;
  heisen_host m_host{};
  std::optional<std::string> m_failure;  ///< The first thing that went wrong on the plugin's side.
  std::string m_cannot_show_because;
  bool m_is_skipped = false;
  Stream m_stream;
  Event m_started;
  std::vector<SideStream> m_side_streams;
  std::vector<Buffer> m_buffers;
  std::vector<Oracle> m_oracles;
  std::optional<Inspector> m_inspector;
  void (*m_run)(void* context, void* stream) = nullptr;
  std::shared_ptr<void> m_trial;  ///< Last, so that it is released while its buffers still exist.
};

}  // namespace heisen::worker
