#pragma once

#include <deque>

#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

/// The warps whose lanes all poll. Each sleeps until the word that it last polled changes. That need not be
/// all that it waits for, and it may be counting its tries, so it also gets a turn now and then.
class Pollers {
 public:
  bool empty() const { return m_sleepers.empty(); }
  std::size_t size() const { return m_sleepers.size(); }
  /// `now` counts turns.
  void add(Warp& warp, std::uint64_t now);
  /// The same, but if the warp has itself changed the word, it is the first to be woken. It has just left a
  /// lock that its other lanes want, and waking all other warps for each lane would cost the square of their
  /// number.
  void add_after_turn(Environment& environment, Warp& warp, std::uint64_t now);

  // Each removes its choice, and gives null when there is none.
  Warp* take_changed(Environment& environment);
  Warp* take_due(std::uint64_t now);
  Warp* take_oldest();

 private:
  struct Sleeper {
    Warp* warp = nullptr;
    std::uint64_t due = 0;
  };

  Warp* take(const std::deque<Sleeper>::iterator& sleeper);

  std::deque<Sleeper> m_sleepers;
};

}  // namespace heisen::cpu
