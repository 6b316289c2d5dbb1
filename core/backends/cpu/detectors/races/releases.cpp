#include "backends/cpu/detectors/races/releases.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/detectors/races/atomicity.hpp"
#include "backends/cpu/device/memory_model.hpp"

namespace heisen::detectors {
namespace {

template <class Visit>
void for_each_word(const cpu::Access& access, unsigned lane, Visit visit) {
  const std::size_t offset = access.offsets[lane];
  for (std::size_t word = offset / 4; word * 4 < offset + access.op.access_bytes(); ++word)
    visit(word, access.region.base + word * 4);
}

template <class Map>
const typename Map::mapped_type* entry_in(const Map& map, typename Map::key_type key) {
  const auto found = map.find(key);
  return found != map.end() ? &found->second : nullptr;
}

/// A block that is slow to leave a grid's barrier must not acquire others' arrivals at the next one: it
/// need not have been slow.
bool is_grid_barrier(const cpu::Access& access) { return access.region.base == access.grid().workspace; }

std::uint32_t word_after(const cpu::Access& access, unsigned lane) {
  std::uint32_t word = 0;
  std::memcpy(&word, access.region.data + access.offsets[lane], std::min(4U, access.op.access_bytes()));
  return word;
}

/// Cooperative groups make the arrivals add up to the top bit.
bool have_all_arrived(const cpu::Access& access, unsigned lane) { return word_after(access, lane) << 1 == 0; }

/// An exchange for anything but zero, or a compare-and-swap of zero for it. Any other read looks at a flag.
bool takes_lock(const cpu::Access& access, unsigned lane) {
  const cpu::Op& op = access.op;
  if (op.code != cpu::Code::atomic || !cpu::has_lane(access.writing, lane)) return false;
  const bool is_zero =
      std::ranges::all_of(std::span(access.stored + lane * op.access_bytes(), op.access_bytes()),
                          [](std::byte byte) { return byte == std::byte{0}; });
  if (op.is_compare_exchange()) return is_zero && word_after(access, lane) != 0;
  return op.kind<cpu::AtomicKind>() == cpu::AtomicKind::exchange && !is_zero;
}

}  // namespace

void Releases::remember(std::size_t index, Past past) {
  std::vector<Past>& pasts = m_pasts[index];
  if (pasts.size() == cpu::Moments::reach) pasts.erase(pasts.begin());
  pasts.push_back(std::move(past));
}

void Releases::read(BlockOrder& order, const cpu::Access& access, unsigned lane) const {
  if (empty()) return;
  for_each_word(access, lane, [&](std::size_t index, cpu::Address address) {
    const Word* word = entry_in(m_words, index);
    const BlockOrder::Released* local = entry_in(order.released, address);
    if (const auto* pasts = access.moments != nullptr ? entry_in(m_pasts, index) : nullptr) {
      for (auto past = pasts->rbegin(); past != pasts->rend() && past->moment > access.moments->read[lane];
           ++past) {
        word = &past->word;
        if (past->block == order.first_warp()) local = &past->local;
      }
    }
    if (word == nullptr || word->sequence == 0 || !sizes_agree(*word->last_write, access.op)) return;
    ScopedClocks clocks;
    if (local != nullptr && local->sequence == word->sequence) clocks.block = local->clock;
    if (access.is_wide() || m_is_generous)
      clocks.device = is_grid_barrier(access) ? word->completed : word->device;
    if (!cpu::acquires(access.op.order)) {
      return order.observe(access.warp.index, lane, clocks,
                           !access.op.discards_result && !takes_lock(access, lane));
    }
    if (access.is_wide()) {
      order.acquire(access.warp.index, lane, clocks.device);
    } else {
      order.observe(access.warp.index, lane, {.device = clocks.device}, false);
    }
    order.acquire(access.warp.index, lane, clocks.block);
  });
}

void Releases::write(BlockOrder& order, const cpu::Access& access, unsigned lane) {
  const cpu::Op& op = access.op;
  const bool device_wide = access.is_wide();
  ScopedClocks clocks;
  if (!cpu::releases(op.order) || !device_wide) clocks = order.fenced(access.warp.index, lane);
  if (cpu::releases(op.order)) {
    clocks.block = order.release(access.warp.index, cpu::lane_bit(lane));
    if (device_wide) clocks.device = clocks.block;
  }
  const std::uint32_t writer = (order.first_warp() + access.warp.index) * cpu::warp_size + lane;
  // Bytes and halves share a word's entry with their neighbours, whose releases must stay.
  const bool continues = op.code == cpu::Code::atomic || op.access_bytes() < 4 || m_is_generous;
  if (clocks.block.empty() && (continues || m_words.empty())) return;
  for_each_word(access, lane, [&](std::size_t index, cpu::Address address) {
    Word& word = m_words[index];
    BlockOrder::Released& local = order.released[address];
    if (access.moments != nullptr)
      remember(index, {access.moments->written[lane], word, order.first_warp(), local});
    if (word.sequence == 0 || (!continues && word.last_writer != writer)) word = {++m_sequences};
    word.last_writer = writer;
    word.last_write = &op;
    if (device_wide || m_is_generous) word.device.join(clocks.device);
    if (is_grid_barrier(access) && have_all_arrived(access, lane)) word.completed = word.device;
    if (local.sequence != word.sequence) local = {word.sequence};
    local.clock.join(clocks.block);
  });
}

void Releases::overwrite(const cpu::Access& access) {
  if (access.op.access_bytes() < 4) return;
  for (const unsigned lane : cpu::EachLane(access.lanes)) {
    for_each_word(access, lane, [&](std::size_t index, cpu::Address) {
      auto entry = m_words.extract(index);
      if (entry && access.moments != nullptr)
        remember(index, {access.moments->written[lane], std::move(entry.mapped())});
    });
  }
}

}  // namespace heisen::detectors
