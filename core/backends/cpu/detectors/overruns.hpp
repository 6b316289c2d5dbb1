// Which of a launch's faults have one cause.
//
// A missing guard makes the same threads overrun several arrays. So two lines have one cause when a thread
// overruns both at the same index of arrays of the same length. Once the launch has ended, they also have
// when several threads, but not all, overrun one and:
// - just those overrun the other, on the same side;
// - some of them overrun the other, each in the same row;
// - those that do not overrun the other all overrun a third line, as with a guard in two dimensions.
//
// A later fault comes of an overrun when the thread's address, or the branch that led it there, is computed
// from a read that was dropped.
//
// It does not follow a value through memory or out of a call, so with -G such a fault stays apart.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "backends/cpu/device/observer.hpp"
#include "findings/diagnosis.hpp"

namespace heisen::detectors {

/// Those of one launch, by line, as findings are.
class Overruns {
 public:
  struct Element {
    std::int64_t index = 0, length = 0;
    bool operator==(const Element&) const = default;
  };
  struct Line {
    Spot access{};
    std::map<std::uint64_t, Element> by_thread{};  ///< What each overran first.
    std::optional<Diagnosis> finding{};            ///< If this launch made it, and no cause is known yet.
  };

  /// The earlier overrun that this fault's thread shows to be its cause; else null.
  const Spot* cause_of(const cpu::Fault& fault) const;
  /// For an overrun. `finding` is null unless it made one that has no cause.
  void add(const cpu::Fault& fault, const Diagnosis* finding);
  /// The findings whose cause shows only now that all threads have ended, each with that cause.
  std::vector<Diagnosis> conclude(const cpu::Grid& grid) const;

 private:
  std::list<Line> m_lines;  ///< In the order of their first overrun.
  std::unordered_map<cpu::Site, Line*, cpu::SiteHash> m_by_site;
};

/// A vector access is counted in its elements.
std::size_t element_bytes(const cpu::Fault& fault);

}  // namespace heisen::detectors
