#include "backends/cpu/context/launches.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <span>

#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/device/model.hpp"
#include "findings/advice/calls.hpp"
#include "findings/source_names.hpp"

namespace heisen::context {
namespace {

/// Without a cubin, a GPU's driver would choose the registers, up to 255 a thread and within the launch
/// bounds.
void judge_unknown_registers(Context& context, Function& function, const LaunchShape& shape) {
  constexpr unsigned most_registers = 255;
  const auto fits = [&](unsigned registers) {
    return cpu::model::resident_blocks(cpu::model::footprint(common::volume(shape.block), registers, 0)) != 0;
  };
  const cpu::KernelInfo& kernel = function.info();
  if (function.registers != 0 || kernel.max_threads != 0 || kernel.required_block[0] != 0 ||
      fits(kernel.max_registers != 0 ? kernel.max_registers : most_registers) ||
      fits(context.modules.estimate_registers(function)))
    return;
  context.reporter.note_unsupported(
      fmt::format("the register limit of {}, which may be too tight for its block, without a cubin; "
                  "-arch=sm_90 embeds one",
                  findings::short_name(kernel.name)));
}

/// Such an argument may be a stand-in that the host was given, or the index before it.
bool has_zero_or_minus_one(const cpu::Launch& launch) {
  return std::ranges::any_of(cpu::Device::describe(*launch.kernel).parameters, [&](const auto& parameter) {
    const auto bytes = std::span(launch.parameters).subspan(parameter.offset, parameter.bytes);
    return bytes.size() <= sizeof(std::uint64_t) &&
           (std::ranges::count(bytes, std::byte{0}) == std::ssize(bytes) ||
            std::ranges::count(bytes, std::byte{0xFF}) == std::ssize(bytes));
  });
}

/// Makes it a gap if so.
bool must_skip(Context& context, const Function& function, const cpu::Launch& launch) {
  Reporter& reporter = context.reporter;
  const std::string& name = function.info().name;
  if (function.has_ptx) {
    if (reporter.times_host_was_misled() == 0 || !has_zero_or_minus_one(launch)) return false;
    reporter.add({Gap::Reason::needs_unknown_result, findings::short_name(name)});
    return true;
  }
  if (!reporter.outlives_gaps()) give_up_on(context, lack_of_ptx(name));
  reporter.note_unsupported(context.modules.note_launch_without_ptx(function));
  return true;
}

}  // namespace

std::vector<void*> unpack_arguments(Context& context, FunctionId id, void** arguments, void** extra) {
  constexpr cpu::Address buffer_key = 1, size_key = 2;
  const cpu::KernelInfo& kernel = context.modules.at(id).info();
  std::byte* buffer = nullptr;
  std::size_t bytes = 0;
  for (; *extra != nullptr; extra += 2) {
    const cpu::Address key = cpu::address_of(extra[0]);
    require(key == buffer_key || key == size_key);
    if (key == buffer_key) buffer = static_cast<std::byte*>(extra[1]);
    if (key == size_key) bytes = required(static_cast<std::size_t*>(extra[1]));
  }
  if (buffer == nullptr && arguments != nullptr) return {arguments, arguments + kernel.parameters.size()};
  require(arguments == nullptr && bytes >= kernel.parameter_bytes && (buffer != nullptr || bytes == 0));
  std::vector<void*> pointers;
  pointers.reserve(kernel.parameters.size());
  for (const auto& parameter : kernel.parameters) pointers.push_back(buffer + parameter.offset);
  return pointers;
}

Operation kernel_node(Context& context, FunctionId id, const LaunchShape& shape, void** arguments,
                      const findings::HostStack& stack) {
  Function& function = context.modules.at(id);

  if (const auto limit = broken_limit(function, shape)) throw Refusal{limit->code};
  judge_unknown_registers(context, function, shape);
  cpu::Launch launch = make_launch(function, shape, arguments);
  launch.is_skipped = must_skip(context, function, launch);
  return {.type = NodeType::kernel, .work = {std::move(launch)}, .call = {"launch", stack}, .function = id};
}

void launch(Context& context, FunctionId id, const LaunchRequest& request, void** arguments) {
  Function& function = context.modules.at(id);
  const auto refusal = [&](BrokenLimit limit) {
    return RefusedLaunch{request.stack.spot(Act::launch, findings::short_name(function.info().name)),
                         std::move(limit), request.has_result};
  };
  if (!context.streams.exists(request.stream))
    throw refusal(
        {Error::invalid_handle, "its stream was destroyed, or never created", CallAdvice::keep_stream_alive});
  Stream& stream = context.streams.at(request.stream);
  if (auto limit = broken_limit(function, request.shape)) {
    if (const auto capture = stream.capture.lock()) capture->invalidated = true;
    throw refusal(std::move(*limit));
  }
  Operation operation = kernel_node(context, id, request.shape, arguments, request.stack);
  // Only a kernel can be overtaken. Code for older devices has no way to wait, and libraries pass the
  // attribute to it too.
  std::get<cpu::Launch>(operation.work.front()).starts_early =
      request.may_start_early && stream.ends_in_kernel &&
      function.info().architecture >= cpu::model::architecture;
  for (const EventId event : {request.launch_event, request.programmatic_event}) {
    if (event == EventId{}) continue;
    require(!context.streams.events().at(event).is_timed);
    if (!stream.capture.expired()) give_up_on(context, "capturing a programmatic or launch-completion event");
  }
  // Whoever waits for this follows what the kernel follows, and not the kernel.
  if (request.launch_event != EventId{})
    context.streams.record(context.streams.events().at(request.launch_event), stream, operation.call);
  cpu::Ticket ticket = context.streams.submit(stream, std::move(operation));
  if (request.programmatic_event != EventId{})
    context.streams.events().at(request.programmatic_event) = {
        .is_timed = false, .record = std::move(ticket), .is_programmatic = true};
  function.was_launched = true;
}

}  // namespace heisen::context
