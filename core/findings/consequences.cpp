#include "findings/consequences.hpp"

namespace heisen::findings {

bool may_follow_from_misled_host(const Diagnosis& finding) {
  switch (finding.kind) {
    case Kind::shared_race:
    case Kind::global_race:
    case Kind::stream_race:
    case Kind::host_race:
    case Kind::barrier_divergence:
    case Kind::misaligned_access:
    case Kind::use_after_free: return false;
    case Kind::out_of_bounds:
      return finding.locations.empty() || finding.locations.front().actor != Actor::thread;
    default: return true;
  }
}

}  // namespace heisen::findings
