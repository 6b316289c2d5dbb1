#pragma once

#include <set>

#include "backends/cpu/detectors/remedies/proposals.hpp"
#include "backends/cpu/detectors/remedies/starting_memory.hpp"

namespace heisen::detectors {

/// A launch that has ended, and all that it takes to run it again.
struct EndedLaunch {
  cpu::Submission submission;
  const StartingMemory& memory;
  bool had_company = false;
  bool weak_memory = false;
  std::uint64_t steps = 0, blocks = 0;
};

/// Warp-instructions that trials may still spend. Time is never measured, so a seed gives the same remedies.
struct Allowance {
  std::uint64_t steps = 0;

  bool take(std::uint64_t wanted) {
    const bool has_them = wanted <= steps;
    steps -= std::min(steps, wanted);
    return has_them;
  }
};

/// Runs one launch with and without edits, to see what becomes of one finding.
class Trials {
 public:
  enum class Verdict : std::uint8_t { works, fails, not_applicable, too_costly };

  /// `known` says what the program has without any edit.
  Trials(const EndedLaunch& launch, const Sighting& target, const Sightings& known, Allowance& allowance)
      : m_ended(launch), m_target(target), m_known(known), m_allowance(allowance) {}

  /// Whether the finding shows again with no edit. A large launch is first tried with a few of its blocks.
  /// Nothing else may be called unless it does.
  bool reproduce();
  const Clues& clues() const { return m_clues; }

  Verdict judge(const Proposal& proposal);
  /// What a proposal that works has been through.
  Mend mend_for(const Proposal& proposal) const;
  /// Whether the proposal that has just worked has ended that finding too.
  bool has_also_ended(const Sighting& other) const;

 private:
  struct Outcome {
    bool shows_target = false, is_complete = false;
    std::vector<Diagnosis> others{};
    std::uint64_t steps = 0;
  };

  bool reproduce_on(const cpu::Submission& launch);
  /// Empty when the allowance is spent.
  std::optional<Outcome> run(cpu::Kernel* kernel, unsigned round, Clues* clues);
  bool is_target(const Diagnosis& finding) const;
  bool is_known(const Diagnosis& finding) const;
  std::optional<bool> has_nothing_new(const Outcome& outcome, unsigned round);

  const EndedLaunch& m_ended;
  const Sighting& m_target;
  const Sightings& m_known;
  Allowance& m_allowance;
  cpu::Submission m_launch;
  Clues m_clues;
  std::set<std::string> m_unedited;  ///< The identities of what replays have found with no edit.
  std::set<unsigned> m_unedited_rounds;
  std::vector<Diagnosis> m_remaining;  ///< With the latest proposal.
  bool m_splits_update = false;        ///< The finding may be between the read and the write of one.
  unsigned m_rounds = 0, m_first_round = 0;
  std::uint64_t m_sampled_blocks = 0, m_most_steps = 0;
};

}  // namespace heisen::detectors
