// A short cut for the commonest accesses of a tiled kernel: loads and stores of words in shared memory.
//
// They come in runs that add different constants to one register. So the shape of that register's row is
// worked out once, with the variable that it points into, and the first load of a run checks the two ends of
// all. Eight lanes mostly touch one word or neighbouring ones, and then one load takes the place of a gather.
//
// It is all inline, to take on the instruction set of the interpreter's loop.
#pragma once

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/shared_runs.hpp"
#include "backends/cpu/device/exec/addressing.hpp"

namespace heisen::cpu {

/// It lives for one turn, and costs next to nothing until it is used.
class SharedWords {
 public:
  SharedWords(Environment& environment, Warp& warp)
      : m_environment(environment),
        m_warp(warp),
        m_is_observed(warp.block->grid->observed && warp.block->grid->shared_observed) {
    notice_polls();
  }

  /// Call it after any instruction that may have polled.
  void notice_polls() {
    m_is_open =
        !m_warp.polls.watching() && !m_environment.watch_all && m_warp.block->grid->memory_model == nullptr;
    if (!m_is_open) m_vouched = {};
  }

  // These return false, with nothing done, unless all lanes touch words that lie rightly in one variable.
  [[gnu::always_inline]] bool load(Frame& frame, const Op& op, LaneMask lanes) {
    const Shape* shape = find(frame, op, lanes);
    if (shape == nullptr) return false;
    if (op.kind<LoadKind>() == LoadKind::leads_run) {
      const auto [below, above] = std::bit_cast<RunSpread>(op.target);
      const std::int64_t start = shape->start_of(op);
      if (start >= std::int64_t{4} * below && start + std::int64_t{4} * (above + op.elements) <= shape->room)
        m_vouched[way_of(op.source(0))] = lanes;
    }
    read_all(*shape, frame, op, lanes);
    return true;
  }

  /// Only for a load that the leader of its run has vouched for.
  [[gnu::always_inline]] bool load_in_run(Frame& frame, const Op& op, LaneMask lanes) {
    if (op.kind<LoadKind>() != LoadKind::follows_in_run || m_vouched[op.target] != lanes) return false;
    read_all(m_shapes[op.target], frame, op, lanes);
    return true;
  }

  [[gnu::always_inline]] bool store(Frame& frame, const Op& op, LaneMask lanes) {
    const Shape* shape = op.elements == 1 ? find(frame, op, lanes) : nullptr;
    if (shape == nullptr) return false;
    const std::uint32_t* row = frame.words(op.source(1));
    if (m_is_observed) announce({m_warp, frame, op, lanes}, *shape, row);
    std::byte* to = shape->data + shape->start_of(op);
    if (shape->form == Form::runs) {
#pragma GCC unroll 4
      for (unsigned first = 0; first < warp_size; first += 8)
        *reinterpret_cast<LooseEight*>(to + shape->distances[first]) = eight(row + first);
    } else {
      for (const unsigned lane : EachLane(lanes)) std::memcpy(to + shape->distances[lane], row + lane, 4);
    }
    return true;
  }

 private:
  using Eight [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
  using LooseEight [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(4)]] = std::uint32_t;

  /// Where the words of each eight lanes lie: one after another, in one place, among the eight from the first
  /// on, or anywhere.
  enum class Form : std::uint8_t { runs, same, near, scattered };
  /// Its size is a power of two, so that one is quickly found.
  struct alignas(512) Shape {
    alignas(32) PerLane<std::uint32_t> row;
    /// In bytes from `lowest`. A lane that takes no part follows the first that does.
    alignas(32) PerLane<std::uint32_t> distances;
    alignas(32) PerLane<std::uint32_t> picks;  ///< In words from the first lane of its eight.
    LaneMask lanes;
    std::uint32_t lowest, reach, low_bits;
    Form form;
    // The variable of the last access.
    std::uint32_t origin;  ///< `lowest`, from its start.
    std::int64_t room;     ///< Its bytes, less `reach`.
    std::byte* data;
    Region* region;

