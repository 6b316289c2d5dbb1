#pragma once

#include "backends/cpu/detectors/barriers.hpp"
#include "backends/cpu/detectors/bulk/block_exits.hpp"
#include "backends/cpu/detectors/bulk/fragments_in_flight.hpp"
#include "backends/cpu/detectors/bulk/map_fences.hpp"
#include "backends/cpu/detectors/bulk/proxy_fences.hpp"
#include "backends/cpu/detectors/deadlock.hpp"
#include "backends/cpu/detectors/detector_list.hpp"
#include "backends/cpu/detectors/faults.hpp"
#include "backends/cpu/detectors/kernel_filter.hpp"
#include "backends/cpu/detectors/races/race_detector.hpp"
#include "backends/cpu/detectors/values/definedness.hpp"

namespace heisen::detectors {

/// A detector joins by its entry here. The filter comes first, since it tells the others what to look at.
/// Definedness precedes the faults, so that an undefined address is named before the overrun that it causes.
/// `Extra` is what a program's own run and a rerun do not share.
template <class... Extra>
using AllDetectors =
    DetectorList<KernelFilter, Extra..., Definedness, FaultDetector, DeadlockDetector, BarrierDetector,
                 RaceDetector, ProxyFenceDetector, MapFenceDetector, FragmentDetector, BlockExitDetector>;

}  // namespace heisen::detectors
