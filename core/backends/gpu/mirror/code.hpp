#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "backends/gpu/mirror/launch.hpp"
#include "backends/gpu/mirror/replica.hpp"
#include "backends/gpu/mirror/source.hpp"

namespace heisen::mirror {

/// The program's modules, decoded for the executor, with their variables and functions at the device's
/// addresses.
class Code {
 public:
  Code(Replica& replica, RealDevice& device);
  ~Code();
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  /// Gives the subject its kernel and traits, or else an obstacle.
  void decode(const Source& source, Subject& subject);
  /// The host has written memory that may be a variable's.
  void note_write(const Range& range);

 private:
  struct Loaded;

  Loaded& load(const Source& source);
  void place_functions(Loaded& loaded, const Source& source);

  Replica& m_replica;
  RealDevice& m_device;
  /// Never unloaded: what the detectors keep names their instructions.
  std::map<std::pair<std::shared_ptr<const void>, const void*>, std::unique_ptr<Loaded>> m_loaded;
  std::vector<Range> m_written;
};

}  // namespace heisen::mirror
