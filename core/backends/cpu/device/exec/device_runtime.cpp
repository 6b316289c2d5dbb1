// CUDA's device runtime, for one thread at a time: child launches, their streams and events, and errors.
// schedule/nested_work.hpp has the order in which the children run.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/device/code/program.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/schedule/nested_work.hpp"

namespace heisen::cpu {
namespace {

struct RuntimeError {
  std::uint32_t code;
  std::string_view name, text;
};

constexpr RuntimeError no_error{0, "cudaSuccess", "no error"};
constexpr RuntimeError bad_value{1, "cudaErrorInvalidValue", "invalid argument"};
constexpr RuntimeError heap_exhausted{2, "cudaErrorMemoryAllocation", "out of memory"};
constexpr RuntimeError bad_configuration{9, "cudaErrorInvalidConfiguration",
                                         "invalid configuration argument"};
constexpr RuntimeError bad_direction{21, "cudaErrorInvalidMemcpyDirection",
                                     "invalid copy direction for memcpy"};
constexpr RuntimeError bad_kernel{98, "cudaErrorInvalidDeviceFunction", "invalid device function"};
constexpr RuntimeError bad_handle{400, "cudaErrorInvalidResourceHandle", "invalid resource handle"};
constexpr RuntimeError runtime_errors[] = {no_error,      bad_value,  heap_exhausted, bad_configuration,
                                           bad_direction, bad_kernel, bad_handle};

enum SpecialStream : std::uint8_t { null_stream, block_stream, thread_stream, tail_stream, fire_and_forget };

/// Empty when the launch is within the device's limits.
std::string fault_of_shape(const Launch& launch) {
  const KernelInfo& kernel = launch.kernel->info;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] - 1 >= model::grid_extent[axis] || launch.grid[axis] % launch.cluster[axis] != 0)
      return fmt::format("its grid is {} in {}", launch.grid[axis], "xyz"[axis]);
    if (launch.block[axis] - 1 >= model::block_extent[axis])
      return fmt::format("its block is {} in {}", launch.block[axis], "xyz"[axis]);
  }
  const std::uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  const std::uint32_t most = kernel.max_threads != 0 ? kernel.max_threads : model::threads_per_block;
  if (threads > most) return fmt::format("its block has {} threads, and the limit is {}", threads, most);
  if (std::uint64_t{launch.dynamic_shared_bytes} + kernel.static_shared_bytes >
      model::shared_per_block_opt_in)
    return fmt::format("it asks for {} bytes of dynamic shared memory", launch.dynamic_shared_bytes);
  return "";
}

class RuntimeUse {
 public:
  RuntimeUse(Environment& environment, const Step& thread, const Call& call)
      : m_environment(environment),
        m_thread(thread),
        m_call(call),
        m_lane(first_lane(thread.lanes)),
        m_work(*environment.nested_work),
        m_state(m_work.state_of(thread.grid().task)) {}

  std::uint64_t execute() {
    try {
      return dispatch();
    } catch (const RuntimeError& error) {
      m_state.last_errors[thread_number()] = error.code;
      return m_call.runtime_call == RuntimeCall::configured_buffer ? 0 : error.code;
    }
  }

