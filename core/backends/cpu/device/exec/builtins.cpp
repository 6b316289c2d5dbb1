// The functions that the driver supplies to device code, for one thread at a time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "backends/cpu/device/code/syntax.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/device_printf.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

std::uint64_t read_printed(Environment& environment, const Step& thread, Address address, unsigned bytes) {
  std::uint64_t value = 0;
  if (const std::optional<Span> span = locate(environment, thread, address, bytes, 1, false)) {
    if (thread.grid().observed) environment.observer->printing(thread, *span);
    std::memcpy(&value, span->data(), bytes);
  }
  return value;
}

std::string read_string(Environment& environment, const Step& thread, Address address,
                        std::size_t longest = std::string::npos) {
  std::string text;
  while (text.size() < longest) {
    const auto character = static_cast<char>(read_printed(environment, thread, address + text.size(), 1));
    if (character == 0) break;
    text += character;
  }
  return text;
}

std::uint64_t print(Environment& environment, const Step& thread, Address format, Address arguments) {
  if (format == 0) return ~std::uint64_t{0};
  const auto next = [&](unsigned bytes) {
    arguments = align_up(arguments, bytes) + bytes;
    return read_printed(environment, thread, arguments - bytes, bytes);
  };
  const auto string_at = [&](Address address, std::size_t longest) {
    return read_string(environment, thread, address, longest);
  };
  return format_printf(read_string(environment, thread, format), {next, string_at}, environment.output);
}

[[noreturn]] void fail_assertion(Environment& environment, const Step& thread,
                                 const std::array<std::uint64_t, 4>& values) {
  const unsigned lane = first_lane(thread.lanes);
  const auto& index = thread.warp.thread_index;
  const std::string condition = read_string(environment, thread, values[0]);
  environment.error_output += fmt::format(
      "{}:{}: {}: block: [{}], thread: [{},{},{}] Assertion `{}` failed.\n",
      read_string(environment, thread, values[1]), values[2], read_string(environment, thread, values[3]),
      fmt::join(thread.warp.block->index, ","), index[0][lane], index[1][lane], index[2][lane], condition);
  environment.halt({.cause = Fault::Cause::failed_assertion, .step = thread, .detail = condition},
                   Halt::failed_assertion);
}

}  // namespace

Address allocate_on_heap(Environment& environment, const Step& thread, std::size_t bytes) {
  Allocation* allocation = environment.memory.allocate(MemoryKind::heap, bytes, {.site = thread.site()});
  if (allocation == nullptr) return 0;
  environment.observer->allocated(*allocation);
  return allocation->base;
}

void free_on_heap(Environment& environment, const Step& thread, Address address) {
  if (address == 0) return;
  Allocation* allocation = environment.memory.owner(address);
  if (allocation == nullptr || allocation->base != address || allocation->kind != MemoryKind::heap) {
    environment.observer->fault({Fault::Cause::not_from_malloc, thread, address, 0, true, allocation});
  } else if (allocation->freed) {
    environment.observer->fault({Fault::Cause::double_free, thread, address, 0, true, allocation});
  } else {
    if (thread.grid().observed) environment.observer->heap_freeing(thread, *allocation);
    environment.memory.release(*allocation, {.site = thread.site()});
  }
}

void call_builtin(Environment& environment, const Step& thread, const Call& call) {
  const unsigned lane = first_lane(thread.lanes);
  const auto bits = [](const Passed& passed) { return passed.type == RowType::wide ? 64 : 32; };
  std::array<std::uint64_t, 4> values{};
  for (std::size_t index = 0; index < std::min(values.size(), call.arguments.size()); ++index) {
    if (call.arguments[index].slot == no_slot) continue;
    values[index] = thread.frame.get(call.arguments[index].slot, bits(call.arguments[index]), lane);
  }
  std::uint64_t result = 0;
  if (call.builtin == Builtin::printf) {
    result = print(environment, thread, values[0], values[1]);
  } else if (call.builtin == Builtin::malloc) {
    result = allocate_on_heap(environment, thread, values[0]);
  } else if (call.builtin == Builtin::device_runtime) {
    result = call_device_runtime(environment, thread, call);
  } else if (call.builtin == Builtin::free) {
    free_on_heap(environment, thread, values[0]);
  } else {
    fail_assertion(environment, thread, values);
  }
  for (const Passed& passed : call.results) {
    if (!is_constant(passed.slot) && passed.type != RowType::predicate)
      thread.frame.set(passed.slot, bits(passed), lane, result);
  }
}

}  // namespace heisen::cpu
