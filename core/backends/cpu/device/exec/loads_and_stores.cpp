#include <algorithm>
#include <cstring>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/vectorize.hpp"

namespace heisen::cpu {
namespace {

template <class Element, class Row>
Row read_extended(const std::byte* from) {
  Element value;
  std::memcpy(&value, from, sizeof value);
  return Row(value);  // NOLINT(bugprone-signed-char-misuse): ld.s8 extends the sign.
}

/// Calls `body(Element{}, Row{})` with the type in memory, and that of its row.
template <class Body>
[[gnu::always_inline]] inline void with_element_type(const Op& op, Body body) {
  switch (op.element_bytes) {
    case 4: return body(std::uint32_t{}, std::uint32_t{});
    case 8: return body(std::uint64_t{}, std::uint64_t{});
    case 2:
      return op.is_signed ? body(std::int16_t{}, std::uint32_t{}) : body(std::uint16_t{}, std::uint32_t{});
    default:
      return op.is_signed ? body(std::int8_t{}, std::uint32_t{}) : body(std::uint8_t{}, std::uint32_t{});
  }
}

HEISEN_VECTORIZED void read_elements(const Access& access, const std::byte* data, bool in_runs = false) {
  const Op& op = access.op;
  with_element_type(
      op, [&]<class Element, class Row>(Element, Row) __attribute__((always_inline)) {
        const std::uint64_t* offsets = access.offsets.data();
        for (unsigned element = 0; element < op.elements; ++element) {
          auto* row = static_cast<Row*>(access.frame.row(op.rows[element]));
          const std::byte* from = data + element * sizeof(Element);
          if (in_runs && op.elements == 1) {
#pragma GCC unroll 4
            for (unsigned first = 0; first < warp_size; first += 8) {
              const std::byte* run = from + offsets[first];
#pragma GCC ivdep
              for (std::size_t lane = 0; lane < 8; ++lane)
                (row + first)[lane] = read_extended<Element, Row>(run + lane * sizeof(Element));
            }
          } else {
            for_lanes(access.lanes,
                      [=](unsigned lane) { row[lane] = read_extended<Element, Row>(from + offsets[lane]); });
          }
        }
      });
}

void load_by_model(Environment& environment, Access& access) {
  alignas(32) std::byte values[warp_size * 32];
  MemoryModel& model = *access.grid().memory_model;
  const LaneMask stale = model.load(access, values);
  if (access.grid().observed) environment.observer->access(access);
  read_elements(access, access.region.data);
  // Only now, since the host may have written in between.
  model.access(access);
  if (stale == 0) return note_progress(environment, access);
  alignas(32) PerLane<std::uint64_t> places;
  for (unsigned lane = 0; lane < warp_size; ++lane) places[lane] = lane * access.op.access_bytes();
  read_elements({access.with_lanes(stale), access.region, places}, values);
  // A thread that has yet to see the truth is not stuck.
  ++environment.changes;
}

/// Lays a store's rows out as memory will hold them, one lane after another.
const std::byte* stage(const Step& step, std::byte* buffer) {
  const Op& op = step.op;
  if (op.elements == 1 && op.element_bytes >= 4)
    return static_cast<const std::byte*>(step.frame.row(op.source(1)));
  with_element_type(op, [&]<class Element, class Row>(Element, Row) {
    const unsigned bytes = op.access_bytes();
    for (unsigned element = 0; element < op.elements; ++element) {
      const auto* row = static_cast<const Row*>(step.frame.row(op.source(1 + element)));
      for_lanes(step.lanes, [=](unsigned lane) {
        const auto value = static_cast<Element>(row[lane]);
        std::memcpy(buffer + lane * bytes + element * sizeof value, &value, sizeof value);
      });
    }
  });
  return buffer;
}

template <std::size_t Bytes>
void scatter(const Access& access, bool in_runs) {
  std::byte* data = access.region.data;
  const std::byte* values = access.stored;
  const std::uint64_t* offsets = access.offsets.data();
  if (in_runs) {
    for (unsigned first = 0; first < warp_size; first += 8)
      std::memcpy(data + offsets[first], values + first * Bytes, 8 * Bytes);
    return;
  }
  for (const unsigned lane : EachLane(access.lanes))
    std::memcpy(data + offsets[lane], values + lane * Bytes, Bytes);
}

}  // namespace

HEISEN_VECTORIZED void load_parameter(const Step& step) {
  const Op& op = step.op;
  with_element_type(
      op, [&]<class Element, class Row>(Element, Row) __attribute__((always_inline)) {
        for (unsigned element = 0; element < op.elements; ++element) {
          auto* row = static_cast<Row*>(step.frame.row(op.rows[element]));
          const auto value = read_extended<Element, Row>(step.grid().parameters.data + op.offset +
                                                         element * sizeof(Element));
          for_lanes(step.lanes, [=](unsigned lane) { row[lane] = value; });
        }
      });
}

void load(Environment& environment, const Step& step) {
  Accesses accesses(environment, step, false);
  while (std::optional<Access> access = accesses.next()) {
    if (step.grid().memory_model != nullptr) [[unlikely]] {
      load_by_model(environment, *access);
      continue;
    }
    if (step.grid().observed) environment.observer->access(*access);
    read_elements(*access, access->region.data, accesses.came_in_runs());
    note_progress(environment, *access);
  }
}

void store(Environment& environment, const Step& step) {
  constexpr void (*by_size[])(const Access&, bool) = {scatter<1>, scatter<2>,  scatter<4>,
                                                      scatter<8>, scatter<16>, scatter<32>};
  alignas(32) std::byte buffer[warp_size * 32];
  const std::byte* values = stage(step, buffer);
  Accesses accesses(environment, step, true);
  while (std::optional<Access> access = accesses.next()) {
    access->stored = values;
    if (step.grid().memory_model != nullptr) step.grid().memory_model->store(*access);
    environment.announce(step.grid(), [&](Observer& each) { each.access(*access); });
    by_size[std::countr_zero(step.op.access_bytes())](*access, accesses.came_in_runs());
    note_progress(environment, *access);
  }
}

void discard(Environment& environment, const Step& step) {
  const unsigned bytes = step.op.access_bytes();
  for (const unsigned lane : EachLane(step.lanes)) {
    const Step thread = for_lane(step, lane);
    const Address address = step.frame.wides(step.op.source(0))[lane];
    const std::optional<Span> line = locate(environment, thread, address, bytes, bytes, true, Space::global);
    if (!line) continue;
    if (step.grid().observed) environment.observer->discarding(thread, *line);
    Random(address).fill_with_garbage(line->data(), bytes);
  }
}

}  // namespace heisen::cpu
