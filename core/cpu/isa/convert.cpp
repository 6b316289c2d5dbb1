// cvt. A few scalar bodies cover every pair of types; the common pairs have vectorised ones too.
#include <algorithm>

#include "cpu/isa/float_format.hpp"
#include "cpu/isa/float_rules.hpp"
#include "cpu/isa/lanes.hpp"

namespace heisen::cpu::isa {
namespace {

/// `Mode::choice`: what is done to a floating-point value between reading and writing it.
enum Step : std::uint8_t { to_integral = 1, to_finite = 2 };

double integral(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::toward_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::rint(value);
  }
}

/// .ftz acts on f32 alone.
u64 flushed_single(Mode mode, Type type, u64 bits) {
  return mode.flush && type == Type::f32 ? flushed(type, bits) : bits;
}

double read_float(Mode mode, u64 bits) {
  const Type type = element_of(mode.source_type);
  const double value = decode(type, flushed_single(mode, type, bits));
  return (mode.choice & to_integral) != 0 ? integral(value, mode.rounding) : value;
}

u64 integer_to_integer(Mode mode, u64 bits) {
  const Exact value = integer_in(bits, mode.source_type);
  return static_cast<u64>(mode.saturate ? saturated(value, mode.type) : integer_in(value, mode.type));
}

u64 integer_to_float(Mode mode, u64 bits) {
  const Exact value = integer_in(bits, mode.source_type);
  return encode(mode.type, mode.saturate ? unit_clamped(value) : value, mode.rounding);
}

u64 float_to_integer(Mode mode, u64 bits) {
  const double value = read_float(mode, bits);
  const unsigned result_bits = bits_of(mode.type);
  if (std::isnan(value)) {
    const bool top_bit = mode.source_type == Type::f64 || result_bits == 64;
    return top_bit ? static_cast<u64>(integer_in(u64{1} << (result_bits - 1), mode.type)) : 0;
  }
  const Exact whole = std::abs(value) < 0x1p63 ? Exact{static_cast<s64>(value)}
                                               : static_cast<Exact>(std::clamp(value, -0x1p64, 0x1p64));
  return static_cast<u64>(saturated(whole, mode.type));
}

u64 convert_nan(Mode mode, double nan) {
  const Type type = element_of(mode.type);
  const u64 bits = std::bit_cast<u64>(quieted(nan));
  if (type == Type::f64) return bits;
  if (mode.source_type != Type::f64) return encode(type, nan);
  // From f64 the sign and the top of the payload survive.
  const u64 infinity = encode(type, std::copysign(HUGE_VAL, nan));
  return infinity | (bits & low_bits(52)) >> (52 - std::countr_zero(infinity));
}

u64 float_to_float(Mode mode, u64 bits) {
  const Type type = element_of(mode.type);
  double value = read_float(mode, bits);
  if (mode.saturate) value = unit_clamped(value);
  if (mode.relu && value <= 0) value = 0;
  if (std::isnan(value)) return convert_nan(mode, value);
  const u64 result = flushed_single(mode, type, encode(type, value, mode.rounding));
  return (mode.choice & to_finite) != 0 ? finite(type, result) : result;
}

template <auto Convert, class To, class From>
To in_cells(Mode mode, From bits) {
  return static_cast<To>(Convert(mode, bits));
}

u32 two_to_pair(Mode mode, u32 upper, u32 lower) {
  return static_cast<u32>(float_to_float(mode, upper) << bits_of(mode.type) / 2 |
                          float_to_float(mode, lower));
}
u32 pair_to_pair(Mode mode, u32 pair) {
  return two_to_pair(mode, pair >> bits_of(mode.source_type) / 2, pair);
}

u32 pack_over(Mode mode, s32 upper, s32 lower, u32 rest) {
  const unsigned bits = bits_of(mode.type);
  const auto field = [&](s32 value) {
    return static_cast<u64>(saturated(value, mode.type)) & low_bits(bits);
  };
  return static_cast<u32>((u64{rest} << bits | field(upper)) << bits | field(lower));
}
u32 pack(Mode mode, s32 upper, s32 lower) { return pack_over(mode, upper, lower, 0); }

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}
template <class From>
s32 truncate(From value) {
  const s32 inside = static_cast<s32>(std::abs(value) < From{0x1p31} ? value : 0);
  const s32 for_nan = width<From> == 64 ? INT32_MIN : 0;
  return std::isnan(value)        ? for_nan
         : value >= From{0x1p31}  ? INT32_MAX
         : value <= From{-0x1p31} ? INT32_MIN
                                  : inside;
}

template <auto Convert>
Found for_any_cells(const Request& request) {
  return by_cell(request.type(), [&]<class To>(To) {
    return by_cell(request.mode.source_type,
                   [&]<class From>(From) { return scalar<in_cells<Convert, To, From>>(request); });
  });
}

/// Calls `find` with a value of the C++ type for an integer of 8 to 32 bits.
template <class Find>
Found by_narrow_integer(Type type, Find find) {
  switch (type) {
    case Type::u8: return find(std::uint8_t{});
    case Type::s8: return find(std::int8_t{});
    case Type::u16: return find(u16{});
    case Type::s16: return find(s16{});
    case Type::u32: return find(u32{});
    default: return find(s32{});
  }
}