 private:
  std::uint64_t dispatch() {
    using enum RuntimeCall;
    constexpr std::uint32_t non_blocking = 1, without_timing = 2, runtime_version = 13000;
    switch (m_call.runtime_call) {
      case parameter_buffer: return new_buffer(argument(1));
      case configured_buffer: {
        Launch child = configure(argument(0), 1);
        const Address buffer = new_buffer(child.kernel->info.parameter_bytes);
        m_state.configured[buffer] = std::move(child);
        return buffer;
      }
      case launch: launch_from(configure(argument(0), 2), argument(1), argument(5)); break;
      case launch_configured: {
        auto entry = m_state.configured.extract(argument(0));
        require(!entry.empty(), bad_value, "its parameter buffer is not from cudaGetParameterBufferV2");
        launch_from(std::move(entry.mapped()), argument(0), argument(1));
        break;
      }
      case copy: copy_within_device({argument(0), 0, argument(1), 0, argument(2)}, 1, 3); break;
      case copy_rows:
        copy_within_device({argument(0), argument(1), argument(2), argument(3), argument(4)}, argument(5), 6);
        break;
      case fill: transfer(fill_kernel, {argument(0), 0, argument(1), 0, argument(2)}, 1, argument(3)); break;
      case fill_rows:
        transfer(fill_kernel, {argument(0), argument(1), argument(2), 0, argument(3)}, argument(4),
                 argument(5));
        break;
      case create_stream: {
        require(argument(1) == non_blocking, bad_value, "a stream needs the flag cudaStreamNonBlocking");
        const std::uint64_t handle = new_handle();
        m_state.streams[{handle, 0}] = {m_work.new_number()};
        give(handle);
        break;
      }
      case create_event:
        require(argument(1) == without_timing, bad_value, "an event needs the flag cudaEventDisableTiming");
        give(m_state.events.try_emplace(new_handle()).first->first);
        break;
      case destroy_stream: require_own(m_state.streams.erase({argument(0), 0}) != 0, "stream"); break;
      case destroy_event: require_own(m_state.events.erase(argument(0)) != 0, "event"); break;
      case record_event: {
        Ticket& record = event(argument(0));
        record = mark(argument(1), nullptr);
        break;
      }
      case wait_for_event: mark(argument(0), event(argument(1))); break;
      case allocate: {
        const Address block = allocate_on_heap(m_environment, m_thread, argument(1));
        if (block == 0) throw RuntimeError(heap_exhausted);
        give(block);
        break;
      }
      case free: free_on_heap(m_environment, m_thread, argument(0)); break;
      case get_error:
      case peek_at_error: return last_error(m_call.runtime_call == get_error);
      case error_name: return spell_error(&RuntimeError::name);
      case error_text: return spell_error(&RuntimeError::text);
      case device_count: give<std::uint32_t>(1); break;
      case current_device: give<std::uint32_t>(0); break;
      case attribute: give(static_cast<std::uint32_t>(ask(m_environment.facts.attribute))); break;
      case limit: give(ask(m_environment.facts.limit)); break;
      case version: give(runtime_version); break;
    }
    return no_error.code;
  }

  std::uint64_t argument(unsigned index) const {
    const Passed& passed = m_call.arguments[index];
    return m_thread.frame.get(passed.slot, passed.type == RowType::wide ? 64 : 32, m_lane);
  }

  Extent extent_argument(unsigned index) const {
    Extent extent{};
    const Span span{&m_thread.warp.stacks,
                    m_lane * std::size_t{m_thread.grid().kernel.stack_bytes} + m_thread.frame.stack_offset +
                        m_call.arguments[index].stack_offset,
                    std::min<std::size_t>(sizeof extent, m_call.arguments[index].stack_bytes)};
    if (m_thread.grid().observed) m_environment.observer->handing_over(m_thread, span);
    std::memcpy(extent.data(), span.data(), span.bytes);
    return extent;
  }

  /// Through the first argument.
  template <class Value>
  void give(Value value) {
    const std::optional<Span> place =
        locate(m_environment, m_thread, argument(0), sizeof value, sizeof value, true);
    if (!place) return;
    if (m_thread.grid().observed) m_environment.observer->copy_landing(*place, {});
    std::memcpy(place->data(), &value, sizeof value);
  }

  std::uint64_t thread_number() const {
    return m_thread.warp.block->number * model::threads_per_block + m_thread.warp.index * warp_size + m_lane;
  }
  /// None is the host's.
  std::uint64_t new_handle() { return m_work.new_number() * 2 + 1; }

  void report(Fault::Cause cause, std::string detail) const {
    m_environment.observer->fault({.cause = cause, .step = m_thread, .detail = std::move(detail)});
  }

  /// A kernel that asks for its errors is taken to deal with them.
  void require(bool condition, const RuntimeError& error, std::string_view why) const {
    if (condition) return;
    if (!m_thread.grid().kernel.features.reads_last_error)
      report(Fault::Cause::launch_refused, fmt::format("{} ({})", why, error.name));
    throw RuntimeError(error);
  }

