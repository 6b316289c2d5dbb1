// The device's memory, as the executor sees it: at its real addresses, read page by page when first touched,
// and written only to a private copy. The copy lasts until `close`. What the detectors know of a piece lasts
// longer, since races between streams show only across launches.
//
// Bounds are exact for the program's allocations and variables. Other memory is taken as the driver describes
// it, and forgotten with the copy, because it may be freed unseen.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "backends/cpu/device/memory/outside_memory.hpp"
#include "backends/gpu/mirror/real_device.hpp"
#include "backends/gpu/mirror/tensor_maps.hpp"

namespace heisen::mirror {

struct Piece : cpu::Allocation {
  enum class Source : std::uint8_t {
    program,
    variable,
    driver,  ///< Pinned, mapped or a library's. Its bounds may be too wide, or cut it in two.
    graph,   ///< A graph's own, which does not exist until the graph runs.
    mirror,  ///< The executor's heap, workspaces and constants, at addresses that no GPU uses.
  };

  Source source = Source::program;
  std::size_t margin = 0;                ///< So many bytes on either side are nobody's.
  std::optional<std::uint8_t> poison{};  ///< What it held when it was new.
  std::vector<bool> fetched{};           ///< By page. Empty while it has no private copy.
  std::vector<std::size_t> pages{};      ///< The same, as a list.
  std::set<std::size_t> spoilt_pages{};  ///< Those that hold what was made from undefined values.

  Range range() const { return {base, bytes}; }
  Range with_margins() const { return {base - margin, bytes + 2 * margin}; }
};

class Memory final : public cpu::OutsideMemory {
 public:
  explicit Memory(RealDevice& device) : m_device(device) {}

  /// It takes the place of all that it overlaps.
  Piece& add(const Range& range, std::size_t margin, Piece::Source source, const cpu::HostCall& call);
  /// The piece that holds the address, among those that are known already. A freed one is among them.
  Piece* find(Address address) const;
  void free(Piece& piece, const cpu::HostCall& call);
  /// Null when the driver knows nothing there.
  std::optional<cpu::MemoryKind> kind_at(Address address) const;

  /// Whether the driver has all of the range in one mapping.
  bool is_mapped(const Range& range);

  /// Those that have a private copy.
  const std::vector<Piece*>& open_pieces() const { return m_open; }
  std::size_t pages_used() const { return m_pages_used; }
  /// Drops the private copy, so that the next access reads the device again.
  void close();
  /// Drops what the race detector knows of earlier accesses.
  void forget_accesses();
  std::size_t pages_remembered() const { return m_pages_remembered; }

  /// Set while a kernel is decoded.
  VariableFinder variables;
  /// Set while a kernel runs that may read tensor maps.
  const TensorMaps* tensor_maps = nullptr;
  /// Called with each run of bytes that has come from the device.
  std::function<void(Piece&, std::size_t offset, std::size_t bytes)> on_fetch;
  /// Beyond it, the executor is halted as by a spent budget.
  std::size_t page_limit = 0;

  cpu::Allocation* owner(Address address) override;
  cpu::Allocation* allocate(cpu::MemoryKind kind, std::size_t bytes, const cpu::Origin& origin) override;
  void release(cpu::Allocation& allocation, const cpu::Origin& origin) override;
  cpu::Allocation* find_variable(const ptx::Variable& variable) override;
  void fetch(cpu::Allocation& allocation, std::size_t offset, std::size_t count) override;

 private:
  using Pieces = std::map<Address, std::unique_ptr<Piece>>;

  Piece* look_up(Address address);
  Piece* adopt(Address address, const Mapping& mapping);
  /// The pieces on either side of an address that none holds; either may be null.
  std::pair<Piece*, Piece*> neighbours(Address address) const;
  std::optional<Mapping> ask_driver(Address address);
  void open(Piece& piece);
  void fetch_run(Piece& piece, std::size_t first_page);
  void use_pages(std::size_t count);
  Pieces::iterator remove(Pieces::iterator entry);

  RealDevice& m_device;
  Pieces m_pieces;
  std::array<Piece*, 4> m_recent{};  ///< Open, and not freed.
  std::size_t m_next_recent = 0;
  std::vector<Piece*> m_open;
  std::set<Piece*> m_accessed;
  std::vector<Address> m_passing;  ///< The pieces that end with the private copy.
  std::deque<Address> m_freed;
  std::set<Address> m_unmapped;  ///< Addresses that the driver has denied since the copy began.
  std::size_t m_pages_used = 0, m_pages_remembered = 0;
  Address m_next_constant = 0, m_next_passing = 0;  ///< From the starts of their windows.
};

}  // namespace heisen::mirror
