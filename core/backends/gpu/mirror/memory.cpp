#include "backends/gpu/mirror/memory.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/detectors/races/history.hpp"
#include "backends/cpu/detectors/races/task_races.hpp"
#include "backends/cpu/device/code/directives.hpp"
#include "backends/cpu/device/code/syntax.hpp"
#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::mirror {
namespace {

constexpr std::size_t page_size = cpu::Allocation::page_bytes;
/// Beside the executor's other windows; see layout.hpp.
constexpr Address constant_window = 0x1A00'0000'0000, passing_window = 0x1B00'0000'0000;
constexpr std::size_t own_margin = 64 << 10, largest_own = 1 << 30;
/// The device maps memory in such blocks, and hands out small allocations from within them.
constexpr Address mapping_granule = 2 << 20;
constexpr std::size_t frees_remembered = 4096, pages_read_ahead = 32, most_denials_kept = 1 << 16;

/// The compiler makes these, and nothing changes them. The driver need not know their names.
bool is_compilers_own(const ptx::Variable& variable) {
  const std::string& name = variable.name;
  return name.find('$') != std::string::npos || name.starts_with("__unnamed_") ||
         name.starts_with("__cudart_") || name.starts_with("__const") || name.starts_with("_ZT");
}

}  // namespace

Piece& Memory::add(const Range& range, std::size_t margin, Piece::Source source, const cpu::HostCall& call) {
  auto piece = std::make_unique<Piece>();
  piece->base = range.start;
  piece->bytes = range.bytes;
  piece->margin = margin;
  piece->source = source;
  piece->made = {call};

  const Range taken = piece->with_margins();
  auto entry = m_pieces.lower_bound(taken.start);
  if (entry != m_pieces.begin() && std::prev(entry)->second->range().overlaps(taken)) --entry;
  while (entry != m_pieces.end() && entry->first < taken.end()) entry = remove(entry);
  if (source == Piece::Source::driver || source == Piece::Source::graph) m_passing.push_back(range.start);
  return *(m_pieces[range.start] = std::move(piece));
}

Memory::Pieces::iterator Memory::remove(Pieces::iterator entry) {
  Piece* piece = entry->second.get();
  m_recent = {};
  if (!piece->fetched.empty()) std::erase(m_open, piece);
  m_accessed.erase(piece);
  return m_pieces.erase(entry);
}

Piece* Memory::find(Address address) const {
  Piece* below = neighbours(address).first;
  return below != nullptr && below->range().holds(address) ? below : nullptr;
}

std::pair<Piece*, Piece*> Memory::neighbours(Address address) const {
  const auto above = m_pieces.upper_bound(address);
  return {above != m_pieces.begin() ? std::prev(above)->second.get() : nullptr,
          above != m_pieces.end() ? above->second.get() : nullptr};
}

void Memory::free(Piece& piece, const cpu::HostCall& call) {
  release(piece, {call});
  m_freed.push_back(piece.base);
  if (m_freed.size() <= frees_remembered) return;
  if (const auto oldest = m_pieces.find(m_freed.front()); oldest != m_pieces.end() && oldest->second->freed)
    remove(oldest);
  m_freed.pop_front();
}

void Memory::release(cpu::Allocation& allocation, const cpu::Origin& origin) {
  m_recent = {};
  allocation.freed = origin;
  allocation.attachments.clear();
  if (allocation.kind != cpu::MemoryKind::heap) return;
  allocation.storage = {};
  allocation.data = nullptr;
}

std::optional<cpu::MemoryKind> Memory::kind_at(Address address) const {
  if (const Piece* piece = find(address); piece != nullptr && !piece->freed)
    return piece->source == Piece::Source::variable && !piece->host_visible() ? cpu::MemoryKind::device
                                                                              : piece->kind;
  const std::optional<Mapping> mapping = m_device.mapping_at(address);
  return mapping ? std::optional(mapping->kind) : std::nullopt;
}