    /// Where the lowest lane of that access lies in it.
    std::uint32_t start_of(const Op& op) const { return origin + static_cast<std::uint32_t>(op.offset); }
  };

  [[gnu::always_inline]] static const Eight& eight(const std::uint32_t* words) {
    return *reinterpret_cast<const Eight*>(words);
  }
  [[gnu::always_inline]] static Eight& eight(std::uint32_t* words) {
    return *reinterpret_cast<Eight*>(words);
  }
  [[gnu::always_inline]] static std::uint32_t any_bits(const Eight& words) {
    using Two [[gnu::vector_size(16)]] = std::uint64_t;
    using Four [[gnu::vector_size(32)]] = std::uint64_t;
    const auto wides = reinterpret_cast<Four>(words);
    const Two folded = Two{wides[0], wides[1]} | Two{wides[2], wides[3]};
    const std::uint64_t bits = folded[0] | folded[1];
    return static_cast<std::uint32_t>(bits | bits >> 32);
  }

  [[gnu::always_inline]] const Shape* find(const Frame& frame, const Op& op, LaneMask lanes) {
    if (!touches_shared_words(op) || !m_is_open) return nullptr;
    const Slot slot = op.source(0);
    const std::uint32_t* row = frame.words(slot);
    const unsigned index = way_of(slot);
    m_vouched[index] = 0;
    Shape& shape = m_shapes[index];
    if (m_lanes[index] != lanes || !has_row(shape, row)) [[unlikely]] {
      measure(shape, row, m_lanes[index] = lanes);
    }
    const std::uint32_t address = shape.lowest + static_cast<std::uint32_t>(op.offset),
                        bytes = 4U * op.elements;
    const auto fits = [&] { return std::int64_t{shape.start_of(op)} + bytes <= shape.room; };
    if (!fits() && (!aim(shape, address) || !fits())) return nullptr;
    return ((address | shape.low_bits) & (bytes - 1)) == 0 ? &shape : nullptr;
  }

  [[gnu::always_inline]] static bool has_row(const Shape& shape, const std::uint32_t* row) {
    Eight difference{};
#pragma GCC unroll 4
    for (unsigned first = 0; first < warp_size; first += 8)
      difference |= eight(&shape.row[first]) ^ eight(row + first);
    return any_bits(difference) == 0;
  }

  [[gnu::always_inline]] static void measure(Shape& shape, const std::uint32_t* row, LaneMask lanes) {
    std::uint32_t* addresses = shape.distances.data();
#pragma GCC unroll 4
    for (unsigned first = 0; first < warp_size; first += 8)
      eight(addresses + first) = eight(&shape.row[first]) = eight(row + first);
    for (const unsigned lane : EachLane(~lanes)) addresses[lane] = row[first_lane(lanes)];
    std::uint32_t lowest = ~0U, highest = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      lowest = std::min(lowest, addresses[lane]);
      highest = std::max(highest, addresses[lane]);
    }
    Eight low_bits{}, spread{}, gaps{};
#pragma GCC unroll 4
    for (unsigned first = 0; first < warp_size; first += 8) {
      const Eight picks = eight(&shape.picks[first]) = (eight(addresses + first) - addresses[first]) / 4;
      spread |= picks;
      gaps |= picks ^ Eight { 0, 1, 2, 3, 4, 5, 6, 7 };
      low_bits |= eight(addresses + first) -= lowest;
    }
    shape.lanes = lanes;
    shape.lowest = lowest;
    shape.reach = highest - lowest;
    shape.low_bits = any_bits(low_bits);
    shape.form = lanes != all_lanes || any_bits(spread) >= 8 ? Form::scattered
                 : any_bits(spread) == 0                     ? Form::same
                 : any_bits(gaps) == 0                       ? Form::runs
                                                             : Form::near;
    shape.origin = 0;
    shape.room = 0;
  }

