#pragma once

#include "backends/gpu/mirror/launch.hpp"
#include "backends/gpu/mirror/replica.hpp"

namespace heisen::mirror {

/// Takes launches into the replica: it finds the blocks that can run without the others, and runs them.
class Launcher {
 public:
  Launcher(Replica& replica, Sampler& sampler, const TensorMaps& maps, std::uint64_t seed)
      : m_replica(replica), m_sampler(sampler), m_maps(maps), m_seed(seed) {}

  /// It leaves the private copy open. With `may_restart` that holds nothing yet, so there can be several
  /// tries.
  Outcome mirror(const Request& request, const Allowance& allowance, Stream stream, bool may_restart);
  /// For a launch that is not mirrored.
  void pass(const Subject& subject, Stream stream);

  /// Some work in flight may not end until the program has done more.
  bool may_be_stuck = false;

 private:
  Attempt plan(const Request& request, const Allowance& allowance, Stream stream, Approach approach);
  Execution execute(Attempt attempt, const Subject& subject, Outcome& outcome);
  void restart();
  void look_for_late_writer(const Request& request, Attempt attempt, const Execution& stall,
                            Outcome& outcome);
  void try_other_orders(const Subject& subject, Attempt attempt, Outcome& outcome);

  Replica& m_replica;
  Sampler& m_sampler;
  const TensorMaps& m_maps;
  std::uint64_t m_seed, m_steps = 0;
  cpu::Ticket m_last_launch, m_last_to_draw;
};

}  // namespace heisen::mirror
