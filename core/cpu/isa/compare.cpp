// Comparisons: setp and set. A plain setp is vectorised; the other forms share a few scalar bodies.
#include "cpu/isa/float_format.hpp"
#include "cpu/isa/float_rules.hpp"
#include "cpu/isa/lanes.hpp"

namespace heisen::cpu::isa {
namespace {

/// A comparison is the set of these outcomes for which it holds.
enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };
constexpr unsigned ordered = less | equal | greater;

template <class T, unsigned Outcomes>
bool holds(T a, T b) {
  if constexpr ((Outcomes & unordered) != 0) return !holds<T, ~Outcomes & ordered>(a, b);
  if constexpr (Outcomes == less) return a < b;
  if constexpr (Outcomes == equal) return a == b;
  if constexpr (Outcomes == greater) return a > b;
  if constexpr (Outcomes == (less | equal)) return a <= b;
  if constexpr (Outcomes == (greater | equal)) return a >= b;
  if constexpr (Outcomes == (less | greater)) return (a < b) | (a > b);
  return (a <= b) | (a > b);
}

template <unsigned Outcomes>
bool holds_flushed(float a, float b) {
  return holds<float, Outcomes>(flushed_if(true, a), flushed_if(true, b));
}

template <class T>
Outcome outcome(T a, T b) {
  return a < b ? less : a > b ? greater : a == b ? equal : unordered;
}

/// For any type, and for the low half of a pair. `mode.choice` holds the outcomes.
bool compare(Mode mode, u64 a, u64 b) {
  const Type type = element_of(mode.source_type);
  const auto number = [&](u64 bits) { return decode(type, mode.flush ? flushed(type, bits) : bits); };
  const Outcome found =
      is_floating(type) ? outcome(number(a), number(b)) : outcome(integer_in(a, type), integer_in(b, type));
  return (mode.choice & found) != 0;
}

/// `Mode::second_choice`: how the comparison is joined to a predicate.
enum Join : std::uint8_t { by_and, by_or, by_xor };

bool joined(Mode mode, bool value, bool other) {
  return mode.second_choice == by_and  ? value && other
         : mode.second_choice == by_or ? value || other
                                       : value != other;
}

/// The second predicate is for the upper halves of pairs, and otherwise for the opposite comparison.
template <class T>
Both<bool, bool> two_predicates(Mode mode, T a, T b, bool other) {
  const bool first = compare(mode, a, b);
  const bool second = is_pair(mode.source_type) ? compare(mode, a >> 16, b >> 16) : !first;
  return {joined(mode, first, other), joined(mode, second, other)};
}
template <class T>
bool one_predicate(Mode mode, T a, T b, bool other) {
  return joined(mode, compare(mode, a, b), other);
}

/// True is 1.0 in a floating-point result, and every bit in an integer.
template <class T>
u32 truth_value(Mode mode, T a, T b, bool other) {
  const auto truth = static_cast<u32>(is_floating(mode.type) ? encode(element_of(mode.type), 1.0) : ~u64{0});
  const auto [low, high] = two_predicates(mode, a, b, other);
  if (!is_pair(mode.source_type)) return low ? truth : 0;
  return (low ? truth & 0xffff : 0) | (high ? truth << 16 : 0);
}

template <auto Lane, class T>
auto alone(Mode mode, T a, T b) {
  mode.second_choice = by_and;
  return Lane(mode, a, b, true);
}

template <auto Lane, class T>
Found maybe_joined(const Request& request, bool joins) {
  return joins ? scalar<Lane>(request) : scalar<alone<Lane, T>>(request);
}

template <class T, unsigned Outcomes = std::is_integral_v<T> ? ordered - 1 : (unordered | ordered) - 1>
Found find_plain(const Request& request) {
  if constexpr (Outcomes == 0) {
    return std::nullopt;
  } else {
    if (request.mode.choice != Outcomes) return find_plain<T, Outcomes - 1>(request);
    if constexpr (std::is_same_v<T, float>) {
      if (request.mode.flush) return vectorised<holds_flushed<Outcomes>>(request);
    }
    return vectorised<holds<T, Outcomes>>(request);
  }
}

Found find_plain(const Request& request) {
  switch (request.type()) {
    case Type::b16: return find_plain<u16>(request);
    case Type::b32: return find_plain<u32>(request);
    case Type::b64: return find_plain<u64>(request);
    case Type::f32: return find_plain<float>(request);
    case Type::f64: return find_plain<double>(request);
    default: return by_integer_type(request, [&]<class T>(T) { return find_plain<T>(request); });
  }
}

/// 0 if the request names no comparison that `type` has.
std::uint8_t take_outcomes(Request& request, Type type) {
  // Each stands one place before the number that its outcomes add up to.
  const auto place = request.take_one_of(
      {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (place) return is_floating(type) || *place + 1U < ordered ? *place + 1 : 0;
  const auto unsigned_place = request.take_one_of({"lo", "ls", "hi", "hs"});
  if (!unsigned_place || is_floating(type) || is_signed(type)) return 0;
  return std::array<std::uint8_t, 4>{less, less | equal, greater, greater | equal}[*unsigned_place];
}

bool can_set(Type type, Type source) {
  if (is_pair(source)) return is_one_of(type, source, Type::u32, Type::s32);
  if (is_one_of(type, Type::u16, Type::s16)) return is_half(source);
  return is_one_of(type, Type::u32, Type::s32, Type::f32, Type::f16, Type::bf16);
}

}  // namespace

Found find_comparison(Request& request) {
  const bool sets_value = request.is("set");
  if (!sets_value && !request.is("setp")) return std::nullopt;
  Mode& mode = request.mode;
  const Type source = mode.source_type = sets_value ? request.take_type() : mode.type;
  mode.choice = take_outcomes(request, source);
  if (mode.choice == 0 || !(is_ordinary(source) || is_half(source))) return std::nullopt;
  mode.flush = is_one_of(element_of(source), Type::f32, Type::f16) && request.take("ftz");
  const auto join = request.take_one_of({"and", "or", "xor"});
  const bool joins = join.has_value();
  mode.second_choice = join.value_or(by_and);

  return by_cell(source, [&]<class T>(T) -> Found {
    if (sets_value) {
      if (!can_set(mode.type, source)) return std::nullopt;
      return with_types(maybe_joined<truth_value<T>, T>(request, joins), {mode.type}, {source, source});
    }
    if (request.rows_of(0) == 2)
      return all_of_type(source, maybe_joined<two_predicates<T>, T>(request, joins));
    if (is_pair(source)) return std::nullopt;
    if (joins || is_half(source))
      return all_of_type(source, maybe_joined<one_predicate<T>, T>(request, joins));
    return find_plain(request);
  });
}

}  // namespace heisen::cpu::isa
