#include "backends/cpu/context/transfers.hpp"

#include <fmt/format.h>

#include <cstring>

#include "findings/advice/calls.hpp"

namespace heisen::context {
namespace {

constexpr std::size_t largest_pitch = INT32_MAX;

bool is_empty(Shape shape) { return shape.width == 0 || shape.rows == 0 || shape.slices == 0; }

/// From the first byte to the last.
std::size_t reach(Region region, Shape shape) {
  std::size_t rows = 0, slices = 0, bytes = 0;
  require(!__builtin_mul_overflow(shape.rows - 1, region.pitch, &rows) &&
          !__builtin_mul_overflow(shape.slices - 1, region.slice_pitch, &slices) &&
          !__builtin_add_overflow(rows, slices, &bytes) &&
          !__builtin_add_overflow(bytes, shape.width, &bytes));
  return bytes;
}

cpu::Address slice_of(Region region, std::size_t slice) { return region.start + slice * region.slice_pitch; }

cpu::Address row_of(Region region, Shape shape, std::size_t row) {
  return slice_of(region, row / shape.rows) + row % shape.rows * region.pitch;
}

/// The rows of one side may lie between those of the other.
bool overlap(Region to, Region from, Shape shape) {
  if (to.start >= from.start + reach(from, shape) || from.start >= to.start + reach(to, shape)) return false;
  const std::size_t rows = shape.rows * shape.slices;
  for (std::size_t i = 0, j = 0; i < rows && j < rows;) {
    const cpu::Address target = row_of(to, shape, i), source = row_of(from, shape, j);
    if (target < source + shape.width && source < target + shape.width) return true;
    ++(target < source ? i : j);
  }
  return false;
}

/// A copy onto itself is undefined too, but can hardly go wrong.
void report_overlap(Context& context, Region to, Region from, const cpu::HostCall& call) {
  const auto owner = context.allocations.holding(to.start);
  context.reporter.add(
      Diagnosis{.kind = Kind::stream_race,
                .severity = to == from ? Severity::warning : Severity::error,
                .message = fmt::format("within one {} on {}: its source and its target overlap", call.name,
                                       owner ? context.allocations.label(*owner) : "host memory"),
                .advice = {CallAdvice::copy_through_second_buffer},
                .locations = {call.spot(Act::read), call.spot(Act::write)}});
}

bool is_host(Place place) { return place == Place::pageable || place == Place::pinned; }

/// The program may reuse a pageable source as soon as the call returns.
void stage(cpu::Copy& copy) {
  const std::shared_ptr<std::byte[]> staging(new std::byte[copy.width * copy.rows]);
  for (std::size_t row = 0; row < copy.rows; ++row) {
    std::memcpy(staging.get() + row * copy.width, cpu::pointer_to(copy.from + row * copy.from_pitch),
                copy.width);
  }
  copy.from = cpu::address_of(staging.get());
  copy.from_pitch = copy.width;
  copy.staging = staging;
}

bool blocks_host(const Transfer& transfer, Form form) {
  if (form == Form::blocking) return transfer.to != Place::device || transfer.from != Place::device;
  return transfer.to == Place::pageable || (is_host(transfer.to) && is_host(transfer.from));
}

/// How much of one row can go in one piece. Blocks that are mapped side by side are allocations of their own.
std::size_t piece_of(const Context& context, cpu::Address to, cpu::Address from, std::size_t bytes) {
  return context.allocations.before_seam(from, context.allocations.before_seam(to, bytes));
}

bool has_pieces(const Context& context, cpu::Address to, cpu::Address from, Shape shape) {
  return shape.rows == 1 && shape.slices == 1 && piece_of(context, to, from, shape.width) != shape.width;
}

template <class Plan>
Transfer in_pieces(const Context& context, cpu::Address to, cpu::Address from, std::size_t bytes, Plan plan) {
  Transfer whole;
  std::vector<cpu::Work> work;
  for (std::size_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = piece_of(context, to + done, from + done, bytes - done);
    whole = plan(Region{to + done}, Region{from + done}, Shape{piece});
    work.push_back(std::move(whole.operation.work.front()));
  }
  whole.operation.work = std::move(work);
  return whole;
}

}  // namespace

Transfer plan_copy(Context& context, Region to, Region from, Shape shape, Direction direction,
                   const cpu::HostCall& call) {
  Transfer transfer{.operation = {.type = NodeType::copy, .call = call}};
  if (is_empty(shape)) return transfer;
  require((shape.rows == 1 && shape.slices == 1) || shape.width <= std::min(to.pitch, from.pitch),
          Error::invalid_pitch);
  require(shape.rows == 1 || std::max(to.pitch, from.pitch) <= largest_pitch, Error::invalid_pitch);
  if (has_pieces(context, to.start, from.start, shape)) {
    return in_pieces(context, to.start, from.start, shape.width,
                     [&](Region target, Region source, Shape piece) {
                       return plan_copy(context, target, source, piece, direction, call);
                     });
  }
  transfer.to = context.allocations.check(to.start, reach(to, shape), true, call);
  transfer.from = context.allocations.check(from.start, reach(from, shape), false, call);
  // Addresses are unified, so the direction matters only in that pageable memory is not a device's.
  require(transfer.to != Place::pageable ||
          (direction != Direction::host_to_device && direction != Direction::device_to_device));
  require(transfer.from != Place::pageable ||
          (direction != Direction::device_to_host && direction != Direction::device_to_device));
  if (context.reporter.settings().checks && overlap(to, from, shape)) report_overlap(context, to, from, call);
  for (std::size_t slice = 0; slice < shape.slices; ++slice) {
    transfer.operation.work.emplace_back(
        cpu::Copy{slice_of(to, slice), slice_of(from, slice), shape.width, shape.rows, to.pitch, from.pitch});
  }
  return transfer;
}

Transfer plan_copy_to_variable(Context& context, const cpu::AllocationInfo& variable, std::size_t offset,
                               cpu::Address from, std::size_t bytes, Direction direction,
                               const cpu::HostCall& call) {
  require(direction != Direction::device_to_host && direction != Direction::host_to_host,
          Error::invalid_copy_direction);
  context.allocations.check_within(variable, offset, bytes, true, call);
  return plan_copy(context, {variable.address + offset}, {from}, {bytes}, direction, call);
}

Transfer plan_copy_from_variable(Context& context, cpu::Address to, const cpu::AllocationInfo& variable,
                                 std::size_t offset, std::size_t bytes, Direction direction,
                                 const cpu::HostCall& call) {
  require(direction != Direction::host_to_device && direction != Direction::host_to_host,
          Error::invalid_copy_direction);
  context.allocations.check_within(variable, offset, bytes, false, call);
  return plan_copy(context, {to}, {variable.address + offset}, {bytes}, direction, call);
}

Transfer plan_fill(Context& context, Region to, Shape shape, int value, const cpu::HostCall& call) {
  Transfer transfer{.operation = {.type = NodeType::fill, .call = call}};
  if (is_empty(shape)) return transfer;
  require(shape.rows == 1 || shape.width <= to.pitch);
  if (has_pieces(context, to.start, to.start, shape)) {
    return in_pieces(context, to.start, to.start, shape.width,
                     [&](Region target, Region /*none*/, Shape piece) {
                       return plan_fill(context, target, piece, value, call);
                     });
  }
  transfer.to = context.allocations.check(to.start, reach(to, shape), true, call);
  require(transfer.to != Place::pageable);
  for (std::size_t slice = 0; slice < shape.slices; ++slice) {
    transfer.operation.work.emplace_back(
        cpu::Fill{slice_of(to, slice), shape.width, shape.rows, to.pitch, static_cast<std::uint8_t>(value)});
  }
  return transfer;
}

Transfer plan_fill_of_elements(Context& context, Region to, Shape shape, std::uint32_t value,
                               std::size_t element_bytes, const cpu::HostCall& call) {
  require(element_bytes == 1 || element_bytes == 2 || element_bytes == 4);
  require(!__builtin_mul_overflow(shape.width, element_bytes, &shape.width));
  Transfer transfer = plan_fill(context, to, shape, static_cast<int>(value), call);
  if (element_bytes == 1 || value == 0 || transfer.operation.work.empty()) return transfer;
  const std::shared_ptr<std::byte[]> row(new std::byte[shape.width]);
  for (std::size_t at = 0; at < shape.width; at += element_bytes)
    std::memcpy(row.get() + at, &value, element_bytes);
  for (cpu::Work& part : transfer.operation.work) {
    const cpu::Fill fill = std::get<cpu::Fill>(part);
    part = cpu::Copy{fill.to, cpu::address_of(row.get()), fill.width, fill.rows, fill.pitch, 0, row};
  }
  return transfer;
}

void perform(Context& context, Transfer transfer, Form form, Stream& stream) {
  Streams& streams = context.streams;
  WorkQueue& work_queue = context.work_queue;
  Operation& operation = transfer.operation;
  if (operation.work.empty()) return;
  if (!stream.capture.expired()) {
    require(form == Form::async, Error::capture_unsupported);
    streams.submit(stream, std::move(operation));
  } else if (form == Form::blocking && context.settings.blocking_transfers_wait) {
    work_queue.synchronize(streams.submit(stream, std::move(operation)));
  } else if (form == Form::blocking && transfer.from == Place::pageable && transfer.to == Place::device) {
    // It waits for the stream's earlier work, but may return before its own bytes land.
    for (cpu::Work& part : operation.work) std::get<cpu::Copy>(part).nearly_synchronous = true;
    const cpu::Ticket earlier = streams.submit(stream, {.call = operation.call});
    const cpu::Ticket copy = streams.submit(stream, std::move(operation));
    work_queue.synchronize(earlier);
    work_queue.wait(copy);
  } else if (blocks_host(transfer, form)) {
    work_queue.synchronize(streams.submit(stream, std::move(operation)));
  } else {
    if (transfer.from == Place::pageable) {
      for (cpu::Work& part : operation.work) stage(std::get<cpu::Copy>(part));
    }
    streams.submit(stream, std::move(operation));
  }
}

}  // namespace heisen::context
