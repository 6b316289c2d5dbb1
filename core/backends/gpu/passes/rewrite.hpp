// Makes a provokable twin of one kernel: a module of its own that holds the kernel and all that it
// calls. The program's module stays as it is, and still runs every launch that is not provoked.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "findings/diagnosis.hpp"
#include "protocol/plan.hpp"
#include "ptx/module.hpp"

namespace heisen::gpu {

/// The kernel must run as it is. The text completes "not covered, because ...".
struct NotCovered : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The kernel's PTX is there, but a twin might not behave as the original does.
struct UnsafeToRewrite : NotCovered {
  using NotCovered::NotCovered;
};

struct SiteLine {
  std::string file{};
  std::uint32_t line = 0;

  bool operator==(const SiteLine&) const = default;
};

/// One memory instruction.
struct Site {
  std::vector<SiteLine> frames{};  ///< Innermost first.
  Act act = Act::read;
  bool copies = false;                  ///< It is a cp.async.
  bool shared = false, global = false;  ///< Neither for a generic address of unknown origin.
  std::uint32_t bytes = 0;
  std::string array{};            ///< The shared array that its address comes from, if that is known.
  std::uint64_t array_bytes = 0;  ///< 0 for dynamic shared memory.

  bool writes() const { return act == Act::write; }
  /// The innermost frame that the user wrote, or failing that the innermost.
  SiteLine user_line() const;
};

/// One question that a kernel asks at a site. Its answer is the Record with the same index.
struct Probe {
  enum class Check : std::uint8_t {
    value_changed,  ///< Memory no longer held what was just read or written.
    lost_update,    ///< Lanes stored to one address that they had read.
    same_address,   ///< Lanes stored to one address.
    guard_value,    ///< Memory held the guard pattern; the host knows whether it is a band.
    array_bounds,
    copy_overwritten,     ///< The target of a cp.async was written before the wait.
    operand_overwritten,  ///< So was an operand of a wgmma.
    unfenced_store,  ///< The async proxy reads what was stored with no fence since. Record::where is that
                     ///< site.
    exited_block,    ///< Record::where is the rank of the block that was touched.
  };
  Check check = Check::value_changed;
  std::size_t site = 0;
};

struct RewrittenKernel {
  std::string name{};
  std::string ptx{};
  std::size_t parameters = 0;  ///< Of the original; the LaunchWords come next.
  std::vector<Site> sites{};
  bool has_other_shared_writes = false;  ///< By instructions that are not sites, such as tensor copies.
  bool changes_maps = false;             ///< It has tensormap instructions.
  std::vector<Probe> probes{};
  std::vector<protocol::PointId> points{};
  std::vector<std::size_t> point_sites{};  ///< A site of each point.
  /// The program's variables that it uses. Their addresses follow the LaunchWords, in this order.
  std::vector<std::string> variables{};
};

struct RewriteRequest {
  /// The kernel's module or, with -rdc=true, all that were linked together.
  std::span<const ptx::Module> units;
  std::string kernel;
  /// Whether the host can find the address of a module's variable.
  std::function<bool(const std::string&)> is_registered;
  /// What the original has. The twin gets no more, so that as many of its threads fit.
  std::uint32_t registers = 0;
};

/// Throws NotCovered.
RewrittenKernel rewrite(const RewriteRequest& request);

}  // namespace heisen::gpu
