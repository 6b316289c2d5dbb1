#include "backends/cpu/context/device_settings.hpp"

#include <fmt/format.h>

#include "backends/cpu/context/device_attributes.hpp"
#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/device/model.hpp"

namespace heisen::context {
namespace {

/// An H100's.
std::size_t default_limit(Limit limit) {
  switch (limit) {
    case Limit::stack_bytes: return 1024;
    case Limit::printf_bytes: return 8650752;
    case Limit::heap_bytes: return cpu::model::default_heap_bytes;
    case Limit::nested_wait_depth: break;
    case Limit::pending_nested_launches: return 2048;
    case Limit::l2_fetch_bytes: return 64;
    case Limit::persisting_l2_bytes: return 9830400;
  }
  throw Refusal{Error::unsupported_limit};
}

}  // namespace

Limit limit_numbered(Context& context, unsigned number) {
  constexpr unsigned plausible_limits = 32;
  require(number < plausible_limits);
  if (number > static_cast<unsigned>(Limit::persisting_l2_bytes))
    give_up_on(context, fmt::format("device limit {}", number));
  return static_cast<Limit>(number);
}

std::size_t get_limit(const Context& context, Limit limit) {
  const auto set = context.settings.limits.find(limit);
  return set != context.settings.limits.end() ? set->second : default_limit(limit);
}

void set_limit(Context& context, Limit limit, std::size_t value) {
  default_limit(limit);  // Refuses one that the device lacks.
  require(value <= cpu::model::memory_bytes, Error::out_of_memory);
  if (limit == Limit::printf_bytes) require(!context.modules.has_launched_caller_of({"vprintf"}));
  if (limit == Limit::heap_bytes) {
    require(!context.modules.has_launched_caller_of({"malloc", "free"}));
    context.device.set_heap_limit(value);
  }
  context.settings.limits[limit] = value;
}

void set_device_flags(Context& context, unsigned flags) {
  constexpr unsigned all = 0xFF, synchronous_transfers = 0x80;
  require_flags(flags, all);
  context.settings.hint_flags = flags;
  context.settings.blocking_transfers_wait = (flags & synchronous_transfers) != 0;
}

void share_facts_with_kernels(Context& context) {
  const auto unless_refused = [](auto answer) {
    return [answer](unsigned number) -> std::optional<std::uint64_t> {
      try {
        require(number <= UINT8_MAX);
        return answer(number);
      } catch (const Refusal&) {
        return std::nullopt;
      }
    };
  };
  context.device.set_facts({unless_refused(device_attribute), unless_refused([&context](unsigned number) {
                              return get_limit(context, static_cast<Limit>(number));
                            })});
}

void synchronize_device(Context& context) {
  context.streams.forbid_during_any_capture();
  context.streams.synchronize_device();
}

void reset_device(Context& context) {
  try {
    context.streams.synchronize_device();
    context.allocations.report_leaks();
  } catch (const Refusal&) {  // A reset is the way out of a sticky error.
  }
  context.guard.open_all();
  context.executables.clear();
  context.textures = {};
  context.streams.forget_all();
  context.work_queue.forget_work();
  context.virtual_memory.forget_blocks();
  context.allocations.forget_all();
  context.modules.reset_functions();
  context.device.reset();
  context.device.set_heap_limit(default_limit(Limit::heap_bytes));
  context.pools.make_current(context.pools.default_pool());
  context.settings = {};
}

}  // namespace heisen::context
