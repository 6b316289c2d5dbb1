// Without a MemoryModel, every access takes effect at once and for all. With one, memory still holds the
// latest value of each byte, but a thread may be given an earlier one. The model learns what orders threads
// as an Observer does, whether or not the checks are on.
#pragma once

#include <functional>

#include "backends/cpu/device/observer.hpp"

namespace heisen::cpu {

/// For each lane of an access, its places in the count of all writes.
struct Moments {
  /// A read passes over at most so many writes to a word.
  static constexpr unsigned reach = 8;

  PerLane<std::uint64_t> read{};  ///< It is given memory as it was after that write.
  PerLane<std::uint64_t> written{};
};

/// `load`, `store` and `update` give the access its Moments. They come before the `access` hook.
class MemoryModel : public Observer {
 public:
  /// Works out one lane's new value from an old one. False if it writes nothing.
  using Change = std::function<bool(const std::byte* old, std::byte* value)>;

  /// Forgets all launches.
  virtual void restart(std::uint64_t seed) = 0;
  /// Whether the launch is to run under the model.
  virtual bool takes(const Grid& grid) const = 0;
  /// From now on, every thread sees all that has been written so far.
  virtual void publish_all() = 0;

  /// Returns the lanes that are given stale values. Those go to `values`, `op.access_bytes()` a lane.
  virtual LaneMask load(Access& access, std::byte* values) = 0;
  /// Before it takes effect.
  virtual void store(Access& access) = 0;
  /// Carries out one lane's atomic, and gives what it read. True if that was stale.
  virtual bool update(Access& access, unsigned lane, const Change& change, std::byte* old) = 0;
  /// Whether the warp should wait a while after this fence, and let others pass theirs.
  virtual bool lingers_after(const Step& fence) = 0;
};

}  // namespace heisen::cpu
