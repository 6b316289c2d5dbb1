#pragma once

#include <set>
#include <string>
#include <vector>

#include "backends/gpu/passes/access.hpp"
#include "backends/gpu/passes/routine.hpp"

namespace heisen::gpu {

/// Whether each thread does it on its own, and goes on to the next statement.
bool is_private_step(const ptx::Statement& statement);

/// Which executions of a routine's accesses are looked at. In a sampled block, code outside loops
/// always is. Loops and called functions are in their first rounds, and then in one round of 16.
class Sampling {
 public:
  /// Inserts the counting of rounds.
  explicit Sampling(Routine& routine);

  /// The predicate that holds when this execution of a statement is in the sample.
  const char* predicate(std::size_t at) const {
    return m_repeats[at] ? "%hl_watch_round" : "%hl_watch_block";
  }
  /// Control can reach the statement by a branch, or is sampled differently from the one before.
  bool starts_region(std::size_t at) const { return m_region_starts.contains(at); }

  /// Gives each stretch of straight code a second, untouched copy for threads that are neither
  /// sampled nor delayed. They then pay one branch a stretch, and their loads still overlap.
  void add_bypasses(const std::vector<Access>& accesses);

 private:
  Routine& m_routine;
  std::vector<bool> m_repeats;
  std::set<std::size_t> m_region_starts;
};

}  // namespace heisen::gpu
