// The bytes that a tensor copy moves. The rows of its box follow each other in shared memory, each padded to
// the span of its swizzle, which then moves their 16-byte units about. A load fills in what lies outside the
// tensor. A store leaves that out, but only in whole units: it overwrites the rest of a row's last one.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/bulk_form.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/tensor_map.hpp"

namespace heisen::cpu {
namespace {

constexpr std::int64_t box_unit = 16;
constexpr std::size_t box_alignment = 128;
constexpr std::uint64_t nan_of_every_type = 0x7FF7'7FF7'7FF7'7FF7;

bool is_valid(const TensorMap& map) {
  if (map.zeros != TensorMap{}.zeros || map.type >= TensorMap::types.size() || map.swizzle > 3 ||
      map.dimensions > TensorMap::most_dimensions)
    return false;
  for (unsigned axis = 0; axis < map.dimensions; ++axis) {
    if (map.box[axis] == 0 || map.box[axis] > 256 ||
        (axis != 0 && (map.steps[axis] == 0 || map.strides[axis - 1] % box_unit != 0)))
      return false;
  }
  const unsigned row_bytes = map.box[0] * ptx::type_bytes(TensorMap::types[map.type]);
  return map.start % box_unit == 0 && row_bytes % box_unit == 0 &&
         (map.swizzle == 0 || row_bytes <= map.swizzle_bytes());
}

class BoxCutter {
 public:
  BoxCutter(Environment& environment, const Step& thread, BulkCopy& copy)
      : m_environment(environment),
        m_thread(thread),
        m_form(BulkForm::from(thread.op.offset)),
        m_copy(copy) {}

  void cut(Address shared) {
    if (!read_map()) return;
    read_corner();
    const std::int64_t row_bytes = m_map.box[0] * m_element_bytes;
    const std::int64_t pitch = m_map.swizzle != 0 ? m_map.swizzle_bytes() : row_bytes;
    std::int64_t rows = 1;
    for (unsigned axis = 1; axis < m_map.dimensions; ++axis) rows *= count_along(axis);
    m_copy.bytes = static_cast<std::uint32_t>(std::min<std::int64_t>(rows * row_bytes, layout::packed_bytes));
    const std::int64_t tile_bytes = std::min<std::int64_t>(rows * pitch, layout::packed_bytes);
    const auto tile =
        locate(m_environment, m_thread, shared, tile_bytes, box_alignment, !stores(), Space::shared);
    if (!tile) return;
    m_tile = *tile;
    describe_elements();
    m_copy.pieces.reserve(m_map.swizzle != 0 ? m_copy.bytes / box_unit : rows);
    for (std::int64_t row = 0; row < rows; ++row) cut_row(row, row * pitch, row_bytes);
  }

 private:
  bool stores() const { return m_form.reads_shared; }
  std::uint64_t source(unsigned index) const {
    return m_thread.frame.wides(m_thread.op.source(index))[m_copy.lane];
  }
  std::int64_t count_along(unsigned axis) const {
    return (m_map.box[axis] + m_map.steps[axis] - 1) / m_map.steps[axis];
  }

  [[noreturn]] void refuse(std::string detail) const {
    m_environment.halt(
        {.cause = Fault::Cause::bad_tensor_copy, .step = m_thread, .detail = std::move(detail)},
        Halt::illegal_instruction);
  }

  bool read_map() {
    const auto bytes =
        locate(m_environment, m_thread, source(BulkForm::origin), sizeof m_map, TensorMap::alignment, false);
    if (!bytes) return false;
    if (const Space space = bytes->region->space; space == Space::local || space == Space::shared)
      refuse(fmt::format("whose map lies in {} memory", space == Space::local ? "local" : "shared"));
    std::memcpy(&m_map, bytes->data(), sizeof m_map);
    m_copy.map = *bytes;
    if (!is_valid(m_map)) refuse("whose map is not valid");
    if (m_map.dimensions != m_form.dimensions)
      refuse(fmt::format("in {} dimensions, whose map has {}", m_form.dimensions, m_map.dimensions));
    m_element_bytes = ptx::type_bytes(TensorMap::types[m_map.type]);
    return true;
  }

