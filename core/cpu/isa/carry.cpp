// Extended-precision arithmetic: add.cc, addc, sub.cc, subc, mad.cc and madc.
//
// Each is a sum of two terms and a carry. The hardware subtracts by adding the complement, so after
// sub.cc the flag is set when there was no borrow. A program sees that only by mixing sums and differences.
#include "cpu/isa/lanes.hpp"
#include "cpu/isa/product.hpp"

namespace heisen::cpu::isa {
namespace {

enum Form : std::uint8_t { sum, difference, low_product, high_product };

template <class T>
Both<T, bool> add_terms(Mode mode, T a, T b, bool carry) {
  const Exact total = Exact{a} + (mode.choice == difference ? T{~b} : b) + (carry ? 1 : 0);
  return {static_cast<T>(total), total >> width<T> != 0};
}

template <class T>
T product(Mode mode, T a, T b) {
  if (mode.choice == low_product) return a * b;
  return is_signed(mode.type) ? multiply_high<std::make_signed_t<T>>(a, b) : multiply_high(a, b);
}

template <class T>
Both<T, bool> start_sum(Mode mode, T a, T b) {
  return add_terms(mode, a, b, mode.choice == difference);
}
template <class T>
T end_sum(Mode mode, T a, T b, bool carry) {
  return add_terms(mode, a, b, carry).first;
}
template <class T>
Both<T, bool> add_product(Mode mode, T a, T b, T c, bool carry) {
  return add_terms(mode, product(mode, a, b), c, carry);
}
template <class T>
Both<T, bool> start_product(Mode mode, T a, T b, T c) {
  return add_product(mode, a, b, c, false);
}
template <class T>
T end_product(Mode mode, T a, T b, T c, bool carry) {
  return add_product(mode, a, b, c, carry).first;
}

template <class T>
Found find_for(const Request& request, bool reads, bool writes) {
  if (request.mode.choice >= low_product) {
    if (!reads) return scalar<start_product<T>>(request);
    return writes ? scalar<add_product<T>>(request) : scalar<end_product<T>>(request);
  }
  if (!reads) return scalar<start_sum<T>>(request);
  return writes ? scalar<add_terms<T>>(request) : scalar<end_sum<T>>(request);
}

std::optional<Form> take_form(Request& request) {
  if (request.is("add") || request.is("addc")) return sum;
  if (request.is("sub") || request.is("subc")) return difference;
  if (!request.is("mad") && !request.is("madc")) return std::nullopt;
  if (request.take("lo")) return low_product;
  if (request.take("hi")) return high_product;
  return std::nullopt;
}

}  // namespace

Found find_carry(Request& request) {
  const bool reads = request.is("addc") || request.is("subc") || request.is("madc");
  const bool writes = request.take("cc");
  const auto form = take_form(request);
  if (!form || !(reads || writes) || !is_one_of(request.type(), Type::u32, Type::s32, Type::u64, Type::s64)) {
    return std::nullopt;
  }
  request.mode.choice = *form;
  Found found = by_cell(request.type(), [&]<class T>(T) { return find_for<T>(request, reads, writes); });
  found->reads_carry = reads;
  found->writes_carry = writes;
  return all_of_type(request.type(), std::move(found));
}

}  // namespace heisen::cpu::isa