cpu::Allocation* Memory::owner(Address address) {
  for (Piece* piece : m_recent)
    if (piece != nullptr && address - piece->base < piece->bytes) return piece;
  Piece* piece = look_up(address);
  if (piece == nullptr || piece->freed) return piece;
  open(*piece);
  return m_recent[m_next_recent++ % m_recent.size()] = piece;
}

std::optional<Mapping> Memory::ask_driver(Address address) {
  if (m_unmapped.contains(address)) return std::nullopt;
  const std::optional<Mapping> mapping = m_device.mapping_at(address);
  if (mapping && mapping->holds(address)) return mapping;
  if (m_unmapped.size() < most_denials_kept) m_unmapped.insert(address);
  return std::nullopt;
}

bool Memory::is_mapped(const Range& range) {
  const std::optional<Mapping> mapping = ask_driver(range.start);
  return mapping && range.end() <= mapping->end();
}

Piece* Memory::look_up(Address address) {
  if (Piece* piece = find(address)) {
    // Freed addresses may have gone to an allocation that nobody has told of.
    if (!piece->freed || piece->source != Piece::Source::program || !ask_driver(address)) return piece;
    remove(m_pieces.find(piece->base));
  }
  const auto [below, above] = neighbours(address);
  for (Piece* piece : {below, above})
    if (piece != nullptr && !piece->freed && piece->with_margins().holds(address)) return piece;

  const auto is_exact = [](const Piece* piece) {
    return piece != nullptr && !piece->freed && piece->source != Piece::Source::driver;
  };
  if (const std::optional<Mapping> mapping = ask_driver(address)) return adopt(address, *mapping);
  // An overrun into the unused part of a mapping does not fault on the device.
  const bool follows =
      is_exact(below) && (below->range().end() - 1) / mapping_granule == address / mapping_granule;
  const bool precedes = is_exact(above) && above->base / mapping_granule == address / mapping_granule;
  if (follows && precedes) return address - below->range().end() <= above->base - address ? below : above;
  return follows ? below : precedes ? above : nullptr;
}

Piece* Memory::adopt(Address address, const Mapping& mapping) {
  constexpr Address widest_access = 32;
  const auto [below, above] = neighbours(address);
  // A reservation of virtual memory may span terabytes.
  constexpr Address widest = Address{4} << 30;
  Address start = std::max(mapping.start, address / widest * widest);
  Address end = std::min(mapping.end(), (address / widest + 1) * widest);
  if (below != nullptr && below->range().end() > start)
    start = std::min(address / 4 * 4, cpu::align_up(below->range().end(), widest_access));
  if (above != nullptr) end = std::min(end, above->base);
  if (below != nullptr && start < below->range().end())
    throw Inexact{"it uses memory whose bounds the driver does not tell"};
  Piece& piece = add({start, end - start}, 0, Piece::Source::driver, {});
  piece.kind = mapping.kind;
  return &piece;
}

void Memory::open(Piece& piece) {
  if (!piece.fetched.empty() || piece.source == Piece::Source::mirror) return;
  piece.storage = cpu::Buffer(piece.bytes);
  piece.data = piece.storage.data();
  piece.untouched_count = (piece.bytes + page_size - 1) / page_size;
  piece.fetched.resize(piece.untouched_count + 1);
  piece.outside = this;
  m_open.push_back(&piece);
  m_accessed.insert(&piece);
}

void Memory::use_pages(std::size_t count) {
  m_pages_remembered += count;
  if ((m_pages_used += count) > page_limit) throw cpu::Halted{cpu::Halt::budget_spent};
}

void Memory::fetch(cpu::Allocation& allocation, std::size_t offset, std::size_t count) {
  auto& piece = static_cast<Piece&>(allocation);
  for (std::size_t page = offset / page_size; page <= (offset + count - 1) / page_size; ++page)
    if (!piece.fetched[page]) fetch_run(piece, page);
}