  void require_own(bool is_own, const char* noun) const {
    if (is_own) return;
    report(Fault::Cause::foreign_handle,
           fmt::format("its {} is the host's, another grid's, or destroyed", noun));
    throw RuntimeError(bad_handle);
  }

  std::uint32_t last_error(bool clears) {
    const auto found = m_state.last_errors.find(thread_number());
    return found == m_state.last_errors.end() ? 0 : clears ? std::exchange(found->second, 0) : found->second;
  }

  Address spell_error(std::string_view RuntimeError::*part) {
    const auto* error = std::ranges::find(runtime_errors, argument(0), &RuntimeError::code);
    if (error == std::end(runtime_errors))
      m_environment.give_up(m_thread, fmt::format("the text of error {} in device code", argument(0)));
    const Address text = new_buffer((error->*part).size() + 1);
    std::memcpy(m_environment.memory.owner(text)->data, (error->*part).data(), (error->*part).size());
    return text;
  }

  std::uint64_t ask(const std::function<std::optional<std::uint64_t>(unsigned)>& question) {
    if (!question)
      m_environment.give_up(m_thread, "a question about the device in a launch that is run again");
    const std::optional<std::uint64_t> answer = question(static_cast<unsigned>(argument(1)));
    if (!answer) throw RuntimeError(bad_value);
    return *answer;
  }

  Address new_buffer(std::size_t bytes) {
    Allocation* buffer =
        m_environment.memory.allocate(MemoryKind::variable, bytes, {.site = m_thread.site()});
    if (buffer == nullptr) throw RuntimeError(heap_exhausted);
    buffer->name = "a buffer of the device runtime";
    return buffer->base;
  }

  /// The grid, the block and the shared memory are the arguments from `first` on.
  Launch configure(Address function, unsigned first) {
    Kernel* kernel = m_thread.grid().kernel.program->kernel_at(function);
    require(kernel != nullptr, bad_kernel, "its function is no kernel");
    Launch child{kernel, extent_argument(first), extent_argument(first + 1),
                 static_cast<std::uint32_t>(argument(first + 2))};
    if (kernel->info.grid_counts_clusters)
      m_environment.give_up(m_thread, "a child launch of a kernel with __block_size__");
    child.names_cluster = kernel->info.required_cluster[0] != 0;
    if (child.names_cluster) child.cluster = kernel->info.required_cluster;
    const std::string fault = fault_of_shape(child);
    require(fault.empty(), bad_configuration, fault);
    return child;
  }

  void refuse_private_pointer(Address pointer, const std::string& where) {
    const Address window = pointer & ~(layout::window_bytes - 1);
    if (window != layout::local_window && window != layout::shared_window) return;
    const Region* region = region_near(m_environment, m_thread.warp, pointer);
    const bool is_local = window == layout::local_window;
    if (region == nullptr || (is_local ? pointer - region->base - m_lane * layout::thread_part_bytes >
                                             m_thread.frame.stack_end(m_lane)
                                       : pointer - region->base > region->bytes))
      return;
    m_environment.halt({.cause = Fault::Cause::private_pointer,
                        .step = m_thread,
                        .detail = (is_local ? "local memory " : "shared memory ") + where},
                       Halt::illegal_address);
  }

