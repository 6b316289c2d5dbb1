#include "backends/cpu/detectors/remedies/clues.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/detectors/wording.hpp"

namespace heisen::detectors {

void Clues::access(const cpu::Access& access) {
  constexpr std::size_t most_signals = 16, most_words = 1 << 16;
  const cpu::Op& op = access.op;
  if (op.order == cpu::Order::weak || op.code == cpu::Code::mbarrier) return;
  const bool reads = op.is_strong_read() && !op.discards_result && !op.is_reduction;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    const std::byte* word = access.region.data + access.offsets[lane];
    const std::uint64_t thread =
        (access.warp.block->number * cpu::warp_size + access.warp.index) * cpu::warp_size + lane;
    const auto writer = m_writers.find(word);
    if (reads && writer != m_writers.end() && writer->second.thread != thread &&
        signals.size() < most_signals) {
      const Signal signal{writer->second.site, access.site()};
      if (std::ranges::count(signals, signal) == 0) signals.push_back(signal);
    }
    if (!cpu::has_lane(access.writing, lane)) continue;
    if (writer == m_writers.end() && m_writers.size() == most_words) m_writers.clear();
    m_writers[word] = {access.site(), thread};
  }
}

void Clues::bulk_issued(const cpu::Step& step, const cpu::BulkCopy& copy) {
  const cpu::Region* region = copy.mbarrier.region;
  if (region == nullptr) return;
  const bool has_name = !region->name.empty() && region->block == step.warp.block;
  const std::string operand = has_name ? fmt::format("[{}+{}]", region->name, copy.mbarrier.offset) : "";
  std::string& known = mbarriers.try_emplace(step.site(), operand).first->second;
  if (known != operand) known.clear();
}

void EarlyAccess::block_started(cpu::Block& block) {
  for (const cpu::Warp& warp : block.warps) m_have_waited[&warp] = 0;
}

void EarlyAccess::grid_dependency(const cpu::Step& step) {
  if (step.op.code == cpu::Code::wait_for_grid) m_have_waited[&step.warp] |= step.lanes;
}

void EarlyAccess::access(const cpu::Access& access) {
  if (was_seen || access.region.space != cpu::Space::global ||
      (access.lanes & ~m_have_waited[&access.warp]) == 0)
    return;
  if (!m_elsewhere.insert(access.site()).second) return;
  const Spot own = locate_site(access.site(), nullptr, Act::none),
             wanted = locate_site(m_site, nullptr, Act::none);
  was_seen = own.line == wanted.line && own.file == wanted.file;
}

}  // namespace heisen::detectors