Found find_between_integers(const Request& request) {
  const Type to = request.type();
  const Type from = request.mode.source_type;
  if (request.mode.saturate) return for_any_cells<integer_to_integer>(request);
  if (bits_of(to) == 64 && bits_of(from) == 64) return vectorised<cast<u64, u64>>(request);
  if (bits_of(to) <= bits_of(from)) {
    return by_narrow_integer(to, [&]<class To>(To) {
      return by_cell(from, [&]<class From>(From) { return vectorised<cast<To, From>>(request); });
    });
  }
  if (to == Type::u16 && from == Type::s8) return for_any_cells<integer_to_integer>(request);
  return by_narrow_integer(from, [&]<class From>(From) {
    return by_cell(to, [&]<class To>(To) { return vectorised<cast<To, From>>(request); });
  });
}

Found find_from_integer(Request& request) {
  if (!request.take_rounding()) return std::nullopt;
  const Type from = request.mode.source_type;
  if (request.mode.rounding == Rounding::nearest_even && !request.mode.saturate && bits_of(from) <= 32) {
    if (request.type() == Type::f32) {
      return by_narrow_integer(from,
                               [&]<class From>(From) { return vectorised<cast<float, From>>(request); });
    }
    if (request.type() == Type::f64 && from == Type::s32) return vectorised<cast<double, s32>>(request);
    if (request.type() == Type::f64 && from == Type::u32) return vectorised<cast<double, u32>>(request);
  }
  return for_any_cells<integer_to_float>(request);
}

bool take_integral(Request& request) {
  const auto place = request.take_one_of({"rni", "rzi", "rmi", "rpi"});
  if (!place) return false;
  request.mode.rounding = static_cast<Rounding>(*place);
  request.mode.choice |= to_integral;
  return true;
}

Found find_to_integer(Request& request) {
  if (!take_integral(request)) return std::nullopt;
  if (request.type() == Type::s32 && request.mode.rounding == Rounding::toward_zero) {
    if (request.mode.source_type == Type::f32) return vectorised<truncate<float>>(request);
    if (request.mode.source_type == Type::f64) return vectorised<truncate<double>>(request);
  }
  return for_any_cells<float_to_integer>(request);
}

double widen(float value) { return value; }
float narrow(double value) { return static_cast<float>(value); }

Found find_between_floats(Request& request) {
  Mode& mode = request.mode;
  const Type from = mode.source_type;
  if (mode.type == from) {
    const bool rounds = take_integral(request);
    if (from == Type::f32 && mode.saturate && !rounds && !mode.flush) {
      return vectorised<unit_clamped<float>>(request);
    }
  } else if (mode.type == Type::tf32 && request.take("rna")) {
    mode.rounding = Rounding::nearest_away;
  } else if (!request.take_rounding() &&
             (mode.type == Type::tf32 || bits_of(element_of(mode.type)) < bits_of(element_of(from)))) {
    return std::nullopt;
  }
  if (!is_one_of(mode.type, Type::f32, Type::f64) && !mode.saturate) {
    mode.relu = request.take("relu");
    if (request.take("satfinite")) mode.choice |= to_finite;
  }
  if (is_pair(mode.type)) {
    if (bits_of(mode.type) == 16 && (mode.choice & to_finite) == 0) return std::nullopt;
    if (from == Type::f32) return scalar<two_to_pair>(request);
    return is_pair(from) ? scalar<pair_to_pair>(request) : std::nullopt;
  }
  if (is_pair(from) || from == Type::tf32) return std::nullopt;
  if (!mode.flush && !mode.saturate && mode.rounding == Rounding::nearest_even) {
    if (mode.type == Type::f64 && from == Type::f32) return vectorised<widen>(request);
    if (mode.type == Type::f32 && from == Type::f64) return vectorised<narrow>(request);
  }
  return for_any_cells<float_to_float>(request);
}

bool is_integer(Type type) {
  return !is_floating(type) && facts_of(type).kind != Kind::bits && !is_pair(type);
}
bool is_number(Type type) {
  return is_integer(type) ? bits_of(type) >= 8 : is_one_of(type, Type::f16, Type::bf16, Type::f32, Type::f64);
}

Found find_packing(Request& request) {
  if (!request.take("sat") || !is_integer(request.type()) || request.mode.source_type != Type::s32) {
    return std::nullopt;
  }
  if (bits_of(request.type()) == 16) return scalar<pack>(request);
  return bits_of(request.type()) < 16 && request.take("b32") ? scalar<pack_over>(request) : std::nullopt;
}

Found find_by_kinds(Request& request, Type to, Type from) {
  request.mode.flush = (to == Type::f32 || from == Type::f32) && request.take("ftz");
  request.mode.saturate = request.take("sat");
  if (is_floating(to) && is_floating(from)) {
    return bits_of(to) > 8 && bits_of(from) > 8 ? find_between_floats(request) : std::nullopt;
  }
  if (!is_number(to) || !is_number(from)) return std::nullopt;
  if (is_floating(to)) return find_from_integer(request);
  return is_floating(from) ? find_to_integer(request) : find_between_integers(request);
}

}  // namespace

Found find_conversion(Request& request) {
  if (!request.is("cvt")) return std::nullopt;
  const Type from = request.take_source_type();
  if (request.take("pack")) return find_packing(request);
  return with_types(find_by_kinds(request, request.type(), from), {request.type()}, {from, from});
}

}  // namespace heisen::cpu::isa
