#include "backends/cpu/detectors/parallel/claims.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "backends/cpu/detectors/races/task_races.hpp"
#include "backends/cpu/detectors/values/memory_shadow.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::detectors {
namespace {

constexpr std::size_t claimed_page_bytes = 4096, widest_access = 32;
/// An owner is 0, a thread, or `nobody` once two have read; and this bit.
constexpr std::uint32_t has_written = 1U << 31;

/// Returns whether the claim fails. It has no branches, so that a warp's claims make a few vector
/// instructions.
[[gnu::always_inline]] inline bool contest(std::uint32_t& owner, std::uint32_t thread, bool writes) {
  const std::uint32_t before = owner;
  const bool is_free = (before == 0) | ((before & ~has_written) == thread);
  owner = is_free ? before | thread | (writes ? has_written : 0) : Ledger::nobody | (before & has_written);
  const bool is_taken = !is_free;
  return is_taken & (writes | (before >= has_written));
}

}  // namespace

struct alignas(64) Ledger::PageState {
  bool is_locked, is_saved;
  bool was_uniform;  ///< As after a memset. It is then saved as just this byte.
  std::byte filler;
};

/// Holds one page at a time.
class Ledger::PageLock {
 public:
  explicit PageLock(Ledger& ledger) : m_ledger(ledger) {}
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;
  ~PageLock() { release(); }

  void hold(std::size_t offset, bool writes) {
    const std::size_t page = offset / claimed_page_bytes;
    PageState* wanted = &m_ledger.state_of(page);
    if (wanted == m_held) return;
    release();
    while (std::atomic_ref(wanted->is_locked).exchange(true, std::memory_order_acquire))
      std::this_thread::yield();
    m_held = wanted;
    if (writes && !std::exchange(wanted->is_saved, true)) m_ledger.save(page);
  }

 private:
  void release() {
    if (m_held != nullptr) std::atomic_ref(m_held->is_locked).store(false, std::memory_order_release);
  }

  Ledger& m_ledger;
  PageState* m_held = nullptr;
};

Ledger::Ledger(cpu::Allocation& memory, unsigned grain, std::uint64_t threads)
    : m_memory(memory), m_grain(grain), m_shift(grain / 2) {
  if (grain == 0) return;
  const std::size_t owner_bytes = ((memory.bytes + widest_access) >> m_shift) * sizeof(std::uint32_t);
  m_owners = cpu::Buffer(owner_bytes);
  m_before = cpu::Buffer(memory.bytes);
  m_pages = cpu::Buffer((memory.bytes / claimed_page_bytes + 1) * sizeof(PageState));
  // With so many threads, most of it will be written.
  if (threads * widest_access < memory.bytes) return;
  m_owners.expect_use(0, owner_bytes);
  m_before.expect_use(0, memory.bytes);
}

Ledger::PageState& Ledger::state_of(std::size_t page) const {
  return reinterpret_cast<PageState*>(m_pages.data())[page];
}

std::size_t Ledger::bytes_in(std::size_t page) const {
  return std::min(claimed_page_bytes, m_memory.bytes - page * claimed_page_bytes);
}

// No thread can have written the page yet, or write it before the lock is free.
void Ledger::save(std::size_t page) {
  const std::size_t start = page * claimed_page_bytes;
  const std::byte* data = m_memory.data + start;
  PageState& state = state_of(page);
  state.filler = data[0];
  state.was_uniform = std::memcmp(data, data + 1, bytes_in(page) - 1) == 0;
  if (!state.was_uniform) std::memcpy(m_before.data() + start, data, bytes_in(page));
  const std::lock_guard lock(m_mutex);
  m_saved.push_back(page);
}

