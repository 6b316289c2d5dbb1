// A vector clock over millions of threads. It is an immutable radix tree over warp numbers with shared
// nodes: copying is free, and a join costs only what the two sides do not share. That keeps a chain of
// releases and acquires across thousands of blocks linear.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>

#include "backends/cpu/device/lanes.hpp"

namespace heisen::detectors {

/// Numbers every warp that ever runs, across launches.
using WarpId = std::uint32_t;
inline constexpr WarpId no_warp = ~WarpId{0};
/// A warp's own count of the moments at which it let others see its accesses.
using Time = std::uint32_t;

class Clock {
 public:
  struct Node : boost::intrusive_ref_counter<Node, boost::thread_unsafe_counter> {
    Node(WarpId key, unsigned level) : prefix(key), height(level) {}
    virtual ~Node() = default;

    WarpId prefix;  ///< What the warp numbers below it share.
    unsigned height;
  };

  Clock() = default;
  /// Knows of those lanes' accesses before `time`, and nothing else.
  Clock(WarpId warp, cpu::LaneMask lanes, Time time);

  /// The thread's accesses before this time are known.
  Time time_of(WarpId warp, unsigned lane) const;
  /// The first warp from that one on of which something is known, or else `no_warp`.
  WarpId first_known(WarpId from) const;
  /// Whether the two are one object. Equal clocks need not be.
  bool is(const Clock& other) const { return m_root == other.m_root; }
  bool empty() const { return !m_root; }

  void join(const Clock& other) {
    if (other.m_root && other.m_root != m_root) join_different(other);
  }

 private:
  void join_different(const Clock& other);

  boost::intrusive_ptr<const Node> m_root;
};

}  // namespace heisen::detectors
