#pragma once

#include <map>
#include <memory>
#include <optional>

#include "backends/common/journal.hpp"
#include "backends/gpu/interpose/hold_back.hpp"
#include "backends/gpu/interpose/loaded_twin.hpp"

namespace heisen::gpu {

/// Applies a plan to the program's launches and copies.
class Provoker {
 public:
  explicit Provoker(common::Journal& journal) : m_journal(journal) {}

  const protocol::Plan& plan() const { return m_plan; }
  void set_plan(protocol::Plan plan);
  /// Every choice from here on follows from the seed and the order of the program's calls.
  void begin_trial(std::uint64_t seed);
  /// The byte for the next piece of fresh memory, if the plan has poison.
  std::optional<std::uint8_t> next_poison();

  Hold hold(Act what, const std::string& kernel, const Caller& caller, CUstream stream);
  /// Nothing when the original must run.
  std::optional<TwinLaunch> twin_launch(const std::shared_ptr<Kernel>& kernel, const Launch& launch);
  /// Loading can wait for the device, and takes longer than any hold, so it would order streams that
  /// nothing else orders. A program's own kernels are therefore loaded together, if they are few.
  void load_ahead(const std::vector<std::shared_ptr<Kernel>>& kernels);
  /// If a graph's node launches a twin, makes its parameters name the original, and says so.
  bool hide_twin(CUDA_KERNEL_NODE_PARAMS& node) const;
  void not_covered(const std::string& what, const std::string& because);
  /// The same, for a kernel that the mirror may still cover.
  void not_watched(const std::string& kernel, const std::string& because);
  bool has_mirror_beside = false;

  /// Moves what kernels have recorded into the journal.
  void read_records(const Allocations& allocations);
  /// Call it before the finding goes into the journal.
  void note_overrun(const Diagnosis& finding);
  /// A band that a kernel was seen to write needs no second finding, with no line.
  void add_band_damage(Diagnosis damage);
  /// Adds the host's points to the journal, which is slow, and lets kernels record anew.
  void end_batch();
  void forget_context(CUcontext context);

 private:
  struct Slot {
    std::unique_ptr<LoadedTwin> twin{};
    std::string uncovered{}, problem{};  ///< What has no twin, and why.
    bool has_ptx = true;
    std::uint64_t passes = 0;  ///< Launches in this trial.
    bool used = false;         ///< Under this plan.
  };

  Slot& slot_for(const std::shared_ptr<Kernel>& kernel);
  void note_first_use(const Slot& slot);
  std::uint64_t next_seed() { return protocol::mix(m_seed, m_draws++); }

  common::Journal& m_journal;
  protocol::Plan m_plan;
  std::uint64_t m_seed = 0, m_draws = 0;
  std::map<std::pair<std::shared_ptr<Kernel>, CUcontext>, Slot> m_slots;
  HeldStreams m_streams;
  std::vector<Diagnosis> m_overruns;  ///< The writes to bands that kernels have recorded in this batch.
};

}  // namespace heisen::gpu