  /// Takes the variable that lies nearest to the address, if there is one.
  bool aim(Shape& shape, std::uint32_t address) {
    Block& block = *m_warp.block;
    Region* region = block.grid->packed_starts.empty()
                         ? shared_region_near(block, address)
                         : region_near(m_environment, m_warp, layout::shared_window + block.part + address);
    if (region == nullptr) return false;
    shape.region = region;
    shape.data = region->data;
    shape.origin = shape.lowest - static_cast<std::uint32_t>(region->base);
    shape.room = static_cast<std::int64_t>(region->bytes) - shape.reach;
    return true;
  }

  [[gnu::always_inline]] void announce(const Step& step, const Shape& shape, const std::uint32_t* stored) {
    const std::uint32_t start = shape.start_of(step.op);
    for_lanes(
        all_lanes, [&](unsigned lane)
                       __attribute__((always_inline)) { m_offsets[lane] = start + shape.distances[lane]; });
    const bool contiguous = shape.form == Form::runs && shape.distances[8] == 32 &&
                            shape.distances[16] == 64 && shape.distances[24] == 96 && shape.distances[0] == 0;
    m_environment.observer->access({step, *shape.region, m_offsets, stored != nullptr ? step.lanes : 0,
                                    contiguous, reinterpret_cast<const std::byte*>(stored)});
  }

  [[gnu::always_inline]] void read_all(const Shape& shape, Frame& frame, const Op& op, LaneMask lanes) {
    if (m_is_observed) announce({m_warp, frame, op, lanes}, shape, nullptr);
    const std::byte* from = shape.data + shape.start_of(op);
    // A result is never a constant.
    read(shape, from, reinterpret_cast<std::uint32_t*>(frame.banks[0] + op.rows[0]));
    if (op.elements == 1) [[likely]] {
      return;
    }
    for (std::size_t element = 1; element < op.elements; ++element)
      read(shape, from + 4 * element, frame.words(op.rows[element]));
  }

  [[gnu::always_inline]] static void read(const Shape& shape, const std::byte* from, std::uint32_t* row) {
    const auto by_eights = [&](auto fill) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (unsigned first = 0; first < warp_size; first += 8)
        fill(eight(row + first), from + shape.distances[first], first);
    };
    if (shape.form == Form::runs) {
      by_eights([](Eight & to, const std::byte* words, unsigned)
                    __attribute__((always_inline)) { to = *reinterpret_cast<const LooseEight*>(words); });
    } else if (shape.form == Form::same) {
      by_eights([](Eight & to, const std::byte* words, unsigned) __attribute__((always_inline)) {
        const Eight window = *reinterpret_cast<const LooseEight*>(words);
        to = __builtin_shufflevector(window, window, 0, 0, 0, 0, 0, 0, 0, 0);
      });
#if !defined(__clang__)
    } else if (shape.form == Form::near) {
      by_eights([&](Eight & to, const std::byte* words, unsigned first) __attribute__((always_inline)) {
        to =
            __builtin_shuffle(Eight(*reinterpret_cast<const LooseEight*>(words)), eight(&shape.picks[first]));
      });
#endif
    } else {
      for_lanes(
          shape.lanes, [&](unsigned lane) __attribute__((always_inline)) {
            std::memcpy(row + lane, from + shape.distances[lane], 4);
          });
    }
  }

  Environment& m_environment;
  Warp& m_warp;
  const bool m_is_observed;
  bool m_is_open = false;
  std::array<LaneMask, run_ways> m_lanes{};    ///< Of each shape; none until it is measured.
  std::array<LaneMask, run_ways> m_vouched{};  ///< Those for which the leader of a run has checked all of it.
  std::array<Shape, run_ways> m_shapes;
  alignas(32) PerLane<std::uint64_t> m_offsets;  ///< For the observer.
};

}  // namespace heisen::cpu
