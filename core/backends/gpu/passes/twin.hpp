// The state of one rewrite, and the passes over it.
//
// Inserted code may use these registers, which `add_context` declares in every function:
//   %hl_p, %hl_q             scratch predicates
//   %hl_t0..7, %hl_d0..3     scratch of 32 and of 64 bits
//   %hl_NAME                 the members of LaunchWords, and the per-thread values in context.cpp
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/passes/access.hpp"
#include "backends/gpu/passes/places.hpp"
#include "backends/gpu/passes/rewrite.hpp"
#include "backends/gpu/passes/routine.hpp"
#include "backends/gpu/passes/sampling.hpp"

namespace heisen::gpu {

struct Twin {
  /// The kernel, then all that it calls.
  std::deque<Routine> routines{};
  /// Shared variables, and the compiler's constants, of which the twin has its own copies.
  std::vector<ptx::Variable> variables{};
  /// Prototypes of what the driver provides, such as vprintf.
  std::vector<ptx::Function> imports{};
  /// Functions that passes added. They get the context registers, and are not provoked themselves.
  std::vector<ptx::Function> helpers{};
  /// Local memory at %hl_frame for the passes' own use, and where each one's part begins.
  std::uint32_t scratch_bytes = 0;
  std::vector<std::uint32_t> scratch_parts{};
  bool needs_window = false;  ///< Whether %hl_window must be set, which takes compute capability 9.0.
  RewrittenKernel result{};

  void add_helpers(std::string_view text);
  /// Returns the offset from %hl_frame. The first 16 bytes start as zero.
  std::uint32_t reserve_scratch(std::uint32_t bytes);
  bool has_instruction(std::string_view opcode, std::string_view modifier) const;
  /// Adds a probe, and returns the offset of its record.
  std::size_t add_probe(Probe::Check check, std::size_t site);
  /// Appends code that writes a new probe's record in the threads where %hl_p holds.
  void report_if(Code& code, Probe::Check check, const Access& access);
};

/// What the passes need to know of one routine.
struct Analysis {
  Routine& routine;
  std::vector<Access> accesses;
  std::vector<Place> places;
  Sampling sampling;
};

/// Copies the kernel and what it reaches out of the program's modules.
Twin extract(const RewriteRequest& request);

// These take the accesses of one routine, as `find_accesses` gave them.
void check_shared_bounds(Twin& twin, Routine& routine, const std::vector<Access>& accesses);
void add_watch(Twin& twin, Routine& routine, const Sampling& sampling, const std::vector<Access>& accesses);
void add_delays(Twin& twin, const Analysis& found);
void poison_absent_lanes(Routine& routine);
void poison_shared_memory(Twin& twin);
void poison_heap(Twin& twin);

// These take all the routines.
void watch_products(Twin& twin, std::span<const Analysis> analyses);
void watch_proxy_fences(Twin& twin, std::span<const Analysis> analyses);
void watch_cluster_exits(Twin& twin, std::span<const Analysis> analyses);
void hold_async_copies(Twin& twin, std::span<const Analysis> analyses);
void hold_bulk_stores(Twin& twin, std::span<const Analysis> analyses);

/// Gives each finished function the context registers. The kernel, which is first, gets the extra
/// parameter; the others get the address of a copy of the context in local memory.
void add_context(const Twin& twin, std::vector<ptx::Function>& functions);

}  // namespace heisen::gpu
