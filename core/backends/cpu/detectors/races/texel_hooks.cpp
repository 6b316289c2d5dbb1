// A texture fetch is a non-coherent load of each texel that it takes. A surface's accesses are plain.
#include "backends/cpu/detectors/races/race_detector.hpp"

namespace heisen::detectors {

void RaceDetector::texel_access(const cpu::TexelAccess& access) {
  LoggedLaunch* launch = launch_of(access.grid());
  if (launch == nullptr) return;
  BlockOrder& order = *access.warp.block->attachments.find<BlockOrder>();
  const auto index = stamp_async(*launch, access, order.time(access.warp.index));
  if (!index) return;
  Viewpoint view(m_log, *launch, order, access.warp);
  Record record(order.first_warp() + access.warp.index, true, Strength::plain, *index);
  WordCheck::StoresSame stores_same;
  if (access.stored == nullptr) {
    record = record.as_read(access.op.non_coherent);
  } else {
    stores_same = [&access](Record, unsigned, std::size_t word, unsigned mask) {
      const cpu::Span& texel = access.texels.front();
      for (const unsigned byte : cpu::EachLane(mask)) {
        if (texel.region->data[word * 4 + byte] != access.stored[word * 4 + byte - texel.offset])
          return false;
      }
      return true;
    };
  }
  for (const cpu::Span& texel : access.texels) {
    if (texel.region != nullptr)
      check_span(view, access, texel, record.with(cpu::first_lane(access.lanes), 15), stores_same);
  }
}

}  // namespace heisen::detectors
