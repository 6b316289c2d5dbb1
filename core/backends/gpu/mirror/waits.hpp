// A mirrored thread may wait for something that the mirror does not run: another block, another stream or the
// host. If its wait has a limit, it then gives up and takes a path that no real run takes. This follows each
// lane that polls a word of global memory, until it has seen that word change.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/cpu/device/observer.hpp"

namespace heisen::mirror {

class Waits {
 public:
  struct Wait {
    cpu::Site site{};
    cpu::Address address = 0;
    std::uint64_t value = 0;  ///< As it was read.
    unsigned lane = 0;
    std::uint32_t barriers_passed = 0;
    bool has_repeated = false;  ///< Until then it may be a wait's last read.
  };

  /// For a read of global memory that may poll.
  void note(const cpu::Access& access);
  /// True if one of the block's threads has given up.
  bool end(const cpu::Block& block);

  bool any() const;
  /// Whether there has been one in this launch.
  bool has_had_any() const { return m_has_had_any; }
  /// Whether a thread has left its wait with the word unchanged. A false yes is possible.
  bool has_any_given_up() const;
  std::uint64_t waits_ended() const { return m_waits_ended; }
  /// That of the lowest thread which waits.
  std::optional<std::pair<const cpu::Warp*, Wait>> first() const;
  void clear() { *this = {}; }

 private:
  std::unordered_map<const cpu::Warp*, std::vector<Wait>> m_by_warp;
  std::uint64_t m_waits_ended = 0;
  bool m_has_had_any = false;
};

}  // namespace heisen::mirror