HEISEN_VECTORIZED std::optional<cpu::LaneMask> Ledger::claim(const cpu::Access& access,
                                                             std::uint32_t first_thread) {
  const bool writes = access.writing != 0, is_anonymous = access.op.non_coherent;
  const unsigned count = std::max(access.op.access_bytes() >> m_shift, 1U);
  const auto thread = [=](unsigned lane) { return is_anonymous ? nobody : first_thread + lane; };
  PageLock lock(*this);
  std::uint32_t lost = 0;
  cpu::LaneMask own = 0;
  if (access.contiguous && access.op.access_bytes() == m_grain &&
      access.offsets.front() / claimed_page_bytes == access.offsets.back() / claimed_page_bytes) {
    lock.hold(access.offsets.front(), writes);
    std::uint32_t* run = owners(access.offsets.front());
    std::uint32_t all = has_written;
    for (unsigned lane = 0; lane < cpu::warp_size; ++lane) {
      lost |= contest(run[lane], thread(lane), writes);
      all &= run[lane];
    }
    own = all != 0 ? cpu::all_lanes : 0;
    for (unsigned lane = 0; lane < cpu::warp_size && all == 0; ++lane) own |= run[lane] >> 31 << lane;
  } else {
    for (const unsigned lane : cpu::EachLane(access.lanes)) {
      lock.hold(access.offsets[lane], writes);
      std::uint32_t all = has_written;
      for (std::uint32_t& owner : std::span(owners(access.offsets[lane]), count)) {
        lost |= contest(owner, thread(lane), writes);
        all &= owner;
      }
      own |= all >> 31 << lane;
    }
  }
  return lost == 0 ? std::optional(own) : std::nullopt;
}

bool Ledger::claim_for_nobody(const cpu::Span& read) {
  PageLock lock(*this);
  lock.hold(read.offset, false);
  for (std::uint32_t* owner = owners(read.offset); owner <= owners(read.offset + read.bytes - 1); ++owner) {
    if (contest(*owner, nobody, false)) return false;
  }
  return true;
}

void Ledger::undo() {
  for (const std::size_t page : m_saved) {
    const std::size_t start = page * claimed_page_bytes;
    if (const PageState& state = state_of(page); state.was_uniform) {
      std::fill_n(m_memory.data + start, bytes_in(page), state.filler);
    } else {
      std::memcpy(m_memory.data + start, m_before.data() + start, bytes_in(page));
    }
  }
}

void Ledger::define_written() {
  auto* shadow = m_memory.attachments.find<MemoryShadow>();
  if (shadow == nullptr) return;
  const auto is_written = [](std::uint32_t owner) { return owner >= has_written; };
  for (const std::size_t page : m_saved) {
    const std::size_t start = page * claimed_page_bytes;
    if (shadow->is_defined(start, bytes_in(page))) continue;
    const std::uint32_t *end = owners(start + bytes_in(page)), *run = owners(start);
    while ((run = std::find_if(run, end, is_written)) != end) {
      const std::uint32_t* first = std::exchange(run, std::find_if_not(run, end, is_written));
      shadow->define((first - owners(0)) * m_grain, (run - first) * m_grain);
    }
  }
}

Ledger& Claims::ledger_for(cpu::Allocation& memory, unsigned grain) {
  const std::lock_guard lock(m_mutex);
  unsigned& finest = m_grains[&memory];
  if (grain != 0 && (finest == 0 || grain < finest)) finest = grain;
  if (const auto known = m_ledgers.find(&memory); known != m_ledgers.end()) {
    if (known->second.grain() != finest) throw Restart{};
    return known->second;
  }
  // The host has touched it since the launch was enqueued, or an access could straddle two pages.
  const auto* ranges = memory.attachments.find<RegionOrder>();
  if ((ranges != nullptr && !ranges->by_host.empty() && ranges->by_host.back().next_id > m_launch.id) ||
      (finest != 0 && memory.base % widest_access != 0))
    throw Doubt{};
  return m_ledgers.try_emplace(&memory, memory, finest, m_threads).first->second;
}

void Claims::undo() {
  for (auto& [memory, ledger] : m_ledgers) ledger.undo();
  m_ledgers.clear();
}

void Claims::define_written() {
  for (auto& [memory, ledger] : m_ledgers) ledger.define_written();
}

}  // namespace heisen::detectors