// A read costs far more than its bytes do. So a pass through memory gets as many pages again as it has had.
void Memory::fetch_run(Piece& piece, std::size_t first_page) {
  const std::size_t page_count = piece.fetched.size() - 1;
  std::size_t behind = 0, pages = 1;
  while (behind < std::min(first_page, pages_read_ahead) && piece.fetched[first_page - behind - 1]) ++behind;
  while (pages < behind && first_page + pages < page_count && !piece.fetched[first_page + pages]) ++pages;

  const std::size_t offset = first_page * page_size;
  const auto bytes = [&] { return std::min(pages * page_size, piece.bytes - offset); };
  const auto read = [&] {
    return piece.source == Piece::Source::graph ||
           m_device.read(piece.data + offset, {piece.base + offset, bytes()});
  };
  // A range of virtual memory may be mapped only in part.
  if (!read() && (std::exchange(pages, 1) == 1 || !read()))
    throw Inexact{"the driver would not read some of its memory"};

  for (std::size_t page = first_page; page < first_page + pages; ++page) {
    piece.fetched[page] = true;
    piece.pages.push_back(page);
  }
  piece.untouched_count -= pages;
  if (tensor_maps != nullptr) tensor_maps->translate({piece.data + offset, bytes()}, piece.base + offset);
  on_fetch(piece, offset, bytes());
  use_pages(pages);
}

cpu::Allocation* Memory::allocate(cpu::MemoryKind kind, std::size_t bytes, const cpu::Origin& origin) {
  const bool is_constant = static_cast<bool>(variables);
  if (bytes > largest_own) return nullptr;
  if (!is_constant) use_pages(bytes / page_size + 1);
  Address& next = is_constant ? m_next_constant : m_next_passing;
  const Address start = (is_constant ? constant_window : passing_window) + next + own_margin;
  next += cpu::align_up(bytes, own_margin) + 3 * own_margin;

  Piece& piece = add({start, bytes}, own_margin, Piece::Source::mirror, {});
  piece.kind = kind;
  piece.made = origin;
  piece.storage = cpu::Buffer(bytes);
  piece.data = piece.storage.data();
  if (!is_constant) m_passing.push_back(start);
  return &piece;
}

cpu::Allocation* Memory::find_variable(const ptx::Variable& variable) {
  const Range range = variables(variable.name);
  if (range.bytes == 0 && is_compilers_own(variable)) return nullptr;
  if (range.bytes == 0 || range.bytes != variable.bytes())
    throw cpu::Unsupported("the driver does not say where " + variable.name + " lies");
  Piece* piece = find(range.start);
  if (piece == nullptr || piece->range().end() != range.end() || piece->name != variable.name) {
    piece = &add(range, 0, Piece::Source::variable, {});
    piece->kind = cpu::memory_kind_of(variable);
    piece->name = variable.name;
    piece->is_variable = true;
    piece->read_only = variable.space == ptx::Space::constant;
  }
  return piece;
}

void Memory::close() {
  m_recent = {};
  for (Piece* piece : std::exchange(m_open, {})) {
    piece->storage = {};
    piece->data = nullptr;
    piece->fetched = std::vector<bool>();
    piece->pages = std::vector<std::size_t>();
  }
  for (const Address address : std::exchange(m_passing, {})) {
    const auto entry = m_pieces.find(address);
    if (entry != m_pieces.end() && entry->second->source >= Piece::Source::driver) remove(entry);
  }
  m_unmapped.clear();
  m_pages_used = m_next_passing = 0;
}

void Memory::forget_accesses() {
  for (Piece* piece : m_accessed) {
    piece->attachments.drop<detectors::History>();
    piece->attachments.drop<detectors::RegionOrder>();
  }
  m_accessed = {m_open.begin(), m_open.end()};
  m_pages_remembered = 0;
}

}  // namespace heisen::mirror
