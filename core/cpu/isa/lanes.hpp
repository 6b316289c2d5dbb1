// Turns a function of one lane's values into an operation on rows.
//
// A lane function takes an optional Mode and then one argument a source, and returns a result or a
// Both. Its C++ types choose the rows: bool is a predicate, 64 bits a wide row.
//
//   scalar<lane>      calls it for each active lane.
//   vectorised<lane>  calls it for all 32 in a loop that the compiler vectorises, so it must be
//                     harmless on any bits. With a partial mask the loop fills scratch rows.
//
// No file is compiled with -mavx2. The AVX2 copy of a loop is a function with a target attribute into
// which everything is inlined, so whatever the compiler leaves out of line is baseline code.
#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include "cpu/isa/request.hpp"

namespace heisen::cpu::isa {

template <class Value>
inline constexpr unsigned width = std::is_same_v<Value, bool> ? 1 : 8 * sizeof(Value);

/// What a row holds for each lane.
template <class Value>
using Cell = std::conditional_t<width<Value> == 64, u64, u32>;

/// `run(rows, active, options)` is `Code` compiled for any processor of this architecture.
struct Portable {
  template <auto Code>
  [[gnu::flatten, gnu::noinline]] static void run(const Rows& rows, LaneMask active, u64 options) {
    Code(rows, active, options);
  }
};

#if defined(__x86_64__)
struct Best {
  template <auto Code>
  [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten, gnu::noinline]] static void run(const Rows& rows,
                                                                                           LaneMask active,
                                                                                           u64 options) {
    Code(rows, active, options);
  }
};
#else
using Best = Portable;
#endif

/// Whether the request allows Best, and this processor can run it.
bool may_use_best(const Request& request);

/// Runs `whole` with scratch rows for its first `results` rows, then has `keep` copy the active lanes.
void run_partly(const Rows& rows, LaneMask active, u64 options, RowFunction::Body whole,
                RowFunction::Body keep, unsigned results);

/// `types` has the results and then the sources.
Found make_operation(RowFunction::Body body, Mode mode, std::span<const ValueType> types,
                     std::size_t results);

/// A table, where a shift would do, because only AVX2 shifts each element by its own count.
template <class Bits>
inline constexpr auto lane_bits = [] {
  std::array<Bits, warp_size> bits{};
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = Bits{1} << lane;
  return bits;
}();

/// Reads a row. A predicate's mask is read at once, and spread over elements as wide as `Bits`.
template <class Value, class Bits>
class Source {
 public:
  explicit Source(const void* row) : m_cells(static_cast<const Cell<Value>*>(row)) {}
  Value operator[](unsigned lane) const {
    if constexpr (std::is_floating_point_v<Value>) {
      return std::bit_cast<Value>(m_cells[lane]);
    } else {
      return static_cast<Value>(m_cells[lane]);
    }
  }

 private:
  const Cell<Value>* m_cells;
};

template <class Bits>
class Source<bool, Bits> {
 public:
  explicit Source(const void* row) : m_mask(*static_cast<const LaneMask*>(row)) {}
  bool operator[](unsigned lane) const { return (m_mask & lane_bits<Bits>[lane]) == lane_bits<Bits>[lane]; }

 private:
  Bits m_mask;
};

/// Writes a row. A predicate's mask is written by `finish`.
template <class Value, class Bits>
class Result {
 public:
  explicit Result(void* row) : m_cells(static_cast<Cell<Value>*>(row)) {}
  void set(unsigned lane, Value value) {
    if constexpr (std::is_floating_point_v<Value>) {
      m_cells[lane] = std::bit_cast<Cell<Value>>(value);
    } else {
      m_cells[lane] = static_cast<Cell<Value>>(value);
    }
  }
  void finish(LaneMask /*active*/) {}

 private:
  Cell<Value>* m_cells;
};

inline void write_predicate(void* row, LaneMask value, LaneMask active) {
  LaneMask& mask = *static_cast<LaneMask*>(row);
  mask = (mask & ~active) | (value & active);
}

template <class Bits>
class Result<bool, Bits> {
 public:
  explicit Result(void* row) : m_row(row) {}
  void set(unsigned lane, bool value) { m_mask |= lane_bits<Bits>[lane] & (value ? ~Bits{0} : Bits{0}); }
  void finish(LaneMask active) { write_predicate(m_row, static_cast<LaneMask>(m_mask), active); }

 private:
  void* m_row;
  Bits m_mask = 0;
};

/// Two results, such as a sum and its carry.
template <class First, class Second>
struct Both {
  First first;
  Second second;
};

template <class Value>
constexpr ValueType value_type() {
  using Form = ValueType::Form;
  const Form whole = std::is_signed_v<Value> ? Form::signed_integer : Form::plain;
  return {width<Value>, std::is_floating_point_v<Value> ? Form::floating : whole};
}

/// The loops over a lane function that returns `First` alone, or with `Second` if that is not void.
template <auto Lane, class First, class Second, class... Values>
struct Loops {
  static constexpr bool has_second = !std::is_void_v<Second>;
  static constexpr unsigned results = has_second ? 2 : 1;
  using Last = std::conditional_t<has_second, Second, First>;
  using Bits = std::conditional_t<((width<Values> == 64) || ...), u64, u32>;

