#include <cmath>
#include <string>

#include "backends/cpu/device/code/builder.hpp"
#include "backends/cpu/device/code/bulk_form.hpp"
#include "backends/cpu/device/isa/float_rules.hpp"
#include "backends/cpu/device/lanes.hpp"

namespace heisen::cpu {
namespace {

/// inc and dec, which only atomics and reductions have.
void count_around(const Rows& rows, LaneMask active, std::uint64_t upwards) {
  for (const unsigned lane : EachLane(active)) {
    const std::uint32_t old = static_cast<const std::uint32_t*>(rows[1])[lane],
                        last = static_cast<const std::uint32_t*>(rows[2])[lane];
    static_cast<std::uint32_t*>(rows[0])[lane] =
        upwards != 0 ? (old >= last ? 0 : old + 1) : (old == 0 || old > last ? last : old - 1);
  }
}

/// As for an atomic in global memory, a NaN stays as it is, and the operand's is preferred.
void add_in_memory(const Rows& rows, LaneMask active, std::uint64_t /*options*/) {
  for (const unsigned lane : EachLane(active)) {
    const double old = static_cast<const double*>(rows[1])[lane],
                 operand = static_cast<const double*>(rows[2])[lane];
    static_cast<double*>(rows[0])[lane] = std::isnan(operand) ? operand
                                          : std::isnan(old)
                                              ? old
                                              : isa::with_device_nan(old + operand, old, operand);
  }
}

}  // namespace

RowFunction find_bulk_reduction(std::uint8_t reduction, std::string_view type, bool flushes) {
  constexpr std::array<std::string_view, 6> names{"add", "min", "max", "and", "or", "xor"};
  if (reduction >= names.size())
    return type == "u32" ? RowFunction(count_around, reduction == names.size()) : RowFunction();
  const bool is_bitwise = reduction >= 3, is_float = type.find('f') != std::string_view::npos;
  const std::uint32_t bytes = ptx::type_bytes(type);
  const bool exists = is_float     ? reduction == 0 || (bytes == 2 && !is_bitwise)
                      : is_bitwise ? bytes >= 4
                                   : bytes >= 4 && type[0] != 'b' && (reduction != 0 || type != "s64");
  if (!exists) return {};
  if (type == "f64") return add_in_memory;
  const std::string suffix = is_bitwise ? "b" + std::to_string(8 * bytes)
                             : flushes  ? "ftz.f32"
                                        : std::string(type);
  return Builder::operation(std::string(names.at(reduction)) + "." + suffix, 2).run;
}

}  // namespace heisen::cpu
