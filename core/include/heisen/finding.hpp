#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heisen/kind.hpp"

namespace heisen {

enum class Severity : std::uint8_t { warning, error };

/// One GPU thread at one moment.
struct ThreadPlace {
  std::array<std::uint32_t, 3> block{};
  std::array<std::uint32_t, 3> thread{};
  std::uint32_t barriers_passed = 0;  ///< Block barriers that the thread had been through.

  bool operator==(const ThreadPlace&) const = default;
};

/// A call that led to a location.
struct StackFrame {
  std::string file{};
  std::uint32_t line = 0;
  std::string function{};  ///< The one that holds this line; empty when it is not known.

  bool operator==(const StackFrame&) const = default;
};

struct GridShape {
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};

  bool operator==(const GridShape&) const = default;
};

/// A source line and the part that it plays in a finding.
struct Location {
  std::string file{};  ///< Empty when the program carries no line information.
  std::uint32_t line = 0;
  std::string role{};    ///< "write", "read", "atomic", "barrier", "launch", "allocation", ...
  std::string actor{};   ///< Who did it: "block 2, thread 40", "cudaMemcpyAsync", "the host".
  std::string kernel{};  ///< A short readable name; empty for host code.
  std::string text{};    ///< The source line, when the file can be read.
  std::optional<ThreadPlace> place{};
  std::vector<StackFrame> stack{};   ///< Its callers, innermost first.
  std::optional<GridShape> shape{};  ///< Of the launch that `place` lies in.
  std::string stream{};              ///< Given where streams matter: "the default stream".

  bool operator==(const Location&) const = default;
};

enum class EditPlace : std::uint8_t { before, after, at };

/// One change to the source.
struct SourceEdit {
  std::string action{};  ///< "insert-barrier", "insert-fence", "make-atomic", "order-streams", ...
  std::string file{};
  std::uint32_t line = 0;
  EditPlace place = EditPlace::at;
  std::string code{};  ///< A whole statement to put before or after the line; else empty.

  bool operator==(const SourceEdit&) const = default;
};

/// Edits that together should end a finding.
struct Remedy {
  std::vector<SourceEdit> edits{};
  bool verified = false;  ///< They were tried: the finding was gone, and no new one came.
  std::string text{};     ///< What to do, and what trying it showed.

  bool operator==(const Remedy&) const = default;
};

/// One bug, with its repeats merged.
struct Finding {
  Kind kind = Kind::crash;
  Severity severity = Severity::error;
  std::string message{};  ///< What happened, and to what. Reads on from the kind: "on bins[17] (4 bytes)".
  std::string advice{};   ///< Why it can happen, and what would stop it.
  /// A race's first two are its two accesses. An uninitialised read's first is the load.
  std::vector<Location> locations{};
  std::uint64_t count = 1;  ///< How often it was seen.
  std::string again{};      ///< A shell command that repeats it.
  std::optional<Remedy> remedy{};
  std::optional<std::uint32_t> follows{};  ///< The earlier finding of its list whose cause it shares.

  bool operator==(const Finding&) const = default;
};

/// The spelling that reports and suppression files use, such as "global-race".
std::string_view to_string(Kind kind);
std::string_view to_string(Severity severity);

}  // namespace heisen