  static constexpr auto types = [] {
    if constexpr (has_second) {
      return std::array{value_type<First>(), value_type<Second>(), value_type<Values>()...};
    } else {
      return std::array{value_type<First>(), value_type<Values>()...};
    }
  }();
  static_assert(types.size() <= max_rows);

  template <bool EveryLane>
  static void compute(const Rows& rows, LaneMask active, Mode mode, Source<Values, Bits>... sources) {
    Result<First, Bits> first(rows[0]);
    Result<Last, Bits> second(rows[results - 1]);
    // A result may be a source too, but no lane touches another's cell.
#if !defined(__clang__)
#pragma GCC ivdep
#endif
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if (!EveryLane && (active >> lane & 1) == 0) continue;
      std::conditional_t<has_second, Both<First, Last>, First> value;
      if constexpr (std::is_invocable_v<decltype(Lane), Values...>) {
        value = Lane(sources[lane]...);
      } else {
        value = Lane(mode, sources[lane]...);
      }
      if constexpr (has_second) {
        first.set(lane, value.first);
        second.set(lane, value.second);
      } else {
        first.set(lane, value);
      }
    }
    first.finish(active);
    if constexpr (has_second) second.finish(active);
  }

  template <bool EveryLane, std::size_t... Index>
  static void over(const Rows& rows, LaneMask active, u64 options,
                   std::index_sequence<Index...> /*sources*/) {
    compute<EveryLane>(rows, active, std::bit_cast<Mode>(options),
                       Source<Values, Bits>(rows[results + Index])...);
  }

  static void active_lanes(const Rows& rows, LaneMask active, u64 options) {
    over<false>(rows, active, options, std::index_sequence_for<Values...>{});
  }

  template <class Path>
  static void every_lane(const Rows& rows, LaneMask active, u64 options);
};

/// Copies the active lanes of rows[1] to rows[0].
template <class Bits>
void keep_active(const Rows& rows, LaneMask active, u64 /*options*/) {
  auto* to = static_cast<Bits*>(rows[0]);
  const auto* from = static_cast<const Bits*>(rows[1]);
  const Source<bool, Bits> chosen(&active);
#if !defined(__clang__)
#pragma GCC ivdep
#endif
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    to[lane] ^= (to[lane] ^ from[lane]) & (chosen[lane] ? ~Bits{0} : Bits{0});
  }
}

template <auto Lane, class First, class Second, class... Values>
template <class Path>
void Loops<Lane, First, Second, Values...>::every_lane(const Rows& rows, LaneMask active, u64 options) {
  static_assert(std::is_same_v<First, Last>, "the results of a vectorised operation are alike");
  if (width<First> == 1 || active == all_lanes) [[likely]] {
    over<true>(rows, active, options, std::index_sequence_for<Values...>{});
  } else {
    run_partly(rows, active, options, Path::template run<every_lane<Path>>,
               Path::template run<keep_active<Cell<First>>>, results);
  }
}

template <auto Lane, class Signature = decltype(Lane)>
struct LoopsFor;
template <auto Lane, class Returned, class... Values>
struct LoopsFor<Lane, Returned (*)(Values...)> : Loops<Lane, Returned, void, Values...> {};
template <auto Lane, class Returned, class... Values>
struct LoopsFor<Lane, Returned (*)(Mode, Values...)> : LoopsFor<Lane, Returned (*)(Values...)> {};
template <auto Lane, class First, class Second, class Value, class... Values>
requires(!std::is_same_v<Value, Mode>) struct LoopsFor<Lane, Both<First, Second> (*)(Value, Values...)>
    : Loops<Lane, First, Second, Value, Values...> {
};

template <auto Lane>
Found scalar(const Request& request) {
  using Loop = LoopsFor<Lane>;
  return make_operation(Loop::active_lanes, request.mode, Loop::types, Loop::results);
}

template <auto Lane, class Path>
inline constexpr RowFunction::Body vector_body =
    Path::template run<LoopsFor<Lane>::template every_lane<Path>>;

template <auto Lane>
Found vectorised(const Request& request) {
  return make_operation(may_use_best(request) ? vector_body<Lane, Best> : vector_body<Lane, Portable>,
                        request.mode, LoopsFor<Lane>::types, LoopsFor<Lane>::results);
}

/// Calls `find` with a value of the C++ type for the request's .u16 to .s64.
template <class Find>
Found by_integer_type(const Request& request, Find find) {
  switch (request.type()) {
    case Type::u16: return find(u16{});
    case Type::u32: return find(u32{});
    case Type::u64: return find(u64{});
    case Type::s16: return find(s16{});
    case Type::s32: return find(s32{});
    case Type::s64: return find(s64{});
    default: return std::nullopt;
  }
}

/// Calls `find` with a cell as wide as `type` needs.
template <class Find>
Found by_cell(Type type, Find find) {
  return bits_of(type) == 64 ? find(u64{}) : find(u32{});
}

/// For a lane function that takes whole cells: says what PTX types its first rows hold.
Found with_types(Found found, std::initializer_list<Type> results, std::initializer_list<Type> sources);
/// Likewise, where every row but a predicate holds `type`.
Found all_of_type(Type type, Found found);

}  // namespace heisen::cpu::isa