  void launch_from(Launch child, Address buffer, std::uint64_t stream) {
    const KernelInfo& kernel = child.kernel->info;
    child.parameters.resize(kernel.parameter_bytes);
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
      const auto [offset, bytes] = kernel.parameters[index];
      const std::optional<Span> value = locate(m_environment, m_thread, buffer + offset, bytes, 1, false);
      if (!value) return;
      if (m_thread.grid().observed) m_environment.observer->handing_over(m_thread, *value);
      std::memcpy(child.parameters.data() + offset, value->data(), bytes);
      for (std::size_t at = 0; at + sizeof(Address) <= bytes; at += sizeof(Address)) {
        Address word = 0;
        std::memcpy(&word, value->data() + at, sizeof word);
        refuse_private_pointer(word, fmt::format("in argument {} of a child launch", index + 1));
      }
    }
    if (Allocation* memory = m_environment.memory.owner(buffer);
        memory != nullptr && memory->kind == MemoryKind::variable && memory->made.site.op != nullptr &&
        !memory->freed)
      m_environment.memory.release(*memory, {.site = m_thread.site()});
    submit(std::move(child), stream);
  }

  using TransferArguments = std::array<std::uint64_t, 5>;

  /// The direction and the stream are the arguments from `first` on.
  void copy_within_device(const TransferArguments& arguments, std::uint64_t rows, unsigned first) {
    constexpr unsigned device_to_device = 3, any_direction = 4;
    require(argument(first) == device_to_device || argument(first) == any_direction, bad_direction,
            "a copy must go from device to device");
    refuse_private_pointer(arguments[2], "as the source of a copy");
    transfer(copy_kernel, arguments, rows, argument(first + 1));
  }

  void transfer(std::string_view name, const TransferArguments& arguments, std::uint64_t rows,
                std::uint64_t stream) {
    constexpr std::uint32_t threads = 256;
    const std::uint64_t blocks = (arguments.back() + threads - 1) / threads;
    if (blocks == 0 || rows == 0) return;
    require(blocks <= model::grid_extent[0] && rows <= model::grid_extent[0], bad_value,
            "it has too many bytes");
    refuse_private_pointer(arguments[0], "as the target of a copy or a memset");
    Launch child{m_thread.grid().kernel.program->find_kernel(name),
                 {static_cast<std::uint32_t>(blocks), static_cast<std::uint32_t>(rows), 1},
                 {threads, 1, 1}};
    if (child.kernel == nullptr) m_environment.give_up(m_thread, "a copy or a memset in device code");
    const auto bytes = std::as_bytes(std::span(arguments));
    child.parameters.assign(bytes.begin(), bytes.end());
    submit(std::move(child), stream);
  }

  void submit(Launch child, std::uint64_t stream) {
    constexpr unsigned pending_launch_limit = 4;
    // On a GPU none of a grid's children need end before it does.
    const auto& limit = m_environment.facts.limit;
    if (const auto most = limit ? limit(pending_launch_limit) : std::nullopt;
        most && std::max(m_work.pending_launches(), m_state.launches++) >= *most)
      report(Fault::Cause::too_many_launches, fmt::format("more than {} launches may be pending", *most));
    if (stream == tail_stream) return m_work.add_tail(m_thread, std::move(child));
    if (stream == fire_and_forget) {
      m_work.add_child(m_thread, std::move(child), m_work.new_number(), {});
    } else {
      append(stream, std::move(child), nullptr);
    }
  }

  Ticket mark(std::uint64_t stream, const Ticket& after) {
    require(stream != tail_stream && stream != fire_and_forget, bad_value,
            "the streams for tail and fire-and-forget launches take no events");
    return append(stream, Marker{}, after);
  }

  Ticket append(std::uint64_t handle, Work work, const Ticket& after) {
    if (handle == null_stream) handle = m_call.null_stream_is_threads ? thread_stream : block_stream;
    const std::pair key{handle, handle == block_stream    ? m_thread.warp.block->number
                                : handle == thread_stream ? thread_number()
                                                          : 0};
    require_own(handle <= thread_stream || m_state.streams.contains(key), "stream");
    RuntimeState::Stream& stream = m_state.streams[key];
    if (stream.lane == 0) stream.lane = m_work.new_number();
    return stream.last = m_work.add_child(m_thread, std::move(work), stream.lane, {stream.last, after});
  }

  Ticket& event(std::uint64_t handle) {
    require_own(m_state.events.contains(handle), "event");
    return m_state.events[handle];
  }

  Environment& m_environment;
  const Step& m_thread;
  const Call& m_call;
  unsigned m_lane;
  NestedWork& m_work;
  RuntimeState& m_state;
};

}  // namespace

std::uint64_t call_device_runtime(Environment& environment, const Step& thread, const Call& call) {
  ++environment.changes;
  return RuntimeUse(environment, thread, call).execute();
}

}  // namespace heisen::cpu