  void read_corner() {
    for (unsigned axis = 0; axis < m_map.dimensions; ++axis) {
      const std::uint64_t pair =
          source(axis == 4 ? unsigned{BulkForm::size_and_mask} : BulkForm::pairs + axis / 2);
      m_corner[axis] = static_cast<std::int32_t>(pair >> axis % 2 * 32);
      if (stores() && m_corner[axis] < 0)
        refuse(fmt::format("that stores at the negative coordinate {}", m_corner[axis]));
    }
    if (m_corner[0] * m_element_bytes % box_unit != 0)
      refuse(fmt::format("whose rows start at byte {}, which is not a multiple of 16",
                         m_corner[0] * m_element_bytes));
  }

  void describe_elements() {
    if (m_map.fills_nan != 0) m_copy.fill.fill(nan_of_every_type);
    m_copy.rounds_to_tf32 = !stores() && m_map.rounds_to_tf32();
    if (!m_thread.op.is_reduction) return;
    m_copy.combine = find_bulk_reduction(m_form.reduction, TensorMap::types[m_map.type], m_map.flushes());
    m_copy.element_bytes = static_cast<std::uint32_t>(m_element_bytes);
    if (!m_copy.combine)
      refuse(fmt::format("whose reduction does not exist for {}", TensorMap::types[m_map.type]));
  }

  /// Where the tensor's row with index 0 in the first dimension lies; empty if it is outside.
  std::optional<Address> start_of(std::int64_t row) const {
    Address start = m_map.start;
    for (unsigned axis = 1; axis < m_map.dimensions; row /= count_along(axis++)) {
      const std::int64_t index = m_corner[axis] + row % count_along(axis) * m_map.steps[axis];
      if (index < 0 || index > m_map.last[axis]) return std::nullopt;
      start += index * m_map.strides[axis - 1];
    }
    return start;
  }

  void cut_row(std::int64_t row, std::int64_t at, std::int64_t bytes) {
    const std::int64_t first = m_corner[0] * m_element_bytes;
    const std::int64_t begin = std::clamp<std::int64_t>(-first, 0, bytes);
    std::int64_t end = std::clamp((m_map.last[0] + std::int64_t{1}) * m_element_bytes - first, begin, bytes);
    std::optional<Span> inside;
    if (const std::optional<Address> start = start_of(row); start && begin != end)
      inside =
          locate(m_environment, m_thread, *start + first + begin, end - begin, 1, stores(), Space::global);
    if (!inside) return add_run(at, at + bytes, {});
    // What would lie beyond the allocation is its padding on a GPU.
    if (stores())
      end += std::min<std::int64_t>(-end & (box_unit - 1),
                                    inside->region->bytes - inside->offset - inside->bytes);
    add_run(at, at + begin, {});
    add_run(at + begin, at + end, *inside);
    add_run(at + end, at + bytes, {});
  }

  /// For those bytes of the tile, as they lie before the swizzle.
  void add_run(std::int64_t begin, std::int64_t end, Span global) {
    if (global.region == nullptr && stores()) return;
    const Address base = m_tile.region->base;
    while (begin < end) {
      const std::int64_t stop = m_map.swizzle == 0 ? end : std::min(end, (begin / box_unit + 1) * box_unit);
      const Span shared{m_tile.region, swizzled(base + m_tile.offset + begin, m_map.swizzle_bytes()) - base,
                        static_cast<std::size_t>(stop - begin)};
      if (global.region != nullptr) global.bytes = shared.bytes;
      m_copy.pieces.push_back(stores() ? BulkCopy::Piece{global, shared} : BulkCopy::Piece{shared, global});
      global.offset += global.bytes;
      begin = stop;
    }
  }

  Environment& m_environment;
  const Step& m_thread;
  BulkForm m_form;
  BulkCopy& m_copy;
  TensorMap m_map;
  std::int64_t m_element_bytes = 1;
  std::array<std::int64_t, TensorMap::most_dimensions> m_corner{};
  Span m_tile;
};

}  // namespace

void cut_box(Environment& environment, const Step& thread, Address shared, BulkCopy& copy) {
  BoxCutter(environment, thread, copy).cut(shared);
}

}  // namespace heisen::cpu
