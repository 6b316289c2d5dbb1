// A finding as back ends make it and pass it on: types, where the installed Finding has words.
// findings/wording.hpp turns the one into the other.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "findings/advice/advice.hpp"
#include "heisen/finding.hpp"

namespace heisen {

/// What happens at a line. It is spelled out as Location::role.
enum class Act : std::uint8_t {
  none,
  read,
  write,
  atomic,
  update,  ///< A read, and then a write.
  async_read,
  async_write,
  unseen_write,  ///< A GPU saw its effect, but not its line.
  use,
  shuffle,
  poll,
  wait,
  barrier,
  last_barrier,
  warp_operation,
  fault,
  launch,
  copy,
  memset,
  callback,
  allocation,
  free,
  first_free,
  oracle,
  variant,
  flag_set,  ///< The flag, ticket or lock that was meant to order a hand-over.
  flag_seen,
};

/// Who does it. It is spelled out as Location::actor.
enum class Actor : std::uint8_t {
  unknown,
  thread,  ///< The one at Spot::place.
  call,    ///< The one that Spot::call names.
  host,
  device_code,
  oracle,
  another_lane,
  another_thread,
  anything_else,  ///< Another thread, another stream or the host.
};

/// A source line and its part in a diagnosis.
struct Spot {
  std::string file{};  ///< Empty when the program carries no line information.
  std::uint32_t line = 0;
  Act act = Act::none;
  Actor actor = Actor::unknown;
  std::string kernel{};  ///< A short readable name; empty for host code.
  std::string call{};
  std::optional<ThreadPlace> place{};
  std::array<std::uint32_t, 3> grid{1, 1, 1}, block{1, 1, 1};  ///< Of the launch that `place` lies in.
  std::vector<StackFrame> stack{};                             ///< Its callers, innermost first.
  std::string stream{};                                        ///< As Location::stream.

  bool operator==(const Spot&) const = default;
};

enum class Change : std::uint8_t;  // findings/changes.hpp

struct Edit {
  Change change{};
  EditPlace place = EditPlace::at;
  std::string file{};
  std::uint32_t line = 0;
  StackFrame other{};  ///< The work that a wait is for, the read of an update, or a loop that needs braces.

  bool operator==(const Edit&) const = default;
};

/// A Remedy, as types.
struct Mend {
  std::vector<Edit> edits{};
  bool verified = false;
  std::uint32_t schedules = 0;  ///< That it was tried under; 0 for an order of work.
  std::uint64_t blocks = 0;     ///< That it was tried on, if not on all.

  bool operator==(const Mend&) const = default;
};

struct Diagnosis {
  Kind kind = Kind::crash;
  Severity severity = Severity::error;
  std::string message{};         ///< As Finding::message.
  std::vector<Advice> advice{};  ///< Causes first, then what would stop it.
  /// A race's first two are its two accesses. An uninitialised read's first is the load.
  std::vector<Spot> locations{};
  std::uint64_t count = 1;
  std::optional<Mend> mend{};

  // No report shows these two. They link it to other findings: see follows.hpp.
  std::string memory{};         ///< What it is about, where no allocation's line says so.
  std::optional<Spot> cause{};  ///< The overrun that it comes of, or that comes of the same.

  bool operator==(const Diagnosis&) const = default;
};

}  // namespace heisen
