// Arithmetic on f16 and bf16, alone or in pairs. It is done in doubles and rounded once.
#include "cpu/isa/float_format.hpp"
#include "cpu/isa/float_rules.hpp"
#include "cpu/isa/lanes.hpp"

namespace heisen::cpu::isa {
namespace {

/// An inexact sum gets an odd last bit, so that rounding it again gives what one rounding would.
double add(double a, double b) {
  const double sum = a + b;
  const double b_share = sum - a;
  const double error = (a - (sum - b_share)) + (b - b_share);
  const u64 bits = std::bit_cast<u64>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>(std::signbit(error) == std::signbit(sum) ? bits + 1 : bits - 1);
}
double subtract(double a, double b) { return add(a, -b); }
double multiply(double a, double b) { return a * b; }
double multiply_add(double a, double b, double c) { return add(a * b, c); }
double negate(double a) { return -a; }
double absolute(double a) { return std::abs(a); }
double power_of_two(double a) { return std::exp2(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }

template <auto Function, class... Words>
u32 on_one(Mode mode, Words... operands) {
  const Type type = element_of(mode.type);
  const auto flush = [&](u64 bits) { return mode.flush ? flushed(type, bits) : bits; };
  double value = 0;
  if constexpr (std::is_invocable_v<decltype(Function), Words...>) {
    value = Function(decode(type, flush(operands))...);
  } else {
    value = Function(mode, decode(type, flush(operands))...);
  }
  if (mode.saturate) value = unit_clamped(value);
  if (mode.relu && value <= 0) value = 0;
  return static_cast<u32>(mode.flush ? encode_flushed(type, value, mode.rounding) : encode(type, value));
}

template <auto Function, class... Words>
u32 on_each(Mode mode, Words... operands) {
  const u32 low = on_one<Function>(mode, operands...);
  return is_pair(mode.type) ? low | on_one<Function>(mode, (operands >> 16)...) << 16 : low;
}

Found find_function(Request& request) {
  const bool is_f16 = element_of(request.type()) == Type::f16;
  if (request.take("approx")) {
    if (request.is("tanh")) return scalar<on_each<hyperbolic_tangent, u32>>(request);
    request.mode.flush = !is_f16 && request.take("ftz");
    if (request.is("ex2") && (is_f16 || request.mode.flush))
      return scalar<on_each<power_of_two, u32>>(request);
    return std::nullopt;
  }
  request.mode.flush = is_f16 && request.take("ftz");
  if (request.is("neg")) return scalar<on_each<negate, u32>>(request);
  if (request.is("abs")) return scalar<on_each<absolute, u32>>(request);
  if (request.is("min") || request.is("max")) {
    take_extreme_form(request);
    return request.is("max") ? scalar<on_each<modified_extreme<true, double>, u32, u32>>(request)
                             : scalar<on_each<modified_extreme<false, double>, u32, u32>>(request);
  }
  const bool rounds = request.take("rn");
  request.mode.saturate = is_f16 && request.take("sat");
  if (request.is("add")) return scalar<on_each<add, u32, u32>>(request);
  if (request.is("sub")) return scalar<on_each<subtract, u32, u32>>(request);
  if (request.is("mul")) return scalar<on_each<multiply, u32, u32>>(request);
  request.mode.relu = !request.mode.saturate && request.take("relu");
  if (request.is("fma") && rounds) return scalar<on_each<multiply_add, u32, u32, u32>>(request);
  return std::nullopt;
}

}  // namespace

Found find_half(Request& request) {
  if (!is_half(request.type())) return std::nullopt;
  return all_of_type(request.type(), find_function(request));
}

}  // namespace heisen::cpu::isa
