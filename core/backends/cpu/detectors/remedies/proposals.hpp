#pragma once

#include <functional>

#include "backends/cpu/detectors/remedies/clues.hpp"
#include "backends/cpu/detectors/remedies/seams.hpp"
#include "backends/cpu/detectors/sightings.hpp"

namespace heisen::detectors {

struct Proposal {
  std::vector<Edit> edits{};
  /// Makes them in a copy of one function of the kernel. False if that leaves it as it is.
  std::function<bool(const ptx::Module&, ptx::Function&)> make{};
  Seams barriers{};  ///< Those of its edits that threads must reach together.
  bool orders_store_and_load = false;
  std::optional<Signal> signal{};  ///< The flag that its fences go with.
};

/// Whether edits within a kernel may end such a finding.
bool may_be_mended(const Diagnosis& finding);
bool advises(const Diagnosis& finding, Advice advice);
/// Both sides are plain stores.
bool is_between_stores(const Sightings::Key& key);

/// For the sightings of one finding in one kernel, the widest first. The cheapest edits come first.
std::vector<Proposal> propose(std::span<const Sighting> sightings, const Clues& clues,
                              const cpu::Launch& launch);

}  // namespace heisen::detectors
