// Kernels and their launches, as the mirror takes them and answers for them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/mirror/sampler.hpp"
#include "backends/gpu/mirror/traits.hpp"
#include "findings/diagnosis.hpp"

namespace heisen::mirror {

/// How a launch's blocks are chosen. Each is tried when they wait for others under the one before.
enum class Approach : std::uint8_t { spread, prefix, whole };

/// One of the program's kernels, in one context.
struct Subject {
  std::string name{};             ///< A short readable one.
  cpu::Kernel* kernel = nullptr;  ///< Null when it is never mirrored.
  Traits traits{};
  Share share{};
  Approach approach = Approach::spread;
  /// A mirror of it has ended without help from outside, and none has needed any.
  bool ends_alone = false, has_needed_help = false;
};

struct Request {
  Subject* subject = nullptr;
  cpu::Launch launch{};
  std::uint64_t resident_blocks = 0;  ///< As many as the real device holds at once; 0 when unknown.
  cpu::HostCall call{};
};

struct Outcome {
  enum class Reach : std::uint8_t { none, part, whole };

  Reach reach = Reach::none;
  std::uint64_t blocks = 0;  ///< Those that ran to their end.
  std::uint64_t blocks_in_grid = 0;
  std::string because{};  ///< Why it was not mirrored, unless it merely was not chosen.
  std::vector<Diagnosis> findings{};
  /// A fault to report if the real launch faults too.
  std::optional<Diagnosis> suspicion{};
  bool may_fault = false;  ///< If it does, the findings or the suspicion say where.
};

}  // namespace heisen::mirror
