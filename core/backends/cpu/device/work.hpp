// What the host can ask the device to do.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/host_stack.hpp"

namespace heisen::cpu {

/// A device address, or a host pointer as a number. The host cannot dereference plain device memory.
using Address = std::uint64_t;
using Extent = std::array<std::uint32_t, 3>;

/// The position that has that rank when x runs fastest.
constexpr Extent position_in(const Extent& extent, std::uint64_t rank) {
  return {static_cast<std::uint32_t>(rank % extent[0]),
          static_cast<std::uint32_t>(rank / extent[0] % extent[1]),
          static_cast<std::uint32_t>(rank / extent[0] / extent[1])};
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

/// The runtime call behind a piece of work or an allocation.
struct HostCall {
  const char* name = "";  ///< A literal: "cudaMemcpyAsync", or "launch".
  findings::HostStack stack{};
  pthread_t thread = pthread_self();

  /// The user's line of the call, as one location of a finding.
  Spot spot(Act act) const {
    Spot location = stack.spot(act);
    location.actor = Actor::call;
    location.call = name;
    return location;
  }
};

struct KernelInfo {
  struct Parameter {
    std::uint32_t offset = 0, bytes = 0;
  };
  std::string name{};  ///< Mangled.
  std::vector<Parameter> parameters{};
  std::uint32_t parameter_bytes = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t max_threads = 0;         ///< The product of .maxntid; 0 when there is none.
  std::uint32_t max_registers = 0;       ///< .maxnreg; 0 when there is none.
  Extent required_block{};               ///< .reqntid; zeros when there is none.
  Extent required_cluster{};             ///< .reqnctapercluster; likewise.
  std::uint32_t max_cluster_blocks = 0;  ///< .maxclusterrank; 0 when there is none.
  bool needs_cluster = false;            ///< .explicitcluster
  bool grid_counts_clusters = false;     ///< .blocksareclusters
  unsigned architecture = 0;             ///< The module's .target.
};

struct Kernel;

/// The caller has checked it against the device's limits.
struct Launch {
  Kernel* kernel = nullptr;
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t registers_per_thread = 0;  ///< 0 when unknown.
  bool cooperative = false;
  std::vector<std::byte> parameters{};
  /// A programmatic dependent launch: on a GPU it may begin before the kernel ahead of it has ended, and only
  /// griddepcontrol.wait orders a thread after that kernel.
  bool starts_early = false;
  Extent cluster{1, 1, 1};     ///< In blocks. It divides the grid.
  bool names_cluster = false;  ///< The launch or its kernel has given that size.
  bool is_skipped = false;     ///< It cannot be executed, and only leaves what it may write unknown.
  /// The ids of launches in other queues that it may begin beside, as `starts_early` does beside the one
  /// ahead.
  std::vector<std::uint64_t> overtakes{};

  /// If any, only these clusters run, in this order. Blocks are then numbered by their place here.
  std::vector<std::uint64_t> chosen_clusters{};
  std::uint64_t resident_blocks =
      0;  ///< So many run at once, whatever the model has room for; 0 to go by it.

  std::uint32_t cluster_blocks() const { return cluster[0] * cluster[1] * cluster[2]; }
  /// Blocks are numbered cluster by cluster, and by their ranks within each.
  Extent block_at(std::uint64_t number) const {
    Extent index = position_in(cluster, number % cluster_blocks());
    const std::uint64_t place = number / cluster_blocks();
    const Extent outer = position_in({grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]},
                                     chosen_clusters.empty() ? place : chosen_clusters[place]);
    for (unsigned axis = 0; axis < 3; ++axis) index[axis] += outer[axis] * cluster[axis];
    return index;
  }
};

/// `rows` rows of `width` bytes. Each side lies wholly in one allocation, or in ordinary host memory.
struct Copy {
  Address to = 0, from = 0;
  std::size_t width = 0, rows = 1, to_pitch = 0, from_pitch = 0;
  std::shared_ptr<const void>
      staging{};  ///< Keeps alive a copy of a pageable source that `from` points into.
  /// A blocking copy from pageable memory. It may return before it lands, but seldom does, so a race
  /// with it is a warning.
  bool nearly_synchronous = false;
};

struct Fill {
  Address to = 0;
  std::size_t width = 0, rows = 1, pitch = 0;
  std::uint8_t value = 0;
  bool forgets = false;  ///< Writes garbage in place of `value`, and the bytes count as never written.
};

/// A stream-ordered allocation takes effect: work not ordered after this may not use it. A graph's
/// comes back to life, with nothing written.
struct Acquire {
  Address allocation = 0;
};

/// A stream-ordered free.
struct Release {
  Address allocation = 0;
};

struct HostFunction {
  std::function<void()> call{};
  /// If set, `call` may leave the function running, and this is asked from then on until it is true.
  std::function<bool()> has_returned{};
};

class Workbench;
/// Whence an undefined element comes, as the checks know it; 0 for one that is defined.
using Mark = std::uint32_t;

/// Device work that the host computes, such as a library's: see computation.hpp.
struct Computation {
  std::function<void(Workbench&)> run{};
  /// The program chose its sizes and pointers, so checking it is worth as much as checking a kernel.
  bool counts_as_launch = false;
};

/// Does nothing but take its place in the order: an event's record, or a wait for one.
struct Marker {};

struct BodyPart;
using Body = std::vector<BodyPart>;

/// A graph's conditional node. It reads its condition when its turn comes.
struct Conditional {
  static constexpr const char* condition_name = "a graph's condition";

  /// The numbers are CUDA's.
  enum class Kind : std::uint8_t { if_else, loop, cases };
  Kind kind = Kind::if_else;
  Address condition = 0;  ///< Of a word in device memory.
  std::shared_ptr<const std::vector<Body>> bodies{};
};

using Work =
    std::variant<Marker, Launch, Copy, Fill, Acquire, Release, HostFunction, Computation, Conditional>;

struct BodyPart {
  Work work{};
  std::uint64_t queue = 0;  ///< One that only this body uses.
  HostCall call{};
  std::vector<std::size_t> after{};  ///< Earlier parts, among them the last of its queue.
};

/// What the device runtime asks of the host's, by CUDA's numbers. An answer is empty if the number means
/// nothing.
struct DeviceFacts {
  std::function<std::optional<std::uint64_t>(unsigned)> attribute{}, limit{};
};

/// How closely the checks look at a piece of work.
enum class Scrutiny : std::uint8_t {
  none,    ///< Set-up and restore.
  values,  ///< An oracle: only its use of undefined values.
  full,
};

struct Task;
/// Enqueued work. It may be kept, and waited for, long after the work has ended.
using Ticket = std::shared_ptr<Task>;

struct Submission {
  Work work{};
  /// Work with the same number runs in the order enqueued. Any number will do; streams, events and
  /// graphs are the caller's business.
  std::uint64_t queue = 0;
  std::vector<Ticket> after{};  ///< Null tickets are ignored.
  HostCall call{};
  Scrutiny scrutiny = Scrutiny::full;
};

}  // namespace heisen::cpu
